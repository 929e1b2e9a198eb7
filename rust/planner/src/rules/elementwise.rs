//! Fuses groups of float32 element-wise ops into one pass over memory.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tinytf_compute::vecmath::{Function, Unary};
use tinytf_graph::{Edge, NodeId};
use tinytf_ops::math::{Activate, Elementwise, function_of};
use tinytf_tensor::DType;

use crate::ir::{FrameId, Ir, Node, Patch, Site};
use crate::rewriter::{Rewriter, Survey};

/// The blocks of a longer program would not stay in the L1 cache.
pub const MAX_GROUP: usize = 24;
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
    let mut all = vec![Conditions::new(); ir.len()];
    for &id in order {
        let node = &ir[id];
        let mut conditions = Conditions::new();
        for edge in &node.inputs {
            conditions.extend(all[edge.node].iter().copied());
            let source = &ir[edge.node];
            conditions.extend(
                source.is_switch().then(|| Condition::Selected(source.inputs[1], edge.port)),
            );
        }
        node.control.iter().for_each(|&source| conditions.extend(all[source].iter().copied()));
        conditions.sort_unstable();
        conditions.dedup();
        all[id] = if ir.is_loop_head(id) {
            [Condition::Iterating(node.frame)].into_iter().collect()
        } else if node.is("Merge") || node.is("Exit") || conditions.len() > MAX_CONDITIONS {
            [Condition::Ran(id)].into_iter().collect()
        } else {
            conditions
        };
    }
    all
}

/// What a node computes, if it can be an instruction.
pub fn instruction(ir: &Ir, node: &Node) -> Option<Function> {
    let activation = |&Activate(activation)| Function::Unary(Unary::Activation(activation));
    let function = node.as_fused().map(activation).or_else(|| function_of(node.kind()))?;
    let is_value = |&edge: &Edge| ir.fact(edge).dtype == DType::F32 && !ir.fact(edge).is_ref;
    let fits = node.inputs.iter().all(is_value) && node.outputs[0].shape.rank().is_some();
    fits.then_some(function)
}

pub fn run(rewriter: &mut Rewriter) -> Option<()> {
    let survey = rewriter.survey(|node| function_of(node.kind()).is_some())?;
    let groups = groups(rewriter.ir(), &survey);
    rewriter.sweep(&survey, |site| fuse(site, groups.get(&site.id).filter(|all| all.len() > 1)?));
    Some(())
}

/// By its root, each group's members, last first, and whether anything outside uses each.
///
/// A group runs where its last member, the root, did. A node may join if its consumers outside the
/// group come later than that, so no cycle can form.
fn groups(ir: &Ir, Survey { order, uses }: &Survey) -> FxHashMap<NodeId, Vec<(NodeId, bool)>> {
    let liveness = liveness(ir, order);
    let mut positions = vec![0; ir.len()];
    order.iter().enumerate().for_each(|(position, &id)| positions[id] = position);

    // A loop runs as one step, wherever its members stand in the order.
    let mut has_loops = vec![false; ir.frames().len()];
    ir.frames()[1..].iter().for_each(|frame| has_loops[frame.parent] = true);

    let mut roots = Vec::from_iter(0..ir.len());
    let mut groups = FxHashMap::<NodeId, Vec<(NodeId, bool)>>::default();
    for &id in order.iter().rev().filter(|&&id| instruction(ir, &ir[id]).is_some()) {
        let (node, uses) = (&ir[id], &uses[id]);
        let consumers = || uses.consumers.iter().map(|&(consumer, _)| consumer);
        let runs_at = |consumer: NodeId| roots[consumer];
        let first = consumers().map(runs_at).min_by_key(|&unit| positions[unit]);
        let is_exported =
            uses.is_fetched || consumers().any(|consumer| Some(runs_at(consumer)) != first);
        let joined = first.filter(|root| {
            groups.get(root).is_some_and(|members| members.len() < MAX_GROUP)
                && !uses.is_awaited
                && ir[*root].is_beside(node)
                && ir[*root].outputs[0].shape == node.outputs[0].shape
                && (!is_exported || liveness[*root] == liveness[id] && !has_loops[node.frame])
        });
        roots[id] = joined.unwrap_or(id);
        groups.entry(roots[id]).or_default().push((id, is_exported || joined.is_none()));
    }
    groups
}

fn fuse<'a>(site: &'a Site<'a>, members: &[(NodeId, bool)]) -> Option<Patch<'a>> {
    let (ir, mut patch) = (site.ir, site.patch());
    let program: Vec<_> = members.iter().rev().map(|&(id, _)| Edge::new(id, 0)).collect();
    let nodes = || program.iter().map(|edge| &ir[edge.node]);
    let mut inputs = Vec::new();
    for edge in nodes().flat_map(|node| &node.inputs) {
        if !program.contains(edge) && !inputs.contains(edge) {
            inputs.push(*edge);
        }
    }
    let number = |edge: &Edge| inputs.iter().chain(&program).position(|known| known == edge);
    let (mut instructions, mut results) = (Vec::new(), Vec::new());
    for node in nodes() {
        let operands = [number(node.inputs.first()?)?, number(node.inputs.last()?)?];
        instructions.push((instruction(ir, node)?, operands));
        patch.absorb(&node.control);
    }
    for &(id, _) in members.iter().filter(|member| member.1) {
        patch.redirect(Edge::new(id, 0), Edge::new(site.id, results.len()));
        results.push(number(&Edge::new(id, 0))?);
    }
    patch.finish(Node::fused(Elementwise { instructions, results }, inputs))
}
