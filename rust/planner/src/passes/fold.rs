//! Which nodes need not run: those with constant outputs, and those that change nothing.

use tinytf_compute::Pool;
use tinytf_tensor::{DType, Tensor};

use crate::ir::{Ir, Node};

/// A fold may give this many elements more than it takes; a plan should not store a huge `Fill`.
const MAX_GROWTH: usize = 1 << 18;

/// The outputs of a pure node, if they are the same in every run.
pub fn constant_outputs(ir: &Ir, node: &Node, pool: Pool) -> Option<Vec<Tensor>> {
    if node.outputs.is_empty() {
        return None;
    }
    if let Some(inferred) = node.outputs.iter().map(|fact| fact.value.clone()).collect() {
        return Some(inferred);
    }
    let taken = node.inputs.iter().map(|&edge| ir.constant(edge).map(Tensor::len));
    let limit = taken.sum::<Option<usize>>()? + MAX_GROWTH;
    let is_modest = |fact: &tinytf_graph::Fact| {
        (fact.dtype.is_plain() || fact.dtype == DType::String)
            && fact.shape.element_count().is_some_and(|count| count <= limit)
    };
    let inputs: Vec<_> = node.inputs.iter().map(|&edge| ir.fact(edge)).collect();
    node.outputs
        .iter()
        .all(is_modest)
        .then(|| node.entry()?.evaluate(&node.attrs, &inputs, &node.outputs, pool))?
}

/// Whether the only output is the first input.
pub fn is_no_op(ir: &Ir, node: &Node) -> bool {
    let (Some(&first), [output]) = (node.inputs.first(), node.outputs.as_slice()) else {
        return false;
    };
    let input = ir.fact(first);
    let ints =
        |index: usize| ir.constant(node.inputs[index]).and_then(|value| value.to_ints().ok());
    // An op that reads a reference takes a snapshot of it.
    input.is_ref == output.is_ref
        && match node.kind() {
            "Identity" | "Snapshot" | "DeepCopy" | "StopGradient" | "PreventGradient"
            | "LoopCond" => true,
            "PlaceholderWithDefault" => true,
            "ToBool" => input.dtype == DType::Bool && input.shape.rank() == Some(0),
            "Cast" => input.dtype == output.dtype,
            "Reshape" | "BroadcastTo" | "Tile" | "EnsureShape" => {
                let is_decided = node.inputs[1..].iter().all(|&edge| ir.constant(edge).is_some());
                is_decided && input.shape.to_shape().is_some() && input.shape == output.shape
            }
            "Transpose" => ints(1).is_some_and(|axes| {
                input.shape.rank() == Some(axes.len())
                    && axes.iter().copied().eq(0..axes.len() as i64)
            }),
            _ => false,
        }
}
