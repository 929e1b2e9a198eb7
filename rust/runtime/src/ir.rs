//! The form that passes work on: one flat graph for one request, with no calls left in it.
//!
//! It is laxer than a `Graph` in two ways. A node may use a value of an enclosing frame directly,
//! and a constant belongs to the root frame and has no control inputs.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tinytf_graph::{Attrs, Edge, Fact, NodeId};
use tinytf_ops::{Entry, lookup};
use tinytf_tensor::{DType, Result, Tensor, status};

pub type FrameId = usize;
pub const ROOT_FRAME: FrameId = 0;

/// Inlining stops here, which a model reaches only by calling functions exponentially often.
const MAX_NODES: usize = 4_000_000;

#[derive(Clone, Debug)]
pub struct Node {
    pub name: Arc<str>,
    pub op: &'static Entry,
    pub attrs: Arc<Attrs>,
    pub inputs: Vec<Edge>,
    pub control: Vec<NodeId>,
    pub outputs: Vec<Fact>,
    /// The loop that the node runs in; for an `Enter`, the loop that it enters.
    pub frame: FrameId,
}

/// A loop.
#[derive(Clone, Debug)]
pub struct Frame {
    pub parent: FrameId,
    pub depth: usize,
}

#[derive(Debug)]
pub struct Ir {
    pub nodes: Vec<Node>,
    pub frames: Vec<Frame>,
    /// A placeholder for each feed, in the request's order.
    pub feeds: Vec<NodeId>,
    pub fetches: Vec<Edge>,
    pub targets: Vec<NodeId>,
}

pub fn check_node_count(count: usize) -> Result<()> {
    if count > MAX_NODES {
        return Err(status!(ResourceExhausted, "the graph inlines to over {MAX_NODES} nodes"));
    }
    Ok(())
}

pub fn entry(op: &str) -> &'static Entry {
    lookup(op).unwrap_or_else(|| panic!("the planner needs {op}"))
}

impl Node {
    /// A node in the root frame, whose outputs [`Ir::add`] describes.
    pub fn new(name: impl Into<Arc<str>>, op: &str, inputs: Vec<Edge>) -> Self {
        let (attrs, control, outputs) = (Arc::default(), Vec::new(), Vec::new());
        Self {
            name: name.into(),
            op: entry(op),
            attrs,
            inputs,
            control,
            outputs,
            frame: ROOT_FRAME,
        }
    }

    pub fn constant(name: impl Into<Arc<str>>, value: Tensor) -> Self {
        Self { outputs: vec![Fact::constant(value)], ..Self::new(name, "Const", Vec::new()) }
    }

    pub fn with_attrs(self, attrs: Attrs) -> Self {
        Self { attrs: Arc::new(attrs), ..self }
    }

    /// The op's name, without the `Ref` of a control-flow op's reference variant.
    pub fn kind(&self) -> &'static str {
        self.op.name.strip_prefix("Ref").unwrap_or(self.op.name)
    }

    pub fn is(&self, kind: &str) -> bool {
        self.kind() == kind
    }

    pub fn is_switch(&self) -> bool {
        self.is("Switch") || self.is("_SwitchN")
    }

    /// Whether the node takes this input as a reference rather than reading it.
    pub fn takes_reference(&self, input: usize) -> bool {
        match self.kind() {
            "Merge" => self.outputs[0].is_ref,
            "Identity" | "Switch" => input == 0 && self.outputs[0].is_ref,
            // References always come before any list among an op's inputs.
            _ => self.op.signature().inputs.get(input).is_some_and(|argument| argument.is_ref),
        }
    }
}

impl Ir {
    pub fn new() -> Self {
        let frames = vec![Frame { parent: ROOT_FRAME, depth: 0 }];
        Self {
            nodes: Vec::new(),
            frames,
            feeds: Vec::new(),
            fetches: Vec::new(),
            targets: Vec::new(),
        }
    }

    pub fn fact(&self, edge: Edge) -> &Fact {
        &self.nodes[edge.node].outputs[edge.port]
    }

    /// Whether any node, needed or not, is one of `ops`. It costs far less than [`Self::order`].
    pub fn has_any(&self, ops: &[&str]) -> bool {
        self.nodes.iter().any(|node| ops.contains(&node.op.name))
    }

    pub fn add_frame(&mut self, parent: FrameId) -> FrameId {
        self.frames.push(Frame { parent, depth: self.frames[parent].depth + 1 });
        self.frames.len() - 1
    }

    /// The frame in whose sequence of steps a node stands.
    pub fn running_frame(&self, id: NodeId) -> FrameId {
        let node = &self.nodes[id];
        if node.is("Enter") { self.frames[node.frame].parent } else { node.frame }
    }

    /// The frame in which a node's outputs live.
    pub fn value_frame(&self, id: NodeId) -> FrameId {
        let node = &self.nodes[id];
        if node.is("Exit") { self.frames[node.frame].parent } else { node.frame }
    }

    pub fn is_back_edge(&self, consumer: NodeId, source: NodeId) -> bool {
        self.nodes[consumer].is("Merge") && self.nodes[source].is("NextIteration")
    }

    /// Adds a node whose outputs are described already.
    pub fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn push_constant(&mut self, name: impl Into<Arc<str>>, value: Tensor) -> Edge {
        Edge::new(self.push(Node::constant(name, value)), 0)
    }

    /// Checks and adds a node.
    pub fn add(&mut self, mut node: Node) -> Result<NodeId> {
        check_node_count(self.nodes.len() + 1)?;
        self.check(&mut node).map_err(|error| error.at_node(&node.name, node.op.name))?;
        Ok(self.push(node))
    }

    /// The value of a constant node.
    pub fn constant(&self, edge: Edge) -> Option<&Tensor> {
        self.fact(edge).value.as_ref().filter(|_| self.nodes[edge.node].is("Const"))
    }

    /// Checks `node` and puts it in the place of another, whose frame and control inputs it gets.
    pub fn replace(&mut self, id: NodeId, mut node: Node) -> Result<()> {
        self.check(&mut node)?;
        let old = &self.nodes[id];
        node.frame = old.frame;
        node.control.extend(&old.control);
        node.control.sort_unstable();
        node.control.dedup();
        if node.outputs[0].shape.rank().is_none() {
            node.outputs[0].shape = old.outputs[0].shape.clone();
        }
        self.nodes[id] = node;
        Ok(())
    }

    /// Makes every input and fetch that is a key of `moved` use its value instead.
    pub fn redirect(&mut self, moved: &FxHashMap<Edge, Edge>) {
        let inputs = self.nodes.iter_mut().flat_map(|node| &mut node.inputs);
        for edge in inputs.chain(&mut self.fetches) {
            *edge = moved.get(edge).copied().unwrap_or(*edge);
        }
    }

    pub fn replace_by_identity(&mut self, id: NodeId, source: Edge) {
        let node = Node::new(self.nodes[id].name.clone(), "Identity", vec![source]);
        self.replace(id, node).expect("an identity takes anything");
    }

    /// Infers a node's outputs again, now that more is known of its inputs.
    pub fn redescribe(&mut self, id: NodeId) {
        // The check passed when the node was added, and passes change no dtype.
        let Ok((attrs, outputs)) = self.describe(&self.nodes[id]) else { return };
        let node = &mut self.nodes[id];
        node.attrs = attrs;
        if outputs.len() == node.outputs.len() {
            // In place, so that a sweep over the nodes stays a sweep over memory.
            node.outputs.iter_mut().zip(outputs).for_each(|(old, new)| *old = new);
        } else {
            node.outputs = outputs;
        }
    }

    fn check(&self, node: &mut Node) -> Result<()> {
        (node.attrs, node.outputs) = self.describe(node)?;
        Ok(())
    }

    /// A node's complete attributes, and its outputs as inferred from its inputs here. What the
    /// graph knew cannot be trusted, since any tensor may be fed.
    fn describe(&self, node: &Node) -> Result<(Arc<Attrs>, Vec<Fact>)> {
        let inputs: Vec<_> = node.inputs.iter().map(|&edge| self.fact(edge)).collect();
        let (signature, mut attrs) = (node.op.signature(), node.attrs.clone());
        // Most are complete, and so stay shared with the graph.
        let outputs = match signature.is_complete(&attrs) {
            true => signature.verify(&attrs, &inputs)?,
            false => signature.check(Arc::make_mut(&mut attrs), &inputs)?,
        };
        // A mismatch may lie on a branch that never runs, so it is left for the kernel to report.
        let is_typed = inputs.iter().all(|fact| fact.dtype != DType::Unknown);
        let inferred = is_typed.then(|| node.op.infer_shapes(&attrs, &inputs, outputs.clone()));
        let mut outputs = inferred.and_then(Result::ok).unwrap_or(outputs);
        if matches!(node.op.name, "Identity" | "Switch") {
            outputs.iter_mut().for_each(|output| output.is_ref = inputs[0].is_ref);
        }
        Ok((attrs, outputs))
    }

    /// The nodes that the request needs, each after its inputs except along back edges, and
    /// otherwise by id.
    pub fn order(&self) -> Vec<NodeId> {
        let roots = self.fetches.iter().map(|edge| edge.node).chain(self.targets.iter().copied());
        let sources = |id: NodeId| {
            let node = &self.nodes[id];
            let sources =
                node.inputs.iter().map(|edge| edge.node).chain(node.control.iter().copied());
            sources.map(move |source| (source, self.is_back_edge(id, source)))
        };
        dependency_order(self.nodes.len(), roots, sources).expect("passes make no cycle")
    }
}

/// What `roots` depend on, sources first. `sources` gives each source of a node and whether it is a
/// back edge. The error is a node on a cycle.
pub fn dependency_order<I: Iterator<Item = (NodeId, bool)>>(
    count: usize,
    roots: impl Iterator<Item = NodeId>,
    sources: impl Fn(NodeId) -> I,
) -> Result<Vec<NodeId>, NodeId> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        Unneeded,
        Needed,
        Open,
        Placed,
    }
    let mut states = vec![State::Unneeded; count];
    let mut pending: Vec<_> = roots.collect();
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut states[id], State::Needed) == State::Unneeded {
            pending.extend(sources(id).map(|(source, _)| source));
        }
    }
    let (mut order, mut path) = (Vec::new(), Vec::new());
    for start in 0..count {
        if states[start] == State::Needed {
            states[start] = State::Open;
            path.push((start, sources(start)));
        }
        while let Some((id, remaining)) = path.last_mut() {
            match remaining.find(|&(source, is_back)| !is_back && states[source] != State::Placed) {
                Some((source, _)) if states[source] == State::Open => return Err(source),
                Some((source, _)) => {
                    states[source] = State::Open;
                    path.push((source, sources(source)));
                }
                None => {
                    states[*id] = State::Placed;
                    order.push(*id);
                    path.pop();
                }
            }
        }
    }
    Ok(order)
}
