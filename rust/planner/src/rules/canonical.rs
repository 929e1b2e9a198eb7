//! Rewrites ops into the few forms that the fusion passes know.

use tinytf_graph::{Attrs, Edge};
use tinytf_tensor::{DType, Dim, Result, Tensor};

use super::digits::is_modest_offset;
use super::matching::is_plain_product;
use crate::ir::{Node, Patch, Site};
use crate::rewriter::Rewriter;

type Rule = for<'a> fn(&'a Site<'a>) -> Option<Patch<'a>>;

fn rule_for(node: &Node) -> Option<Rule> {
    let rule: Rule = match node.kind() {
        "FusedBatchNorm" | "FusedBatchNormV2" | "FusedBatchNormV3" => |site| site.batch_norm(),
        "Mul" => |site| site.times_one(),
        "BiasAdd" => |site| site.bias_add(),
        "MatMul" => |site| site.transposed_weights("transpose_b"),
        "BatchMatMulV2" => |site| site.transposed_weights("adj_y"),
        "Einsum" => |site| site.einsum(),
        "Reshape" => |site| site.reshape(),
        "StridedSlice" => |site| site.gate(),
        "BatchToSpaceND" => |site| site.dilated_convolution(),
        _ => return None,
    };
    (node.outputs[0].dtype == DType::F32).then_some(rule)
}

pub fn run(rewriter: &mut Rewriter) -> Option<()> {
    let survey = rewriter.survey(|node| rule_for(node).is_some())?;
    rewriter.sweep(&survey, |site| rule_for(site.node)?(site));
    Some(())
}

/// Sizes for `Reshape`, if at most one is unknown and none is zero.
fn reshape_sizes(dims: &[Dim]) -> Option<Result<Tensor>> {
    let is_determined =
        dims.iter().filter(|dim| dim.is_none()).count() <= 1 && !dims.contains(&Some(0));
    let sizes: Vec<_> = dims.iter().map(|dim| dim.map_or(-1, |size| size as i64)).collect();
    is_determined.then(|| Tensor::vector(&sizes))
}

impl Site<'_> {
    fn is_channels_last(&self) -> bool {
        self.node.attrs.text("data_format") == Ok("NHWC")
    }

    /// Inference with constant statistics is a scale and a shift.
    fn batch_norm(&self) -> Option<Patch<'_>> {
        let Node { inputs, attrs, .. } = self.node;
        let channels = self.ir.fact(inputs[0]).shape.with_rank::<4>().ok()?[3]?;
        let is_inference = !attrs.bool("is_training").ok()? && self.is_channels_last();
        self.require(is_inference && self.uses_first_output_only(), "it is used for training")?;
        let vector = |index: usize| {
            let value =
                self.ir.constant(inputs[index]).filter(|value| value.shape() == [channels])?;
            (value.dtype() == DType::F32).then(|| value.values::<f32>().to_vec())
        };
        let (gamma, beta, mean, variance) = (vector(1)?, vector(2)?, vector(3)?, vector(4)?);
        let epsilon = attrs.float("epsilon").ok()?;
        let scale = |channel: usize| gamma[channel] / (variance[channel] + epsilon).sqrt();
        let (mut patch, mut x) = (self.patch(), inputs[0]);
        let is_modest = |c: usize| is_modest_offset(mean[c] * scale(c));
        let shift = if (0..channels).all(is_modest) {
            patch.constant(Tensor::from_fn(&[channels], |c| beta[c] - mean[c] * scale(c)))?
        } else {
            x = patch.add(Node::new("Sub", vec![x, inputs[3]]))?;
            inputs[2]
        };
        let scale = patch.constant(Tensor::from_fn(&[channels], scale))?;
        let scaled = patch.add(Node::new("Mul", vec![x, scale]))?;
        patch.finish(Node::new("AddV2", vec![scaled, shift]))
    }

    /// TensorFlow's swish multiplies by a parameter that is nearly always 1.
    fn times_one(&self) -> Option<Patch<'_>> {
        let (inputs, one) = (&self.node.inputs, Tensor::scalar(1.0f32));
        let other =
            inputs[1 - inputs.iter().position(|&edge| self.ir.constant(edge) == Some(&one))?];
        (!self.ir.fact(other).is_ref).then(|| self.patch().forward(other))?
    }

    /// With the shapes known to fit, a bias is a plain sum.
    fn bias_add(&self) -> Option<Patch<'_>> {
        let [value, bias] = [0, 1].map(|index| &self.ir.fact(self.node.inputs[index]).shape);
        let fits = value.rank()? >= 2 && bias.rank()? == 1 && value.dim(-1)? == bias.dim(0)?;
        (fits && self.is_channels_last())
            .then(|| self.patch().finish(Node::new("AddV2", self.node.inputs.clone())))?
    }

    fn transposed_weights(&self, flag: &str) -> Option<Patch<'_>> {
        let Node { inputs, attrs, .. } = self.node;
        if !attrs.bool(flag).ok()? || self.ir.constant(inputs[1])?.rank() != 2 {
            return None;
        }
        let mut patch = self.patch();
        let axes = patch.constant(Tensor::vector(&[1i32, 0]))?;
        let weights = patch.add(Node::new("Transpose", vec![inputs[1], axes]))?;
        let product = Node::new(self.node.op_name(), vec![inputs[0], weights]);
        patch.finish(product.with_attrs(Attrs::clone(attrs).with(flag, false)))
    }

    /// `PC,CQ->PQ` with constant weights, for groups of axes P, C and Q, is a matrix product.
    fn einsum(&self) -> Option<Patch<'_>> {
        let &[input, weights] = &self.node.inputs[..] else { return None };
        let (operands, output) = self.node.attrs.text("equation").ok()?.split_once("->")?;
        let (left, right) = operands.split_once(',')?;
        let kept = left.bytes().zip(output.bytes()).take_while(|(a, b)| a == b).count();
        let (summed, added) = (left.get(kept..)?, output.get(kept..)?);
        let labels = format!("{}{added}", left.replacen("...", "", 1));
        let is_distinct = labels.bytes().enumerate().all(|(i, label)| {
            label.is_ascii_alphabetic() && !labels.as_bytes()[..i].contains(&label)
        });
        let weights = self.ir.constant(weights)?.clone();
        let dims = self.ir.fact(input).shape.dims()?.to_vec();
        let (batch, inner) = dims.split_at(dims.len().checked_sub(summed.len())?);
        let fits = is_distinct
            && right == format!("{summed}{added}")
            && !right.contains('.')
            && !batch.is_empty()
            && (left.contains('.') || dims.len() == left.len())
            && weights.rank() == right.len()
            && inner.iter().zip(weights.shape()).all(|(&dim, &size)| dim == Some(size));
        if !fits {
            return None;
        }
        let (rows, columns) = weights.shape().split_at(summed.len());
        let matrix = [rows, columns].map(|sizes| sizes.iter().product::<usize>());
        let with_batch = |sizes: &[usize]| {
            reshape_sizes(
                &batch.iter().copied().chain(sizes.iter().copied().map(Some)).collect::<Vec<_>>(),
            )
        };
        let mut patch = self.patch();
        let input = match rows.len() {
            1 => input,
            _ => {
                let sizes = patch.constant(with_batch(&matrix[..1])?)?;
                patch.add(Node::new("Reshape", vec![input, sizes]))?
            }
        };
        let weights = patch.constant(weights.clone().reshape(&matrix))?;
        let product = Node::new("BatchMatMulV2", vec![input, weights]);
        if columns.len() == 1 {
            return patch.finish(product);
        }
        let restored = vec![patch.add(product)?, patch.constant(with_batch(columns)?)?];
        patch.finish(Node::new("Reshape", restored))
    }

    /// A dense layer on a higher rank flattens, multiplies and restores. If the shapes show that,
    /// it can multiply directly, which lets a residual sum join it.
    fn reshape(&self) -> Option<Patch<'_>> {
        let product = &self.ir[self.node.inputs[0].node];
        let flattened = &self.ir[product.inputs.first()?.node];
        if !(product.is("MatMul") && is_plain_product(product) && flattened.is("Reshape")) {
            return None;
        }
        let (input, weights) = (flattened.inputs[0], product.inputs[1]);
        let [depth, width] = self.ir.constant(weights)?.dims("weights").ok()?;
        let (&last, batch) = self.ir.fact(input).shape.dims()?.split_last()?;
        let (&restored_last, restored) = self.node.outputs[0].shape.dims()?.split_last()?;
        // With one unknown size on each side, equal element counts make those equal too.
        let fits = (last, restored_last) == (Some(depth), Some(width))
            && restored == batch
            && !batch.is_empty()
            && reshape_sizes(batch).is_some()
            && !self.ir.fact(input).is_ref
            && product.is_beside(self.node)
            && flattened.is_beside(self.node);
        let mut patch = fits.then(|| self.patch())?;
        patch.absorb(&product.control);
        patch.absorb(&flattened.control);
        patch.finish(Node::new("BatchMatMulV2", vec![input, weights]))
    }

    /// Slices that cut a matrix into equal groups of columns, as a GRU's do, are one `Split`.
    fn gate(&self) -> Option<Patch<'_>> {
        let Node { inputs, attrs, outputs, .. } = self.node;
        let [_, total] = self.ir.fact(inputs[0]).shape.dims()?.try_into().ok()?;
        let (total, width) = (total? as i64, outputs[0].shape.dim(1).filter(|&n| n > 0)? as i64);
        let ints = |index: usize| self.ir.constant(inputs[index])?.to_ints().ok()?.try_into().ok();
        let ([first_row, start], steps): ([i64; 2], [i64; 2]) = (ints(1)?, ints(3)?);
        let is_open = |name, axis: u32| attrs.int(name).is_ok_and(|mask| mask >> axis & 1 == 1);
        let start = if is_open("begin_mask", 1) { 0 } else { start };
        let fits = steps == [1, 1]
            && (first_row == 0 || is_open("begin_mask", 0))
            && is_open("end_mask", 0)
            && ["ellipsis_mask", "new_axis_mask", "shrink_axis_mask"]
                .iter()
                .all(|name| attrs.int(name) == Ok(0))
            && (0..total).contains(&start)
            && [start % width, total % width] == [0, 0]
            && self.uses(inputs[0].node)?.consumers.len() as i64 == total / width
            && !self.ir.fact(inputs[0]).is_ref;
        let mut patch = fits.then(|| self.patch())?;
        let axis = patch.constant(Ok(Tensor::scalar(1i32)))?;
        let attrs = Attrs::default().with("num_split", total / width);
        let split = patch.add(Node::new("Split", vec![axis, inputs[0]]).with_attrs(attrs))?;
        patch.forward(Edge::new(split.node, (start / width) as usize))
    }

    /// TensorFlow 1 spells a dilated convolution as a plain one between two rearrangements.
    fn dilated_convolution(&self) -> Option<Patch<'_>> {
        let convolution = &self.ir[self.node.inputs[0].node];
        let spread = &self.ir[convolution.inputs.first()?.node];
        let attrs = &convolution.attrs;
        let fits = (convolution.is("Conv2D") || convolution.is("DepthwiseConv2dNative"))
            && spread.is("SpaceToBatchND")
            && attrs.text("padding") == Ok("VALID")
            && attrs.text("data_format") == Ok("NHWC")
            && ["strides", "dilations"].iter().all(|name| attrs.ints(name) == Ok(vec![1; 4]))
            && convolution.is_beside(self.node)
            && spread.is_beside(self.node);
        let ints =
            |node: &Node, index: usize| self.ir.constant(*node.inputs.get(index)?)?.to_ints().ok();
        let (block, paddings, crops) = (ints(spread, 1)?, ints(spread, 2)?, ints(self.node, 2)?);
        let margins: Vec<_> =
            paddings.iter().zip(&crops).map(|(pad, crop)| pad.saturating_sub(*crop)).collect();
        let is_known_valid = self.node.outputs[0].shape.rank() == Some(4);
        if !(fits
            && is_known_valid
            && block.len() == 2
            && margins.len() == 4
            && ints(self.node, 1)? == block)
            || margins.iter().chain(&crops).any(|&size| size < 0)
        {
            return None;
        }
        let attrs = Attrs::clone(attrs)
            .with("padding", "EXPLICIT")
            .with("explicit_paddings", [&[0, 0], &margins[..], &[0, 0]].concat())
            .with("dilations", vec![1, block[0], block[1], 1]);
        let mut patch = self.patch();
        patch.absorb(&convolution.control);
        patch.absorb(&spread.control);
        let inputs = vec![spread.inputs[0], convolution.inputs[1]];
        patch.finish(Node::new(convolution.op_name(), inputs).with_attrs(attrs))
    }
}
