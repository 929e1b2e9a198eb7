//! Drops loops that only count to a constant and copy one list into another, as a recurrent loop
//! does once its states are known.

use rustc_hash::FxHashMap;
use tinytf_graph::{Edge, NodeId};
use tinytf_ops::Effect;
use tinytf_tensor::Tensor;

use super::loop_variables::{behind_identities, counts_iterations, loop_variable};
use crate::ir::{FrameId, Ir, Node};
use crate::uses::find_uses;

pub fn run(ir: &mut Ir) {
    let order = ir.order();
    let uses = find_uses(ir, &order);
    // For each loop that has no effects and no inner loop, what it waits for.
    let mut starts: FxHashMap<FrameId, Option<Vec<NodeId>>> = FxHashMap::default();
    for &id in &order {
        let node = &ir.nodes[id];
        if node.is("Enter") {
            starts.insert(ir.running_frame(id), None);
            if let Some(start) = starts.entry(node.frame).or_insert(Some(Vec::new())) {
                start.extend(&node.control);
            }
        } else if node.op.effect() != Effect::Pure {
            starts.insert(node.frame, None);
        }
    }
    for id in order {
        let exit = &ir.nodes[id];
        let Some(Some(start)) =
            starts.get(&exit.frame).filter(|_| exit.is("Exit") && exit.control.is_empty())
        else {
            continue;
        };
        let variable = Edge::new(exit.inputs[0].node, 1);
        let Some((enter, _)) = loop_variable(ir, variable).filter(|_| exit.inputs[0].port == 0)
        else {
            continue;
        };
        let Some(count) = trip_count(ir, ir.nodes[variable.node].inputs[1], MAX_TERMS) else {
            continue;
        };
        let is_only_awaited = uses[id].consumers.is_empty() && !uses[id].is_fetched;
        let unchanged = is_only_awaited.then(|| enter.inputs[0]);
        if let Some(value) = unchanged.or_else(|| copied_list(ir, variable, count)) {
            let node = Node::new(exit.name.clone(), "Identity", vec![value]);
            let (control, frame) = (start.clone(), ir.value_frame(id));
            ir.nodes[id] = Node { control, frame, outputs: vec![ir.fact(value).clone()], ..node };
        }
    }
}

/// How deep a conjunction of bounds is followed.
const MAX_TERMS: usize = 4;

/// How often a loop runs whose condition is that counters are below constants.
fn trip_count(ir: &Ir, condition: Edge, depth: usize) -> Option<usize> {
    let node = &ir.nodes[behind_identities(ir, condition).node];
    match node.kind() {
        "LogicalAnd" => {
            let count = |&term| trip_count(ir, term, depth.checked_sub(1)?);
            Some(count(&node.inputs[0])?.min(count(&node.inputs[1])?))
        }
        "Less" => {
            let limit =
                ir.constant(node.inputs[1]).filter(|limit| limit.rank() == 0)?.to_int().ok()?;
            // The body's view of the counter is what its next value is computed from.
            let next = ir.nodes[node.inputs[0].node].inputs.get(1)?;
            let sum = &ir.nodes[behind_identities(ir, *ir.nodes[next.node].inputs.first()?).node];
            let counter = *sum.inputs.first()?;
            let is_counter = counts_iterations(ir, counter)
                && ir.nodes[counter.node].inputs[0] == node.inputs[0];
            is_counter.then(|| usize::try_from(limit).unwrap_or(0))
        }
        _ => None,
    }
}

/// For a new list of `count` items that the loop fills from an outer list as long, that list.
fn copied_list(ir: &Ir, variable: Edge, count: usize) -> Option<Edge> {
    let (enter, next) = loop_variable(ir, variable)?;
    let node = |edge: Edge, op: &str| Some(&ir.nodes[edge.node]).filter(|node| node.is(op));
    let (reserve, set) =
        (node(enter.inputs[0], "TensorListReserve")?, node(next, "TensorListSetItem")?);
    let get = node(set.inputs[2], "TensorListGetItem")?;
    let source = node(get.inputs[0], "TensorListFromTensor")?;
    let fits = set.inputs[0] == variable
        && set.inputs[1] == get.inputs[1]
        && counts_iterations(ir, set.inputs[1])
        && source.frame != set.frame
        && ir.constant(reserve.inputs[1]) == Some(&Tensor::scalar(i32::try_from(count).ok()?))
        && count > 0
        && ir.fact(source.inputs[0]).shape.dim(0) == Some(count);
    fits.then_some(get.inputs[0])
}
