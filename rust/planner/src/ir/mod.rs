//! The form that passes work on: one flat graph for one request, with no calls left in it.
//!
//! It is laxer than a `Graph` in two ways. A node may use a value of an enclosing frame directly,
//! and a constant belongs to the root frame and has no control inputs.

mod node;
mod order;
mod patch;
mod text;
mod uses;
mod verify;

use std::ops::{Index, IndexMut};
use std::sync::Arc;

pub use node::{DeviceId, Node, Op};
pub use order::dependency_order;
pub use patch::{Patch, Site};
use tinytf_graph::{Edge, Fact, NodeId};
use tinytf_tensor::{Result, Tensor, status};
pub use uses::{NodeUses, find_uses};

pub type FrameId = usize;
pub const ROOT_FRAME: FrameId = 0;

/// Inlining stops here, which a model reaches only by calling functions exponentially often.
const MAX_NODES: usize = 4_000_000;

/// A loop.
#[derive(Clone, Debug)]
pub struct Frame {
    pub parent: FrameId,
    pub depth: usize,
}

#[derive(Debug)]
pub struct Ir {
    nodes: Vec<Node>,
    frames: Vec<Frame>,
    feeds: Vec<NodeId>,
    fetches: Vec<Edge>,
    targets: Vec<NodeId>,
    has_writing_datasets: bool,
}

pub fn check_node_count(count: usize) -> Result<()> {
    if count > MAX_NODES {
        return Err(status!(ResourceExhausted, "the graph inlines to over {MAX_NODES} nodes"));
    }
    Ok(())
}

impl Index<NodeId> for Ir {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

/// For lowering, simplifying and compiling. A rule has no mutable IR.
impl IndexMut<NodeId> for Ir {
    #[inline]
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id]
    }
}

impl Ir {
    pub(crate) fn new(has_writing_datasets: bool) -> Self {
        let frames = vec![Frame { parent: ROOT_FRAME, depth: 0 }];
        let (nodes, feeds, fetches, targets) = Default::default();
        Self { nodes, frames, feeds, fetches, targets, has_writing_datasets }
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Those that are no longer needed too.
    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub(crate) fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// A placeholder for each feed, in the request's order.
    pub(crate) fn feeds(&self) -> &[NodeId] {
        &self.feeds
    }

    pub(crate) fn fetches(&self) -> &[Edge] {
        &self.fetches
    }

    pub(crate) fn targets(&self) -> &[NodeId] {
        &self.targets
    }

    pub(crate) fn has_writing_datasets(&self) -> bool {
        self.has_writing_datasets
    }

    pub(crate) fn has_loops(&self) -> bool {
        self.frames.len() > 1
    }

    pub(crate) fn fact(&self, edge: Edge) -> &Fact {
        &self.nodes[edge.node].outputs[edge.port]
    }

    /// The value of a constant node.
    pub(crate) fn constant(&self, edge: Edge) -> Option<&Tensor> {
        self.fact(edge).value.as_ref().filter(|_| self.nodes[edge.node].is("Const"))
    }

    /// The frame in whose sequence of steps a node stands.
    pub(crate) fn running_frame(&self, id: NodeId) -> FrameId {
        let node = &self.nodes[id];
        if node.is("Enter") { self.frames[node.frame].parent } else { node.frame }
    }

    /// The frame in which a node's outputs live.
    pub(crate) fn value_frame(&self, id: NodeId) -> FrameId {
        let node = &self.nodes[id];
        if node.is("Exit") { self.frames[node.frame].parent } else { node.frame }
    }

    pub(crate) fn is_back_edge(&self, consumer: NodeId, source: NodeId) -> bool {
        self.nodes[consumer].is("Merge") && self.nodes[source].is("NextIteration")
    }

    pub(crate) fn is_loop_head(&self, id: NodeId) -> bool {
        self.nodes[id].inputs.iter().any(|edge| self.is_back_edge(id, edge.node))
    }

    /// The nodes that the request needs, each after its inputs except along back edges, and
    /// otherwise by id.
    pub fn order(&self) -> Vec<NodeId> {
        self.try_order().expect("passes make no cycle")
    }

    fn try_order(&self) -> Result<Vec<NodeId>, NodeId> {
        let roots = self.fetches.iter().map(|edge| edge.node).chain(self.targets.iter().copied());
        let sources = |id: NodeId| {
            let node = &self.nodes[id];
            let sources =
                node.inputs.iter().map(|edge| edge.node).chain(node.control.iter().copied());
            sources.map(move |source| (source, self.is_back_edge(id, source)))
        };
        dependency_order(self.nodes.len(), roots, sources)
    }

    pub(crate) fn reserve(&mut self, nodes: usize) {
        self.nodes.reserve(nodes);
    }

    pub(crate) fn add_frame(&mut self, parent: FrameId) -> FrameId {
        self.frames.push(Frame { parent, depth: self.frames[parent].depth + 1 });
        self.frames.len() - 1
    }

    pub(crate) fn add_feed(&mut self, name: &str, fact: Fact) -> Edge {
        let placeholder = Node::new("Placeholder", Vec::new());
        let id = self.push(Node { name: name.into(), outputs: vec![fact], ..placeholder });
        self.feeds.push(id);
        Edge::new(id, 0)
    }

    pub(crate) fn set_results(&mut self, fetches: Vec<Edge>, targets: Vec<NodeId>) {
        (self.fetches, self.targets) = (fetches, targets);
    }

    /// Adds a node whose outputs are described already.
    pub(crate) fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub(crate) fn push_constant(&mut self, name: impl Into<Arc<str>>, value: Tensor) -> Edge {
        Edge::new(self.push(Node::constant(name, value)), 0)
    }

    fn input_facts(&self, node: &Node) -> Vec<&Fact> {
        node.inputs.iter().map(|&edge| self.fact(edge)).collect()
    }

    /// Checks and adds a node.
    pub(crate) fn add(&mut self, mut node: Node) -> Result<NodeId> {
        check_node_count(self.nodes.len() + 1)?;
        let described = node.describe(&self.input_facts(&node));
        (node.attrs, node.outputs) =
            described.map_err(|error| error.at_node(&node.name, node.op_name()))?;
        Ok(self.push(node))
    }

    /// Infers a node's outputs again, now that more is known of its inputs.
    pub(crate) fn redescribe(&mut self, id: NodeId) {
        // The check passed when the node was added, and passes change no dtype.
        let node = &self.nodes[id];
        let Ok((attrs, outputs)) = node.describe(&self.input_facts(node)) else { return };
        let node = &mut self.nodes[id];
        node.attrs = attrs;
        if outputs.len() == node.outputs.len() {
            // In place, so that a sweep over the nodes stays a sweep over memory.
            node.outputs.iter_mut().zip(outputs).for_each(|(old, new)| *old = new);
        } else {
            node.outputs = outputs;
        }
    }
}
