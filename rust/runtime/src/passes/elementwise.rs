//! Fuses groups of float32 element-wise ops into one pass over memory.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tinytf_graph::{Attrs, Edge, NodeId};
use tinytf_ops::math::is_fusable;
use tinytf_tensor::{DType, Result};

use crate::ir::{FrameId, Ir, Node};
use crate::uses::find_uses;

/// The blocks of a longer program would not stay in the L1 cache.
const MAX_GROUP: usize = 24;
/// A node that depends on more conditions than this is taken to be unlike any other.
const MAX_CONDITIONS: usize = 8;

/// One thing that must hold for a node to be live.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Condition {
    /// A selector chose this port.
    Selected(Edge, usize),
    Iterating(FrameId),
    Ran(NodeId),
}

type Conditions = SmallVec<[Condition; 2]>;

/// When each node is live. Nodes with equal conditions are live together.
fn liveness(ir: &Ir, order: &[NodeId]) -> Vec<Conditions> {
    let mut all = vec![Conditions::new(); ir.nodes.len()];
    for &id in order {
        let node = &ir.nodes[id];
        let mut conditions = Conditions::new();
        for edge in &node.inputs {
            conditions.extend(all[edge.node].iter().copied());
            let source = &ir.nodes[edge.node];
            conditions.extend(
                source.is_switch().then(|| Condition::Selected(source.inputs[1], edge.port)),
            );
        }
        node.control.iter().for_each(|&source| conditions.extend(all[source].iter().copied()));
        conditions.sort_unstable();
        conditions.dedup();
        all[id] = if node.inputs.iter().any(|edge| ir.is_back_edge(id, edge.node)) {
            [Condition::Iterating(node.frame)].into_iter().collect()
        } else if node.is("Merge") || node.is("Exit") || conditions.len() > MAX_CONDITIONS {
            [Condition::Ran(id)].into_iter().collect()
        } else {
            conditions
        };
    }
    all
}

/// The name of a node's instruction, if it can be one.
fn instruction<'a>(ir: &Ir, node: &'a Node) -> Option<&'a str> {
    let name = match node.kind() {
        "Add" => "AddV2",
        "_Activation" => node.attrs.text("activation").ok()?,
        other => other,
    };
    let is_value = |&edge: &Edge| ir.fact(edge).dtype == DType::F32 && !ir.fact(edge).is_ref;
    let fits = is_fusable(name)
        && node.inputs.iter().all(is_value)
        && node.outputs[0].shape.rank().is_some();
    fits.then_some(name)
}

/// A group runs where its last member, the root, did. A node may join if its consumers outside the
/// group come later than that, so no cycle can form.
pub fn run(ir: &mut Ir) {
    let order = ir.order();
    let (uses, liveness) = (find_uses(ir, &order), liveness(ir, &order));
    let mut positions = vec![0; ir.nodes.len()];
    order.iter().enumerate().for_each(|(position, &id)| positions[id] = position);

    // A loop runs as one step, wherever its members stand in the order.
    let mut has_loops = vec![false; ir.frames.len()];
    ir.frames[1..].iter().for_each(|frame| has_loops[frame.parent] = true);

    let mut roots = Vec::from_iter(0..ir.nodes.len());
    // By root: the members, last first, and whether anything outside uses each.
    let mut groups = FxHashMap::<NodeId, Vec<(NodeId, bool)>>::default();
    for &id in order.iter().rev().filter(|&&id| instruction(ir, &ir.nodes[id]).is_some()) {
        let (node, uses) = (&ir.nodes[id], &uses[id]);
        let consumers = || uses.consumers.iter().map(|&(consumer, _)| consumer);
        let runs_at = |consumer: NodeId| roots[consumer];
        let first = consumers().map(runs_at).min_by_key(|&unit| positions[unit]);
        let is_exported =
            uses.is_fetched || consumers().any(|consumer| Some(runs_at(consumer)) != first);
        let joined = first.filter(|root| {
            groups.get(root).is_some_and(|members| members.len() < MAX_GROUP)
                && !uses.is_awaited
                && ir.nodes[*root].frame == node.frame
                && ir.nodes[*root].outputs[0].shape == node.outputs[0].shape
                && (!is_exported || liveness[*root] == liveness[id] && !has_loops[node.frame])
        });
        roots[id] = joined.unwrap_or(id);
        groups.entry(roots[id]).or_default().push((id, is_exported || joined.is_none()));
    }

    let mut moved = FxHashMap::default();
    for root in &order {
        if let Some(members) = groups.get(root).filter(|members| members.len() > 1) {
            // A node that does not check leaves the group as it is.
            moved.extend(fuse(ir, members).unwrap_or_default());
        }
    }
    ir.redirect(&moved);
}

/// Puts the fused node in the root's place, and returns where other members' values now are.
fn fuse(ir: &mut Ir, members: &[(NodeId, bool)]) -> Result<Vec<(Edge, Edge)>> {
    let root = members[0].0;
    let program: Vec<_> = members.iter().rev().map(|&(id, _)| Edge::new(id, 0)).collect();
    let nodes = || program.iter().map(|edge| &ir.nodes[edge.node]);
    let mut inputs = Vec::new();
    for edge in nodes().flat_map(|node| &node.inputs) {
        if !program.contains(edge) && !inputs.contains(edge) {
            inputs.push(*edge);
        }
    }
    let number = |edge: &Edge| {
        inputs.iter().chain(&program).position(|known| known == edge).map(|n| n as i64)
    };
    let operands =
        nodes().flat_map(|node| [0, 1].map(|i| node.inputs.get(i).and_then(number).unwrap_or(-1)));
    let exported: Vec<_> =
        members.iter().filter(|member| member.1).map(|&(id, _)| Edge::new(id, 0)).collect();
    let attrs = Attrs::default()
        .with("ops", nodes().filter_map(|node| instruction(ir, node)).collect::<Vec<_>>())
        .with("operands", operands.collect::<Vec<_>>())
        .with("results", exported.iter().filter_map(number).collect::<Vec<_>>())
        .with("M", exported.len() as i64);
    let control = nodes().flat_map(|node| node.control.clone()).collect();
    let node =
        Node::new(ir.nodes[root].name.clone(), "_FusedElementwise", inputs).with_attrs(attrs);
    ir.replace(root, Node { control, ..node })?;
    Ok(exported.into_iter().enumerate().map(|(port, edge)| (edge, Edge::new(root, port))).collect())
}
