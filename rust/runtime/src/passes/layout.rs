//! Keeps images with their channels last, which is how kernels and the other passes want them.
//!
//! An op in the NCHW format becomes an NHWC one between two transposes, as graphs from ONNX have it
//! already. The second transpose then moves down past the ops that allow it, until it meets the
//! next op's first one and both go.

use tinytf_graph::{Attrs, Edge, NodeId};
use tinytf_ops::math::is_fusable;
use tinytf_tensor::{DType, Tensor};

use crate::ir::{Ir, Node};
use crate::uses::find_uses;

const TO_FIRST: [i64; 4] = [0, 3, 1, 2];
const TO_LAST: [i64; 4] = [0, 2, 3, 1];

/// Returns whether it changed anything.
pub fn run(ir: &mut Ir) -> bool {
    let is_relevant = |node: &Node| is_channels_first(node) || permutes(ir, node, TO_FIRST);
    if !ir.nodes.iter().any(is_relevant) {
        return false;
    }
    let order = ir.order();
    let (uses, mut has_changed) = (find_uses(ir, &order), false);
    for id in order {
        let node = ir.nodes[id].clone();
        let gives_one_float = node.outputs.first().is_some_and(|fact| fact.dtype == DType::F32)
            && uses[id].consumers.iter().all(|&(_, port)| port == 0)
            && !(uses[id].is_fetched && node.outputs.len() > 1);
        if gives_one_float && node.inputs.iter().all(|&edge| !ir.fact(edge).is_ref) {
            // A rewrite that does not apply, or whose nodes do not check, leaves the node as it is.
            has_changed |= Rewrite { ir, id, node }.apply().is_some();
        }
    }
    has_changed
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
    ir: &'a mut Ir,
    id: NodeId,
    node: Node,
}

impl Rewrite<'_> {
    fn apply(mut self) -> Option<()> {
        let (kind, last) = (self.node.kind(), self.node.inputs.len().checked_sub(1)?);
        if permutes(self.ir, &self.node, TO_LAST) {
            let inputs = vec![self.behind_transpose(0)?];
            self.node = self.make("Identity", inputs);
            return self.ir.replace(self.id, self.node).ok();
        } else if is_channels_first(&self.node) {
            self.change_format()?;
        } else if is_fusable(kind) || kind == "LeakyRelu" {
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
                return is_same.then(|| self.ir.replace(self.id, self.node).ok())?;
            }
        } else {
            return None;
        }
        let inner = Edge::new(self.ir.add(self.node.clone()).ok()?, 0);
        self.ir.fact(inner).shape.rank().filter(|&rank| rank == 4)?;
        let restored = self.transpose(inner, TO_FIRST)?;
        self.ir.replace(self.id, restored).ok()
    }

    fn make(&self, op: &str, inputs: Vec<Edge>) -> Node {
        let Node { name, control, frame, .. } = &self.node;
        Node { control: control.clone(), frame: *frame, ..Node::new(name.clone(), op, inputs) }
    }

    fn transpose(&mut self, source: Edge, axes: [i64; 4]) -> Option<Node> {
        let axes = self.ir.push_constant(self.node.name.clone(), Tensor::vector(&axes).ok()?);
        Some(self.make("Transpose", vec![source, axes]))
    }

    /// The NHWC image that an input was transposed from.
    fn behind_transpose(&mut self, input: usize) -> Option<Edge> {
        let source = &self.ir.nodes[self.node.inputs[input].node];
        (permutes(self.ir, source, TO_FIRST) && source.frame == self.node.frame).then(|| {
            self.node.control.extend(&source.control);
            source.inputs[0]
        })
    }

    fn add_transpose(&mut self, source: Edge) -> Option<Edge> {
        let node = self.transpose(source, TO_LAST)?;
        Some(Edge::new(self.ir.add(node).ok()?, 0))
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
        let value = value.clone().reshape(&[&[1; 4][..missing], value.shape()].concat()).ok()?;
        let constant = self.ir.push_constant(self.node.name.clone(), value);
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
        let new = Tensor::from_ints(old.dtype(), old.shape(), values).ok()?;
        self.node.inputs[input] = self.ir.push_constant(self.node.name.clone(), new);
        Some(())
    }
}
