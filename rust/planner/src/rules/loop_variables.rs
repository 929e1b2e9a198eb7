//! Reading what a loop does with its variables.

use tinytf_graph::Edge;
use tinytf_tensor::Tensor;

use crate::ir::{Ir, Node};

pub fn behind_identities(ir: &Ir, mut edge: Edge) -> Edge {
    while ir[edge.node].is("Identity") {
        edge = ir[edge.node].inputs[0];
    }
    edge
}

/// For a loop variable as the body sees it: its `Enter`, and its value in the next iteration.
pub fn loop_variable(ir: &Ir, edge: Edge) -> Option<(&Node, Edge)> {
    let switch = Some(&ir[edge.node]).filter(|node| node.is("Switch") && edge.port == 1)?;
    let head = switch.inputs[0];
    let &[enter, next] = &ir[head.node].inputs[..] else { return None };
    let (is_loop, enter) = (ir.is_back_edge(head.node, next.node), &ir[enter.node]);
    let fits = is_loop && head.port == 0 && enter.is("Enter") && !ir.fact(enter.inputs[0]).is_ref;
    fits.then(|| (enter, behind_identities(ir, ir[next.node].inputs[0])))
}

/// Whether a loop variable starts at 0 and grows by 1.
pub fn counts_iterations(ir: &Ir, index: Edge) -> bool {
    let is = |edge, number| {
        ir.constant(behind_identities(ir, edge)) == Some(&Tensor::scalar::<i32>(number))
    };
    loop_variable(ir, index).is_some_and(|(enter, next)| {
        let sum = &ir[next.node];
        is(enter.inputs[0], 0)
            && (sum.is("AddV2") || sum.is("Add"))
            && sum.inputs[0] == index
            && is(sum.inputs[1], 1)
    })
}
