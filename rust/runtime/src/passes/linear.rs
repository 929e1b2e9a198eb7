//! Fuses convolutions and matrix products of constant weights with what surrounds them: padding
//! before, and scale, bias, residual sum and activation after.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tinytf_graph::{Attrs, Edge, NodeId};
use tinytf_tensor::{DType, Tensor};

use super::matching::{is_plain_product, per_channel};
use crate::ir::{Ir, Node};
use crate::uses::{NodeUses, find_uses};

/// The inputs of both fused ops.
const WEIGHTS: usize = 1;
const BIAS: usize = 2;
const RESIDUAL: usize = 3;

struct Fuser<'a> {
    ir: &'a mut Ir,
    uses: Vec<NodeUses>,
    /// For a node whose value is that of a fused node, perhaps reshaped, and which nothing else
    /// uses on the way: that fused node.
    hosts: FxHashMap<NodeId, NodeId>,
}

/// Returns whether it may have changed anything.
pub fn run(ir: &mut Ir) -> bool {
    if !ir.has_any(&["Conv2D", "DepthwiseConv2dNative", "MatMul", "BatchMatMulV2", "MaxPool"]) {
        return false;
    }
    let order = ir.order();
    let mut fuser = Fuser { uses: find_uses(ir, &order), ir, hosts: FxHashMap::default() };
    for id in order {
        let is_float =
            matches!(&fuser.ir.nodes[id].outputs[..], [output] if output.dtype == DType::F32);
        if is_float && let Some(host) = fuser.visit(id) {
            fuser.hosts.insert(id, host);
        }
    }
    true
}

/// The name and parameter of the activation that a node applies.
fn activation(node: &Node) -> Option<(&str, f32)> {
    let name = match node.kind() {
        "Relu" => "relu",
        "Relu6" => "relu6",
        "LeakyRelu" => "leaky_relu",
        "Elu" => "elu",
        "Sigmoid" => "sigmoid",
        "Tanh" => "tanh",
        "_Activation" => node.attrs.text("activation").ok()?,
        _ => return None,
    };
    Some((name, node.attrs.float("alpha").unwrap_or(0.0)))
}

impl Fuser<'_> {
    /// Returns the fused node that now computes this one's value.
    fn visit(&mut self, id: NodeId) -> Option<NodeId> {
        let node = self.ir.nodes[id].clone();
        match node.kind() {
            "Conv2D" | "DepthwiseConv2dNative" => self.start_convolution(id, &node),
            "MatMul" | "BatchMatMulV2" => self.start_dense(id, &node),
            "MaxPool" => {
                self.pad_pooling(id, &node);
                None
            }
            "Reshape" | "Squeeze" | "ExpandDims" => self.host(id, node.inputs[0]),
            "Add" | "AddV2" | "Mul" => {
                // The later operand first: the earlier one is then ready as a residual.
                let (early, late) =
                    (node.inputs[0].min(node.inputs[1]), node.inputs[0].max(node.inputs[1]));
                self.absorb_binary(id, late, early).or_else(|| self.absorb_binary(id, early, late))
            }
            "Sub" | "RealDiv" => self.absorb_binary(id, node.inputs[0], node.inputs[1]),
            _ => {
                let (name, alpha) = activation(&node)?;
                let host = self.host(id, node.inputs[0])?;
                let attrs = Arc::make_mut(&mut self.ir.nodes[host].attrs);
                attrs.set("activation", name);
                attrs.set("alpha", alpha);
                self.retire(id, node.inputs[0], host)
            }
        }
    }

    /// The fused node behind an input of `consumer`, if it can still take on work.
    fn host(&self, consumer: NodeId, input: Edge) -> Option<NodeId> {
        let host = *self.hosts.get(&input.node)?;
        let node = &self.ir.nodes[host];
        let is_open = node.attrs.text("activation") == Ok("none")
            && node.frame == self.ir.nodes[consumer].frame;
        (is_open && self.uses[input.node].is_single()).then_some(host)
    }

    /// Makes a node pass `input` on, now that `host` does its work.
    fn retire(&mut self, id: NodeId, input: Edge, host: NodeId) -> Option<NodeId> {
        self.ir.replace_by_identity(id, input);
        Some(host)
    }

    fn start(
        &mut self,
        id: NodeId,
        op: &str,
        input: Edge,
        channels: usize,
        attrs: Attrs,
    ) -> Option<NodeId> {
        let Node { name, inputs, .. } = self.ir.nodes[id].clone();
        let bias =
            self.ir.push_constant(name.clone(), Tensor::zeros(DType::F32, &[channels]).ok()?);
        let node = Node::new(name, op, vec![input, inputs[WEIGHTS], bias]).with_attrs(attrs);
        self.ir.replace(id, node).ok().map(|()| id)
    }

    fn start_dense(&mut self, id: NodeId, node: &Node) -> Option<NodeId> {
        let weights =
            self.ir.constant(node.inputs[WEIGHTS]).filter(|weights| !weights.is_empty())?;
        let [_, channels] = weights.dims("weights").ok()?;
        let rank = self.ir.fact(node.inputs[0]).shape.rank()?;
        let fits = is_plain_product(node) && (rank == 2 || rank > 2 && !node.is("MatMul"));
        fits.then(|| self.start(id, "_FusedDense", node.inputs[0], channels, Attrs::default()))?
    }

    /// For zero padding of height and width alone: the padded tensor, and the eight amounts.
    fn spatial_padding(&self, node: &Node) -> Option<(&Node, Vec<i64>)> {
        let pad = &self.ir.nodes[node.inputs[0].node];
        if !pad.is("Pad") || pad.frame != node.frame || node.attrs.text("padding") != Ok("VALID") {
            return None;
        }
        let amounts = self
            .ir
            .constant(pad.inputs[1])
            .filter(|value| value.shape() == [4, 2])?
            .to_ints()
            .ok()?;
        let is_spatial =
            amounts[..2] == [0, 0] && amounts[6..] == [0, 0] && amounts.iter().all(|&n| n >= 0);
        (is_spatial && !self.ir.fact(pad.inputs[0]).is_ref).then_some((pad, amounts))
    }

    fn start_convolution(&mut self, id: NodeId, node: &Node) -> Option<NodeId> {
        let filter = self.ir.constant(node.inputs[WEIGHTS]).filter(|filter| !filter.is_empty())?;
        let [_, _, depth, count] = filter.dims("filter").ok()?;
        let depthwise = !node.is("Conv2D");
        if node.attrs.text("data_format") != Ok("NHWC") || node.outputs[0].shape.rank() != Some(4) {
            return None;
        }
        let mut attrs = Attrs::default().with("depthwise", depthwise);
        for name in ["strides", "padding", "explicit_paddings", "dilations"] {
            attrs.set(name, node.attrs.get(name)?.clone());
        }
        let mut input = node.inputs[0];
        if let Some((pad, amounts)) = self.spatial_padding(node) {
            attrs = attrs.with("padding", "EXPLICIT").with("explicit_paddings", amounts);
            input = pad.inputs[0];
            let control = pad.control.clone();
            self.ir.nodes[id].control.extend(control);
        }
        self.start(id, "_FusedConv", input, if depthwise { depth * count } else { count }, attrs)
    }

    /// After a ReLU, zero padding cannot change a maximum, so the pooling can skip it instead.
    fn pad_pooling(&mut self, id: NodeId, node: &Node) -> Option<()> {
        let (pad, amounts) = self.spatial_padding(node)?;
        let source = pad.inputs[0].node;
        let source = &self.ir.nodes[self.hosts.get(&source).copied().unwrap_or(source)];
        let is_rectified = matches!(source.kind(), "Relu" | "Relu6")
            || matches!(source.attrs.text("activation"), Ok("relu" | "relu6"));
        let window = node.attrs.ints("ksize").ok().filter(|window| window.len() == 4)?;
        let reaches_data =
            amounts.iter().enumerate().all(|(side, &amount)| amount < window[side / 2]);
        if !(is_rectified && reaches_data && node.attrs.text("data_format") == Ok("NHWC")) {
            return None;
        }
        let attrs = Attrs::clone(&node.attrs)
            .with("padding", "EXPLICIT")
            .with("explicit_paddings", amounts);
        let pooling =
            Node::new(node.name.clone(), "MaxPool", vec![pad.inputs[0]]).with_attrs(attrs);
        self.ir.replace(id, Node { control: pad.control.clone(), ..pooling }).ok()
    }

    fn absorb_binary(&mut self, id: NodeId, input: Edge, other: Edge) -> Option<NodeId> {
        let (host, op) = (self.host(id, input)?, self.ir.nodes[id].kind());
        let has_residual = self.ir.nodes[host].inputs.len() > RESIDUAL;
        match (op, self.channel_values(host, input, other)) {
            ("Add" | "AddV2", Some(shift)) => {
                self.update(host, BIAS, &shift, |bias, by| bias + by)?
            }
            ("Sub", Some(shift)) => self.update(host, BIAS, &shift, |bias, by| bias - by)?,
            ("Mul" | "RealDiv", Some(mut scale)) if !has_residual => {
                if op == "RealDiv" {
                    scale.iter_mut().for_each(|scale| *scale = scale.recip());
                }
                if !scale.iter().all(|scale| scale.is_finite()) {
                    return None;
                }
                self.update(host, WEIGHTS, &scale, |weight, by| weight * by)?;
                self.update(host, BIAS, &scale, |bias, by| bias * by)?;
            }
            ("Add" | "AddV2", None) if !has_residual => self.add_residual(host, input, other)?,
            _ => return None,
        }
        self.retire(id, input, host)
    }

    /// A constant as one value for each of the host's channels, which `input` may have split into
    /// several axes, as attention does for its heads.
    fn channel_values(&self, host: NodeId, input: Edge, constant: Edge) -> Option<Vec<f32>> {
        let (value, dims) = (self.ir.constant(constant)?, self.ir.fact(input).shape.dims()?);
        let channels = self.ir.constant(self.ir.nodes[host].inputs[BIAS])?.len();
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

    /// Combines each element of a constant input with its channel's value.
    fn update(
        &mut self,
        host: NodeId,
        input: usize,
        values: &[f32],
        combine: impl Fn(f32, f32) -> f32,
    ) -> Option<()> {
        let old = self.ir.constant(self.ir.nodes[host].inputs[input])?;
        let mut new = Tensor::scratch(DType::F32, old.shape()).ok()?;
        let rows = new
            .values_mut::<f32>()
            .chunks_mut(values.len())
            .zip(old.values::<f32>().chunks(values.len()));
        for (new, old) in rows {
            for ((new, &old), &value) in new.iter_mut().zip(old).zip(values) {
                *new = combine(old, value);
            }
        }
        self.ir.nodes[host].inputs[input] =
            self.ir.push_constant(self.ir.nodes[host].name.clone(), new);
        Some(())
    }

    fn add_residual(&mut self, host: NodeId, input: Edge, residual: Edge) -> Option<()> {
        let mut behind = input;
        while self.ir.nodes[behind.node].is("Identity") {
            behind = self.ir.nodes[behind.node].inputs[0];
        }
        let (ours, theirs) = (&self.ir.fact(input).shape, self.ir.fact(residual));
        let fits = behind.node == host
            && !theirs.is_ref
            && ours.rank().is_some()
            && ours.rank() == theirs.shape.rank()
            && ours.merge(&theirs.shape).is_ok()
            && ours.dim(-1) != Some(1);
        if !fits {
            return None;
        }
        let node = &mut self.ir.nodes[host];
        node.inputs.push(residual);
        Arc::make_mut(&mut node.attrs).set("R", 1i64);
        Some(())
    }
}
