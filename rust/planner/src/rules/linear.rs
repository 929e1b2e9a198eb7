//! Fuses convolutions and matrix products of constant weights with what surrounds them: padding
//! before, and scale, bias, residual sum and activation after.

use tinytf_compute::Activation;
use tinytf_graph::{Attrs, Edge, NodeId};
use tinytf_ops::dense::Linear;
use tinytf_ops::math::Activate;
use tinytf_tensor::{DType, Tensor};

use super::digits::{is_modest_offset, survives_scaling};
use super::loop_variables::behind_identities;
use super::matching::{is_plain_product, per_channel};
use crate::ir::{Node, Patch, Site};
use crate::rewriter::Rewriter;

/// How many nodes may stand between a fused node and one whose work it takes on.
const MAX_DISTANCE: usize = 32;

pub fn run(rewriter: &mut Rewriter) -> Option<()> {
    let starts = ["Conv2D", "DepthwiseConv2dNative", "MatMul", "BatchMatMulV2", "MaxPool"];
    rewriter.sweep(&rewriter.survey(|node| starts.contains(&node.kind()))?, |site| {
        let inputs = &site.node.inputs;
        match site.node.kind() {
            _ if !matches!(&site.node.outputs[..], [output] if output.dtype == DType::F32) => None,
            "Conv2D" | "DepthwiseConv2dNative" => site.start_convolution(),
            "MatMul" | "BatchMatMulV2" => site.start_dense(),
            "MaxPool" => site.pad_pooling(),
            "Add" | "AddV2" | "Mul" => {
                // The later operand first: the earlier one is then ready as a residual.
                let (early, late) = (inputs[0].min(inputs[1]), inputs[0].max(inputs[1]));
                site.absorb_binary(late, early).or_else(|| site.absorb_binary(early, late))
            }
            "Sub" | "RealDiv" => site.absorb_binary(inputs[0], inputs[1]),
            _ => site.absorb_activation(activation(site.node)?),
        }
    });
    Some(())
}

fn activation(node: &Node) -> Option<Activation> {
    Some(match node.kind() {
        "Relu" => Activation::Relu,
        "Relu6" => Activation::Relu6,
        "LeakyRelu" => Activation::LeakyRelu(node.attrs.float("alpha").ok()?),
        "Elu" => Activation::Elu,
        "Sigmoid" => Activation::Sigmoid,
        "Tanh" => Activation::Tanh,
        _ => node.as_fused::<Activate>()?.0,
    })
}

/// A copy of a fused node, to be given more work.
struct Host {
    id: NodeId,
    linear: Linear,
    inputs: Vec<Edge>,
}

impl Site<'_> {
    /// The fused node whose value, perhaps reshaped, is `input`, if it can still take on work.
    fn host(&self, mut input: Edge) -> Option<Host> {
        let mut is_private = true;
        for _ in 0..MAX_DISTANCE {
            let node = &self.ir[input.node];
            is_private &= self.has_single_use(input.node);
            if let Some(linear) = node.as_fused::<Linear>() {
                (linear.activation == Activation::None && node.is_beside(self.node))
                    .then_some(())?;
                self.require(is_private, "something else needs the value before it")?;
                return Some(Host {
                    id: input.node,
                    linear: linear.clone(),
                    inputs: node.inputs.clone(),
                });
            }
            let keeps_values =
                matches!(node.kind(), "Identity" | "Reshape" | "Squeeze" | "ExpandDims");
            input = keeps_values.then(|| node.inputs[0])?;
        }
        None
    }

    fn start<'a>(
        &self,
        mut patch: Patch<'a>,
        linear: Linear,
        input: Edge,
        channels: usize,
    ) -> Option<Patch<'a>> {
        let bias = patch.constant(Tensor::zeros(DType::F32, &[channels]))?;
        patch.finish(Node::fused(linear, vec![input, self.node.inputs[Linear::WEIGHTS], bias]))
    }

    fn weights(&self) -> Option<&Tensor> {
        let weights = self.ir.constant(self.node.inputs[Linear::WEIGHTS]);
        self.require(weights.is_some(), "the weights are not constant")?;
        weights.filter(|weights| !weights.is_empty())
    }

    fn start_dense(&self) -> Option<Patch<'_>> {
        let (node, [_, channels]) = (self.node, self.weights()?.dims("weights").ok()?);
        let rank = self.ir.fact(node.inputs[0]).shape.rank().unwrap_or(0);
        let fits = is_plain_product(node) && (rank == 2 || rank > 2 && !node.is("MatMul"));
        self.require(fits, "the input is transposed, or its rank is unknown")?;
        self.start(self.patch(), Linear::default(), node.inputs[0], channels)
    }

    /// For zero padding of height and width alone: the padding node, and the eight amounts.
    fn spatial_padding(&self) -> Option<(&Node, Vec<i64>)> {
        let pad = &self.ir[self.node.inputs[0].node];
        if !pad.is("Pad")
            || !pad.is_beside(self.node)
            || self.node.attrs.text("padding") != Ok("VALID")
        {
            return None;
        }
        let amounts = self.ir.constant(pad.inputs[1]).filter(|value| value.shape() == [4, 2])?;
        let amounts = amounts.to_ints().ok()?;
        let is_spatial =
            amounts[..2] == [0, 0] && amounts[6..] == [0, 0] && amounts.iter().all(|&n| n >= 0);
        (is_spatial && !self.ir.fact(pad.inputs[0]).is_ref).then_some((pad, amounts))
    }

    fn padded_attrs(&self, amounts: Vec<i64>) -> Attrs {
        Attrs::clone(&self.node.attrs)
            .with("padding", "EXPLICIT")
            .with("explicit_paddings", amounts)
    }

    fn start_convolution(&self) -> Option<Patch<'_>> {
        let (node, [_, _, depth, count]) = (self.node, self.weights()?.dims("filter").ok()?);
        if node.attrs.text("data_format") != Ok("NHWC") || node.outputs[0].shape.rank() != Some(4) {
            return None;
        }
        let (mut patch, is_depthwise) = (self.patch(), !node.is("Conv2D"));
        let (input, attrs) = match self.spatial_padding() {
            Some((pad, amounts)) => {
                patch.absorb(&pad.control);
                (pad.inputs[0], self.padded_attrs(amounts))
            }
            None => (node.inputs[0], Attrs::clone(&node.attrs)),
        };
        let linear = self.check(Linear::convolution(&attrs, is_depthwise))?;
        self.start(patch, linear, input, if is_depthwise { depth * count } else { count })
    }

    /// After a ReLU, zero padding cannot change a maximum, so the pooling can skip it instead.
    fn pad_pooling(&self) -> Option<Patch<'_>> {
        let (pad, amounts) = self.spatial_padding()?;
        let source = &self.ir[behind_identities(self.ir, pad.inputs[0]).node];
        let last =
            source.as_fused::<Linear>().map(|linear| linear.activation).or(activation(source));
        let window = self.node.attrs.ints("ksize").ok().filter(|window| window.len() == 4)?;
        let fits = matches!(last, Some(Activation::Relu | Activation::Relu6))
            && amounts.iter().enumerate().all(|(side, &amount)| amount < window[side / 2])
            && self.node.attrs.text("data_format") == Ok("NHWC");
        self.require(fits, "the padding may be a window's maximum")?;
        let mut patch = self.patch();
        patch.absorb(&pad.control);
        patch.finish(
            Node::new("MaxPool", vec![pad.inputs[0]]).with_attrs(self.padded_attrs(amounts)),
        )
    }

    fn absorb_activation(&self, activation: Activation) -> Option<Patch<'_>> {
        let mut host = self.host(self.node.inputs[0])?;
        host.linear.activation = activation;
        retire(self.patch(), host, self.node.inputs[0])
    }

    fn absorb_binary(&self, input: Edge, other: Edge) -> Option<Patch<'_>> {
        let (mut host, mut patch) = (self.host(input)?, self.patch());
        let has_residual = host.inputs.len() > Linear::RESIDUAL;
        let bias = self.ir.constant(host.inputs[Linear::BIAS])?.values::<f32>();
        let combined = |values: &[f32], combine: fn(f32, f32) -> f32| -> Vec<f32> {
            bias.iter().zip(values).map(|(&bias, &value)| combine(bias, value)).collect()
        };
        let bias = match (self.node.kind(), self.channel_values(bias.len(), input, other)) {
            ("Add" | "AddV2", Some(shift)) => combined(&shift, |bias, by| bias + by),
            ("Sub", Some(shift)) => combined(&shift, |bias, by| bias - by),
            (op @ ("Mul" | "RealDiv"), Some(values)) if !has_residual => {
                combined(&self.rescale(&mut host, values, op == "RealDiv")?, |bias, by| bias * by)
            }
            ("Add" | "AddV2", None) if !has_residual => {
                self.require(
                    self.suits_as_residual(host.id, input, other),
                    "the shapes may differ",
                )?;
                host.inputs.push(other);
                return retire(patch, host, input);
            }
            _ => return None,
        };
        let is_modest = bias.iter().all(|&bias| is_modest_offset(bias));
        self.require(is_modest, "so large an offset would cost digits")?;
        host.inputs[Linear::BIAS] = patch.constant(Tensor::vector(&bias))?;
        retire(patch, host, input)
    }

    /// Multiplies or divides the host's scale by `values`, and returns the factors.
    fn rescale(&self, host: &mut Host, values: Vec<f32>, divides: bool) -> Option<Vec<f32>> {
        let factors: Vec<_> =
            values.iter().map(|&value| if divides { value.recip() } else { value }).collect();
        let old =
            |channel: usize| host.linear.scale.as_ref().map_or(1.0, |old| old.values()[channel]);
        let scale: Vec<f32> =
            factors.iter().enumerate().map(|(c, factor)| old(c) * factor).collect();
        let is_exact = |c: usize| {
            scale[c].is_normal() || scale[c] == 0.0 && (values[c] == 0.0 || old(c) == 0.0)
        };
        let weights = self.ir.constant(host.inputs[Linear::WEIGHTS])?;
        let fits = (0..scale.len()).all(is_exact) && survives_scaling(weights, &scale);
        self.require(fits, "the scaled weights would leave the range of float32")?;
        host.linear.scale = Some(self.check(Tensor::vector(&scale))?);
        Some(factors)
    }

    /// A constant as one value for each of the host's channels, which `input` may have split into
    /// several axes, as attention does for its heads.
    fn channel_values(&self, channels: usize, input: Edge, constant: Edge) -> Option<Vec<f32>> {
        let (value, dims) = (self.ir.constant(constant)?, self.ir.fact(input).shape.dims()?);
        let sizes = value.shape().iter().rev().zip(dims.iter().rev());
        let mut covered = 1;
        for (&size, &dim) in sizes {
            if covered < value.len() && dim != Some(size) {
                return None;
            }
            covered *= size;
        }
        let flat =
            value.clone().reshape(&[value.len()]).ok().filter(|_| value.rank() <= dims.len())?;
        per_channel(&flat, channels, 1)
    }

    fn suits_as_residual(&self, host: NodeId, input: Edge, residual: Edge) -> bool {
        let (ours, theirs) = (&self.ir.fact(input).shape, self.ir.fact(residual));
        behind_identities(self.ir, input).node == host
            && !theirs.is_ref
            && ours.rank().is_some()
            && ours.rank() == theirs.shape.rank()
            && ours.merge(&theirs.shape).is_ok()
            && ours.dim(-1) != Some(1)
    }
}

/// Makes the site pass `input` on, now that `host` does its work.
fn retire(mut patch: Patch, host: Host, input: Edge) -> Option<Patch> {
    patch.replace(host.id, Node::fused(host.linear, host.inputs))?;
    patch.forward(input)
}
