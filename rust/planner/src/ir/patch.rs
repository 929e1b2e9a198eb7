//! What a rule sees, what it proposes, and the one place where a proposal changes the IR.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use tinytf_graph::{Edge, Fact, NodeId};
use tinytf_tensor::{Result, Tensor};

use super::{FrameId, Ir, Node, NodeUses, check_node_count};

/// The node that a rule is asked about.
pub struct Site<'a> {
    pub ir: &'a Ir,
    pub id: NodeId,
    pub node: &'a Node,
    uses: &'a [NodeUses],
    refusal: RefCell<Option<String>>,
}

/// A rewrite whose nodes have been checked. Dropping it changes nothing.
pub struct Patch<'a> {
    site: &'a Site<'a>,
    edits: Edits,
    /// The control inputs of the nodes that the rewrite stands for, which keep it as dead as them.
    control: Vec<NodeId>,
}

#[derive(Default)]
struct Edits {
    added: Vec<Node>,
    replaced: Vec<(NodeId, Node)>,
    moved: Vec<(Edge, Edge)>,
}

impl Site<'_> {
    /// As they were when the sweep began. A node that is newer has none.
    pub fn uses(&self, id: NodeId) -> Option<&NodeUses> {
        self.uses.get(id)
    }

    /// Whether one input of one node is all that needs this one.
    pub fn has_single_use(&self, id: NodeId) -> bool {
        self.uses(id).is_some_and(NodeUses::is_single)
    }

    /// Whether no output of the node but its first is used.
    pub fn uses_first_output_only(&self) -> bool {
        let NodeUses { consumers, is_fetched, .. } = &self.uses[self.id];
        let is_other = |edge: &Edge| edge.node == self.id && edge.port > 0;
        consumers.iter().all(|&(_, port)| port == 0)
            && !(*is_fetched && self.node.outputs.len() > 1 && self.ir.fetches.iter().any(is_other))
    }

    /// Refuses a rewrite whose pattern matched, unless this `holds`.
    pub fn require(&self, holds: bool, otherwise: &str) -> Option<()> {
        if !holds {
            self.refusal.replace(Some(otherwise.to_owned()));
        }
        holds.then_some(())
    }

    /// Refuses the rewrite if this is an error.
    pub fn check<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.refusal.replace(Some(error.to_string()))).ok()
    }

    pub fn patch(&self) -> Patch<'_> {
        Patch { site: self, edits: Edits::default(), control: self.node.control.clone() }
    }
}

impl Patch<'_> {
    pub fn fact(&self, edge: Edge) -> &Fact {
        let ir = self.site.ir;
        let replaced = self.edits.replaced.iter().find(|(id, _)| *id == edge.node);
        let node = match (edge.node.checked_sub(ir.len()), replaced) {
            (Some(index), _) => &self.edits.added[index],
            (_, Some((_, node))) => node,
            _ => &ir[edge.node],
        };
        &node.outputs[edge.port]
    }

    /// Takes on the control inputs of a node whose work the rewrite does.
    pub fn absorb(&mut self, control: &[NodeId]) {
        self.control.extend(control);
    }

    fn checked(&self, mut node: Node, frame: FrameId, control: &[NodeId]) -> Option<Node> {
        let inputs: Vec<_> = node.inputs.iter().map(|&edge| self.fact(edge)).collect();
        (node.attrs, node.outputs) = self.site.check(node.describe(&inputs))?;
        let mut control = control.to_vec();
        control.sort_unstable();
        control.dedup();
        Some(Node { frame, control, ..node.beside(self.site.node) })
    }

    fn push(&mut self, node: Node) -> Option<Edge> {
        let id = self.site.ir.len() + self.edits.added.len();
        self.site.check(check_node_count(id + 1))?;
        self.edits.added.push(node);
        Some(Edge::new(id, 0))
    }

    pub fn constant(&mut self, value: Result<Tensor>) -> Option<Edge> {
        self.push(Node::constant(self.site.node.name.clone(), self.site.check(value)?))
    }

    /// Adds a node that runs where and when the site does. Returns its first output.
    pub fn add(&mut self, node: Node) -> Option<Edge> {
        self.push(self.checked(node, self.site.node.frame, &self.control)?)
    }

    /// Adds a node to an enclosing frame.
    pub fn add_outside(&mut self, node: Node, frame: FrameId, control: &[NodeId]) -> Option<Edge> {
        self.push(self.checked(node, frame, control)?)
    }

    fn put(&mut self, id: NodeId, mut node: Node) {
        let old = &self.site.ir[id];
        if node.outputs[0].shape.rank().is_none() {
            node.outputs[0].shape = old.outputs[0].shape.clone();
        }
        self.edits.replaced.push((id, Node { name: old.name.clone(), ..node }));
    }

    /// Gives a node before the site other work.
    pub fn replace(&mut self, id: NodeId, node: Node) -> Option<()> {
        let old = &self.site.ir[id];
        self.put(id, self.checked(node, old.frame, &old.control)?);
        Some(())
    }

    /// Makes all inputs and fetches that are `old` use `new` instead.
    pub fn redirect(&mut self, old: Edge, new: Edge) {
        self.edits.moved.push((old, new));
    }

    /// Puts `node` in the site's place.
    pub fn finish(self, node: Node) -> Option<Self> {
        let (frame, control) = (self.site.node.frame, self.control.clone());
        self.finish_outside(node, frame, &control)
    }

    /// Puts a node of an enclosing frame in the site's place.
    pub fn finish_outside(
        mut self,
        node: Node,
        frame: FrameId,
        control: &[NodeId],
    ) -> Option<Self> {
        self.put(self.site.id, self.checked(node, frame, control)?);
        Some(self)
    }

    /// Makes the site pass `source` on.
    pub fn forward(self, source: Edge) -> Option<Self> {
        self.finish(Node::new("Identity", vec![source]))
    }
}

impl Ir {
    /// Asks `rule` about each of `ids`, and applies each patch whole before the next is asked for.
    /// `report` gets each node that is about to be rewritten, or that was refused and why.
    pub(crate) fn rewrite(
        &mut self,
        ids: impl Iterator<Item = NodeId>,
        uses: &[NodeUses],
        mut rule: impl for<'a> FnMut(&'a Site<'a>) -> Option<Patch<'a>>,
        mut report: impl FnMut(&Node, Option<&str>),
    ) {
        let mut moved = FxHashMap::default();
        for id in ids {
            let site = Site { ir: self, id, node: &self[id], uses, refusal: RefCell::default() };
            let Some(Patch { edits, .. }) = rule(&site) else {
                site.refusal.take().inspect(|why| report(site.node, Some(why)));
                continue;
            };
            report(site.node, None);
            self.nodes.extend(edits.added);
            edits.replaced.into_iter().for_each(|(id, node)| self.nodes[id] = node);
            moved.extend(edits.moved);
        }
        // All at once, since it takes a walk over the nodes.
        if !moved.is_empty() {
            let inputs = self.nodes.iter_mut().flat_map(|node| &mut node.inputs);
            for edge in inputs.chain(&mut self.fetches) {
                *edge = moved.get(edge).copied().unwrap_or(*edge);
            }
        }
    }
}
