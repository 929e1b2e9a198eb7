//! Keeps images with their channels last, which is how kernels and the other passes want them.
//!
//! An op in the NCHW format becomes an NHWC one between two transposes, as graphs from ONNX have it
//! already. The second transpose then moves down past the ops that allow it, until it meets the
//! next op's first one and both go.

use tinytf_graph::{Attrs, Edge};
use tinytf_ops::math::function_of;
use tinytf_tensor::{DType, Tensor};

use crate::ir::{Ir, Node, Patch};
use crate::rewriter::Rewriter;

const TO_FIRST: [i64; 4] = [0, 3, 1, 2];
const TO_LAST: [i64; 4] = [0, 2, 3, 1];

pub fn run(rewriter: &mut Rewriter) -> Option<()> {
    let is_relevant =
        |node: &Node| is_channels_first(node) || permutes(rewriter.ir(), node, TO_FIRST);
    rewriter.sweep(&rewriter.survey(is_relevant)?, |site| {
        let (ir, node) = (site.ir, site.node);
        let fits = node.outputs.first().is_some_and(|fact| fact.dtype == DType::F32)
            && site.uses_first_output_only()
            && node.inputs.iter().all(|&edge| !ir.fact(edge).is_ref);
        fits.then(|| Rewrite { ir, patch: site.patch(), node: node.clone() }.finish())?
    });
    Some(())
}

fn is_channels_first(node: &Node) -> bool {
    let has_format = matches!(
        node.kind(),
        "Conv2D" | "DepthwiseConv2dNative" | "MaxPool" | "AvgPool" | "BiasAdd"
    ) || node.kind().starts_with("FusedBatchNorm")
        && !node.kind().contains("Grad");
    has_format && node.attrs.text("data_format") == Ok("NCHW")
}

fn permutes(ir: &Ir, node: &Node, axes: [i64; 4]) -> bool {
    let given = || ir.constant(node.inputs[1]).filter(|axes| axes.rank() == 1)?.to_ints().ok();
    node.is("Transpose")
        && given().is_some_and(|given| given == axes)
        && !ir.fact(node.inputs[0]).is_ref
        && ir.fact(node.inputs[0]).shape.rank() == Some(4)
}

/// Equally many values for each axis of NCHW, in the order of NHWC.
fn reordered(values: &[i64]) -> Option<Vec<i64>> {
    let each = values.len().is_multiple_of(4).then_some(values.len() / 4)?;
    Some(
        TO_LAST.iter().flat_map(|&axis| &values[axis as usize * each..][..each]).copied().collect(),
    )
}

/// One node, as it is changed to work on NHWC.
struct Rewrite<'a> {
    ir: &'a Ir,
    patch: Patch<'a>,
    node: Node,
}

impl<'a> Rewrite<'a> {
    fn finish(mut self) -> Option<Patch<'a>> {
        let (kind, last) = (self.node.kind(), self.node.inputs.len().checked_sub(1)?);
        if permutes(self.ir, &self.node, TO_LAST) {
            let image = self.behind_transpose(0)?;
            return self.patch.forward(image);
        } else if is_channels_first(&self.node) {
            self.change_format()?;
        } else if function_of(kind).is_some() || kind == "LeakyRelu" {
            self.move_operands(last + 1)?;
        } else if kind == "ConcatV2" {
            self.move_operands(last)?;
            self.move_axes(last)?;
        } else if matches!(kind, "Pad" | "PadV2" | "MirrorPad") {
            self.move_operands(1)?;
            let amounts =
                self.ir.constant(self.node.inputs[1]).filter(|it| it.shape() == [4, 2])?;
            self.set_constant(1, &reordered(&amounts.to_ints().ok()?)?)?;
        } else if matches!(kind, "Mean" | "Sum" | "Max") {
            self.move_operands(1)?;
            let axes = self.move_axes(1)?;
            if !self.node.attrs.bool("keep_dims").ok()? {
                // Without the channels, or with them alone, both formats leave the same axes.
                let is_same = axes.contains(&3) || axes.contains(&1) && axes.contains(&2);
                return is_same.then(|| self.patch.finish(self.node))?;
            }
        } else {
            return None;
        }
        let inner = self.patch.add(self.node.clone())?;
        self.patch.fact(inner).shape.rank().filter(|&rank| rank == 4)?;
        let restored = self.transpose(inner, TO_FIRST)?;
        self.patch.finish(restored)
    }

    fn transpose(&mut self, source: Edge, axes: [i64; 4]) -> Option<Node> {
        Some(Node::new("Transpose", vec![source, self.patch.constant(Tensor::vector(&axes))?]))
    }

    /// The NHWC image that an input was transposed from.
    fn behind_transpose(&mut self, input: usize) -> Option<Edge> {
        let source = &self.ir[self.node.inputs[input].node];
        (permutes(self.ir, source, TO_FIRST) && source.is_beside(&self.node)).then(|| {
            self.patch.absorb(&source.control);
            source.inputs[0]
        })
    }

    fn add_transpose(&mut self, source: Edge) -> Option<Edge> {
        let node = self.transpose(source, TO_LAST)?;
        self.patch.add(node)
    }

    fn change_format(&mut self) -> Option<()> {
        let image = self.node.inputs[0];
        self.ir.fact(image).shape.rank().filter(|&rank| rank == 4)?;
        let mut attrs = Attrs::clone(&self.node.attrs).with("data_format", "NHWC");
        for name in ["strides", "dilations", "ksize", "explicit_paddings"] {
            if let Ok(values) = attrs.ints(name) {
                attrs.set(name, reordered(&values)?);
            }
        }
        self.node.attrs = attrs.into();
        self.node.inputs[0] = self.behind_transpose(0).or_else(|| self.add_transpose(image))?;
        Some(())
    }

    /// Changes the first `count` inputs, if some are transposed images and the rest constants.
    fn move_operands(&mut self, count: usize) -> Option<()> {
        let images: Vec<_> = (0..count).map(|input| self.behind_transpose(input)).collect();
        images.iter().flatten().next()?;
        for (input, image) in images.into_iter().enumerate() {
            self.node.inputs[input] = image.or_else(|| self.moved_constant(input))?;
        }
        Some(())
    }

    fn moved_constant(&mut self, input: usize) -> Option<Edge> {
        let value = self.ir.constant(self.node.inputs[input])?;
        let missing = 4usize.checked_sub(value.rank())?;
        if missing > 0 && self.node.is("ConcatV2") {
            return None;
        } else if value.len() == 1 {
            return Some(self.node.inputs[input]);
        }
        let value = value.clone().reshape(&[&[1; 4][..missing], value.shape()].concat());
        let constant = self.patch.constant(value)?;
        self.add_transpose(constant)
    }

    /// Renumbers the axes that an input names, and returns them.
    fn move_axes(&mut self, input: usize) -> Option<Vec<i64>> {
        let axes = self.ir.constant(self.node.inputs[input])?.to_ints().ok()?;
        let moved =
            |axis: &i64| (-4..4).contains(axis).then(|| TO_FIRST[axis.rem_euclid(4) as usize]);
        let axes: Vec<_> = axes.iter().map(moved).collect::<Option<_>>()?;
        self.set_constant(input, &axes).map(|()| axes)
    }

    /// Gives a constant input other values of the same dtype and shape.
    fn set_constant(&mut self, input: usize, values: &[i64]) -> Option<()> {
        let old = self.ir.constant(self.node.inputs[input])?;
        let new = Tensor::from_ints(old.dtype(), old.shape(), values);
        self.node.inputs[input] = self.patch.constant(new)?;
        Some(())
    }
}
