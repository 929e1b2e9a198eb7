//! Drops loops that only count to a constant and copy a list, or keep its last item, as a recurrent
//! loop does once its states are known.

use rustc_hash::FxHashMap;
use tinytf_graph::{Edge, NodeId};
use tinytf_ops::Effect;
use tinytf_tensor::Tensor;

use super::loop_variables::{behind_identities, counts_iterations, loop_variable};
use crate::ir::{FrameId, Ir, Node, Patch, Site};
use crate::rewriter::Rewriter;

pub fn run(rewriter: &mut Rewriter) -> Option<()> {
    let (ir, survey) = (rewriter.ir(), rewriter.survey(|node| node.is("Exit"))?);
    // For each loop that has no effects and no inner loop, what it waits for.
    let mut starts: FxHashMap<FrameId, Option<Vec<NodeId>>> = FxHashMap::default();
    for &id in &survey.order {
        let node = &ir[id];
        if node.is("Enter") {
            starts.insert(ir.running_frame(id), None);
            if let Some(start) = starts.entry(node.frame).or_insert(Some(Vec::new())) {
                start.extend(&node.control);
            }
        } else if node.effect() != Effect::Pure {
            starts.insert(node.frame, None);
        }
    }
    rewriter.sweep(&survey, |site| match site.node.kind() {
        "Exit" if site.node.control.is_empty() => {
            exit(site, starts.get(&site.node.frame)?.as_ref()?)
        }
        _ => {
            let ((tensor, control), mut patch) = (restacked(site.ir, site.id)?, site.patch());
            patch.absorb(&control);
            patch.forward(tensor)
        }
    });
    Some(())
}

/// Gives a loop's result without running it, once `start` have run.
fn exit<'a>(site: &'a Site<'a>, start: &[NodeId]) -> Option<Patch<'a>> {
    let (ir, source, uses) = (site.ir, site.node.inputs[0], site.uses(site.id)?);
    let variable = Edge::new(source.node, 1);
    let (enter, _) = loop_variable(ir, variable).filter(|_| source.port == 0)?;
    let count = trip_count(ir, ir[variable.node].inputs[1], MAX_TERMS)?;
    let is_only_awaited = uses.consumers.is_empty() && !uses.is_fetched;
    let known =
        is_only_awaited.then(|| enter.inputs[0]).or_else(|| copied_list(ir, variable, count));
    let mut patch = site.patch();
    let value = known.or_else(|| last_value(ir, &mut patch, variable, count, start))?;
    patch.finish_outside(Node::new("Identity", vec![value]), ir.value_frame(site.id), start)
}

/// For a node that stacks a list just made from a tensor: that tensor, and what to wait for.
fn restacked(ir: &Ir, id: NodeId) -> Option<(Edge, Vec<NodeId>)> {
    let stack = Some(&ir[id]).filter(|node| node.is("TensorListStack"))?;
    let (mut list, mut control) = (&ir[stack.inputs[0].node], Vec::new());
    while list.is("Identity") {
        control.extend(&list.control);
        list = &ir[list.inputs[0].node];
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
    let node = &ir[behind_identities(ir, condition).node];
    match node.kind() {
        "LogicalAnd" => {
            let count = |&term| trip_count(ir, term, depth.checked_sub(1)?);
            Some(count(&node.inputs[0])?.min(count(&node.inputs[1])?))
        }
        "Less" => {
            let limit =
                ir.constant(node.inputs[1]).filter(|limit| limit.rank() == 0)?.to_int().ok()?;
            // The body's view of the counter is what its next value is computed from.
            let next = ir[node.inputs[0].node].inputs.get(1)?;
            let sum = &ir[behind_identities(ir, *ir[next.node].inputs.first()?).node];
            let counter = *sum.inputs.first()?;
            let is_counter =
                counts_iterations(ir, counter) && ir[counter.node].inputs[0] == node.inputs[0];
            is_counter.then(|| usize::try_from(limit).unwrap_or(0))
        }
        _ => None,
    }
}

/// For a new list of `count` items that the loop fills from an outer list as long, that list.
fn copied_list(ir: &Ir, variable: Edge, count: usize) -> Option<Edge> {
    let (enter, next) = loop_variable(ir, variable)?;
    let node = |edge: Edge, op: &str| Some(&ir[edge.node]).filter(|node| node.is(op));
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
fn last_value(
    ir: &Ir,
    patch: &mut Patch,
    variable: Edge,
    count: usize,
    start: &[NodeId],
) -> Option<Edge> {
    let (enter, next) = loop_variable(ir, variable)?;
    let (initial, frame, last) = (enter.inputs[0], enter.frame, &ir[next.node]);
    let set = Some(last).filter(|set| set.is("TensorListSetItem") && set.inputs[0] == variable);
    let get = set.map_or(last, |set| &ir[set.inputs[2].node]);
    let fits = get.is("TensorListGetItem")
        && ir[get.inputs[0].node].is("TensorListFromTensor")
        && ir[get.inputs[0].node].frame != frame
        && ir[get.inputs[1].node].frame == frame
        && counts_iterations(ir, get.inputs[1])
        && ir.constant(get.inputs[2]).is_some()
        && set.is_none_or(|set| ir.constant(set.inputs[1]).is_some());
    let index = i32::try_from(count.checked_sub(1)?).ok().filter(|_| fits)?;
    let (outside, mut get) = (ir.frames()[frame].parent, get.clone());
    get.inputs[1] = patch.constant(Ok(Tensor::scalar(index)))?;
    let item = patch.add_outside(get, outside, start)?;
    let Some(mut set) = set.cloned() else { return Some(item) };
    (set.inputs[0], set.inputs[2]) = (initial, item);
    patch.add_outside(set, outside, start)
}
