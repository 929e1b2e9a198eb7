//! Drops loops that only count to a constant and copy a list, or keep its last item, as a recurrent
//! loop does once its states are known.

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
        if let Some((tensor, control)) = restacked(ir, id) {
            ir.replace_by_identity(id, tensor);
            ir.nodes[id].control.extend(control);
        }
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
        let (control, frame) = (start.clone(), ir.value_frame(id));
        let known = unchanged.or_else(|| copied_list(ir, variable, count));
        if let Some(value) = known.or_else(|| last_value(ir, variable, count, &control)) {
            let node = Node::new(ir.nodes[id].name.clone(), "Identity", vec![value]);
            ir.nodes[id] = Node { control, frame, outputs: vec![ir.fact(value).clone()], ..node };
        }
    }
}

/// For a node that stacks a list just made from a tensor: that tensor, and what to wait for.
fn restacked(ir: &Ir, id: NodeId) -> Option<(Edge, Vec<NodeId>)> {
    let stack = Some(&ir.nodes[id]).filter(|node| node.is("TensorListStack"))?;
    let (mut list, mut control) = (&ir.nodes[stack.inputs[0].node], Vec::new());
    while list.is("Identity") {
        control.extend(&list.control);
        list = &ir.nodes[list.inputs[0].node];
    }
    control.extend(&list.control);
    let tensor = *list.inputs.first().filter(|_| list.is("TensorListFromTensor"))?;
    let (fact, result) = (ir.fact(tensor), &stack.outputs[0]);
    let steps = fact.shape.dim(0).filter(|&steps| steps > 0)?;
    let item = fact.shape.skip(1).ok()?;
    let admits_items = |hint: Edge| {
        let hint = ir.constant(hint).and_then(|_| ir.fact(hint).as_shape().ok());
        hint.is_some_and(|hint| hint.merge(&item).is_ok_and(|merged| merged == item))
    };
    let fits = (fact.dtype, fact.is_ref) == (result.dtype, false)
        && stack.attrs.int("num_elements").is_ok_and(|count| count == -1 || count == steps as i64)
        && admits_items(list.inputs[1])
        && admits_items(stack.inputs[1]);
    fits.then_some((tensor, control))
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

/// For a variable that each iteration sets to its item of an outer list, or a list that gets that
/// item at a fixed place: nodes outside the loop that do what the last iteration does.
fn last_value(ir: &mut Ir, variable: Edge, count: usize, start: &[NodeId]) -> Option<Edge> {
    let (enter, next) = loop_variable(ir, variable)?;
    let (initial, frame, last) = (enter.inputs[0], enter.frame, &ir.nodes[next.node]);
    let set = Some(last).filter(|set| set.is("TensorListSetItem") && set.inputs[0] == variable);
    let get = set.map_or(last, |set| &ir.nodes[set.inputs[2].node]);
    let fits = get.is("TensorListGetItem")
        && ir.nodes[get.inputs[0].node].is("TensorListFromTensor")
        && ir.nodes[get.inputs[0].node].frame != frame
        && ir.nodes[get.inputs[1].node].frame == frame
        && counts_iterations(ir, get.inputs[1])
        && ir.constant(get.inputs[2]).is_some()
        && set.is_none_or(|set| ir.constant(set.inputs[1]).is_some());
    let index = i32::try_from(count.checked_sub(1)?).ok().filter(|_| fits)?;
    let outside = |node: &Node| Node {
        control: start.to_vec(),
        frame: ir.frames[frame].parent,
        ..node.clone()
    };
    let (mut get, set) = (outside(get), set.map(outside));
    get.inputs[1] = ir.push_constant(get.name.clone(), Tensor::scalar(index));
    let item = Edge::new(ir.push(get), 0);
    let Some(mut set) = set else { return Some(item) };
    (set.inputs[0], set.inputs[2]) = (initial, item);
    Some(Edge::new(ir.push(set), 0))
}
