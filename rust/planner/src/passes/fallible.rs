//! A node whose shape was all that mattered must still run, if it can fail.

use tinytf_graph::NodeId;
use tinytf_ops::math::function_of;

use crate::ir::{Ir, Node, ROOT_FRAME};

fn cannot_fail(node: &Node) -> bool {
    let is_shape_arithmetic = node.outputs.iter().any(|fact| fact.partial_ints.is_some());
    is_shape_arithmetic
        || node.inputs.len() == 1 && function_of(node.kind()).is_some()
        || matches!(node.kind(), "Const" | "Shape" | "ShapeN" | "Size" | "Identity" | "ZerosLike")
}

/// Whether a loop's node fails for some values. It cannot be a target, so it must be waited for.
pub fn checks_values_in_loop(node: &Node) -> bool {
    let families = ["Check", "Ensure", "Gather", "Decode", "Parse", "StringTo"];
    node.frame != ROOT_FRAME && families.iter().any(|family| node.kind().starts_with(family))
}

/// Makes targets of the `bypassed` nodes, or of their sources, that can fail and no longer run.
pub fn keep_running(ir: &mut Ir, mut bypassed: Vec<NodeId>) {
    if bypassed.is_empty() {
        return;
    }
    let (mut is_seen, mut targets) = (vec![false; ir.len()], ir.targets().to_vec());
    ir.order().iter().chain(ir.feeds()).for_each(|&id| is_seen[id] = true);
    while let Some(id) = bypassed.pop() {
        if std::mem::replace(&mut is_seen[id], true) {
            continue;
        } else if cannot_fail(&ir[id]) || ir[id].frame != ROOT_FRAME {
            bypassed.extend(ir[id].inputs.iter().map(|edge| edge.node));
        } else {
            targets.push(id);
        }
    }
    ir.set_results(ir.fetches().to_vec(), targets);
}
