//! One sweep that drops identities, folds constants, resolves constant branches and merges
//! duplicates.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use tinytf_compute::Pool;
use tinytf_graph::{Attrs, Edge, NodeId};
use tinytf_ops::Effect;
use tinytf_tensor::{ByteString, DType, Shape, Tensor};

use super::fallible::{checks_values_in_loop, keep_running};
use super::fold::{constant_outputs, is_no_op};
use crate::ir::{DeviceId, FrameId, Ir, Node};
use crate::rewriter::Rewriter;

/// Constants up to this size are merged by value and larger ones by address, which lets their
/// consumers merge too.
const MERGED_CONSTANT_BYTES: usize = 64;
/// How many nodes that differ only in attributes are compared with a new one.
const MAX_CANDIDATES: usize = 8;

/// An op and its inputs.
type Expression = (&'static str, Vec<Edge>);

/// What stands for an output of a dropped node.
#[derive(Clone, Copy)]
struct Replacement {
    source: Edge,
    /// What a consumer must now wait for.
    after: Option<NodeId>,
}

/// What duplicates have in common, besides their attributes.
fn likeness(node: &Node) -> (&str, &[Edge], &[NodeId], FrameId, DeviceId) {
    (node.op_name(), &node.inputs, &node.control, node.frame, node.device)
}

struct Simplifier<'a> {
    ir: &'a mut Ir,
    pool: Pool,
    replacements: FxHashMap<Edge, Replacement>,
    /// What waiting for a dropped node now means.
    waits: FxHashMap<NodeId, Option<NodeId>>,
    /// For a pure node, the one upstream node that carries all its effects and deadness, if any.
    anchors: Vec<Option<Option<NodeId>>>,
    /// Nodes, and outputs of switches, that never run.
    dead_nodes: Vec<bool>,
    taken_ports: FxHashMap<NodeId, usize>,
    /// By the hash of their likeness, which keeps the table small.
    computed: FxHashMap<u64, SmallVec<[NodeId; 1]>>,
    constants: FxHashMap<(DType, Shape, Vec<u8>), Edge>,
    /// The nodes that were folded from constants alone, with their results.
    evaluated: FxHashMap<Expression, (NodeId, Vec<Edge>)>,
    /// A node that reads each reference, in place of the folded ones that would have.
    reads: FxHashMap<Edge, NodeId>,
    /// Nodes that a consumer no longer waits for.
    bypassed: Vec<NodeId>,
}

pub fn run(rewriter: &mut Rewriter) -> Option<()> {
    let (pool, ir) = (rewriter.planner.pool, rewriter.edit());
    let order = ir.order();
    let mut anchors = vec![None; ir.len()];
    ir.feeds().iter().for_each(|&id| anchors[id] = Some(None));
    let mut pass = Simplifier {
        dead_nodes: vec![false; ir.len()],
        anchors,
        ir,
        pool,
        replacements: FxHashMap::default(),
        waits: FxHashMap::default(),
        taken_ports: FxHashMap::default(),
        computed: FxHashMap::with_capacity_and_hasher(order.len(), Default::default()),
        constants: FxHashMap::default(),
        evaluated: FxHashMap::default(),
        reads: FxHashMap::default(),
        bypassed: Vec::new(),
    };
    for id in order {
        pass.visit(id);
    }
    let fetches = pass.ir.fetches().to_vec().into_iter().map(|edge| pass.self_contained(edge));
    let fetches = fetches.collect();
    let targets = pass.ir.targets().iter().filter_map(|&id| pass.wait_for(id)).collect();
    pass.ir.set_results(fetches, targets);
    keep_running(pass.ir, pass.bypassed);
    Some(())
}

fn public_attrs(attrs: &Attrs) -> impl Iterator<Item = (&str, &tinytf_graph::Attr)> {
    attrs.iter().filter(|(name, _)| !name.starts_with('_'))
}

impl Simplifier<'_> {
    fn wait_for(&self, id: NodeId) -> Option<NodeId> {
        self.waits.get(&id).copied().unwrap_or(Some(id))
    }

    /// An identity in the place of node `like`.
    fn identity(&mut self, like: NodeId, source: Edge, after: Option<NodeId>) -> NodeId {
        let (outputs, control) = (vec![self.ir.fact(source).clone()], Vec::from_iter(after));
        let node = Node::new("Identity", vec![source]).beside(&self.ir[like]);
        self.ir.push(Node { outputs, control, ..node })
    }

    /// The value of `edge` with its control dependency built in, for a `Merge` or a fetch.
    fn self_contained(&mut self, edge: Edge) -> Edge {
        match self.replacements.get(&edge).copied() {
            Some(Replacement { source, after: None }) => source,
            Some(Replacement { source, after }) => {
                Edge::new(self.identity(edge.node, source, after), 0)
            }
            None => edge,
        }
    }

    /// One node that has run when all of `sources` have. It keeps control inputs from piling up
    /// along a chain of dropped nodes.
    fn join(&mut self, like: NodeId, mut sources: Vec<NodeId>) -> Option<NodeId> {
        sources.sort_unstable();
        sources.dedup();
        if sources.len() <= 1 {
            return sources.pop();
        }
        let node = Node::new("NoOp", Vec::new()).beside(&self.ir[like]);
        Some(self.ir.push(Node { control: sources, ..node }))
    }

    /// A node that has run when `edge` has its value.
    fn producer(&mut self, like: NodeId, edge: Edge) -> Option<NodeId> {
        let node = &self.ir[edge.node];
        if node.is("Const") {
            return None;
        }
        Some(if node.is_switch() { self.identity(like, edge, None) } else { edge.node })
    }

    /// Like [`Self::producer`], for a consumer that does not need the value to be computed.
    fn anchor(&mut self, like: NodeId, edge: Edge) -> Option<NodeId> {
        let Some(anchor) = self.anchors.get(edge.node).copied().flatten() else {
            return self.producer(like, edge);
        };
        self.bypassed.push(edge.node);
        anchor
    }

    /// What the consumers of a folded node wait for in its place.
    fn prerequisites(&mut self, id: NodeId, inputs: &[Edge]) -> Vec<NodeId> {
        let mut after = self.ir[id].control.clone();
        for &edge in inputs {
            // Reading a variable fails if it has no value.
            if self.ir.fact(edge).is_ref {
                after.push(self.read(id, edge))
            } else {
                after.extend(self.anchor(id, edge))
            }
        }
        after
    }

    fn read(&mut self, like: NodeId, reference: Edge) -> NodeId {
        let (reader, control) = (&self.ir[like], self.ir[like].control.clone());
        let is_alike =
            |&&id: &&NodeId| self.ir[id].is_beside(reader) && self.ir[id].control == control;
        if let Some(&known) = self.reads.get(&reference).filter(is_alike) {
            return known;
        }
        let outputs = vec![self.ir.fact(reference).without_value()];
        let node =
            Node { outputs, control, ..Node::new("Snapshot", vec![reference]).beside(reader) };
        let id = self.ir.push(node);
        self.reads.insert(reference, id);
        id
    }

    fn is_dead(&self, edge: Edge) -> bool {
        self.dead_nodes.get(edge.node) == Some(&true)
            || self.taken_ports.get(&edge.node).is_some_and(|&port| port != edge.port)
    }

    fn reconnect(&mut self, id: NodeId) {
        let node = &self.ir[id];
        let is_merge = node.is("Merge");
        let mut control: Vec<_> = node.control.iter().filter_map(|&id| self.wait_for(id)).collect();
        for index in 0..node.inputs.len() {
            let edge = self.ir[id].inputs[index];
            if is_merge {
                self.ir[id].inputs[index] = self.self_contained(edge);
            } else if let Some(Replacement { source, after }) = self.replacements.get(&edge) {
                self.ir[id].inputs[index] = *source;
                control.extend(after);
            }
        }
        control.sort_unstable();
        control.dedup();
        self.ir[id].control = control;
    }

    /// Drops a node, whose outputs are `sources` once `after` have run.
    fn replace(&mut self, id: NodeId, sources: &[Edge], after: Vec<NodeId>) {
        let after = self.join(id, after);
        let mut producers = Vec::from_iter(after);
        for (port, &source) in sources.iter().enumerate() {
            self.replacements.insert(Edge::new(id, port), Replacement { source, after });
            producers.extend(self.producer(id, source));
        }
        let done = self.join(id, producers);
        self.waits.insert(id, done);
    }

    /// The first constant with this node's value.
    fn canonical_constant(&mut self, edge: Edge) -> Edge {
        let value = self.ir.fact(edge).value.as_ref().expect("a constant has a value");
        let bytes = match value.dtype() {
            DType::String if value.len() == 1 => &value.values::<ByteString>()[0],
            dtype if dtype.is_plain() => value.bytes(),
            _ => return edge,
        };
        let identity = match bytes {
            small if small.len() <= MERGED_CONSTANT_BYTES => small.to_vec(),
            large => large.as_ptr().addr().to_ne_bytes().to_vec(),
        };
        let key = (value.dtype(), value.shape().into(), identity);
        *self.constants.entry(key).or_insert(edge)
    }

    fn constant(&mut self, like: NodeId, value: Tensor) -> Edge {
        let edge = self.ir.push_constant(self.ir[like].name.clone(), value);
        self.canonical_constant(edge)
    }

    /// The constants that a pure node gives. An unrolled loop asks for the same ones at each step.
    fn evaluate(&mut self, id: NodeId) -> Option<Vec<Edge>> {
        let node = &self.ir[id];
        let is_closed = node.inputs.iter().all(|&edge| self.ir.constant(edge).is_some());
        let key = is_closed.then(|| (node.op_name(), node.inputs.clone()));
        if let Some((twin, results)) = key.as_ref().and_then(|key| self.evaluated.get(key))
            && public_attrs(&self.ir[*twin].attrs).eq(public_attrs(&node.attrs))
        {
            return Some(results.clone());
        }
        let values = constant_outputs(self.ir, node, self.pool)?;
        let results: Vec<_> = values.into_iter().map(|value| self.constant(id, value)).collect();
        self.evaluated.extend(key.map(|key| (key, (id, results.clone()))));
        Some(results)
    }

    fn visit(&mut self, id: NodeId) {
        let node = &self.ir[id];
        if node.is("Const") {
            let source = self.canonical_constant(Edge::new(id, 0));
            return self.replace(id, &[source], Vec::new());
        }
        let is_loop_head = self.ir.is_loop_head(id);
        let dead_inputs = node.inputs.iter().filter(|&&edge| self.is_dead(edge)).count();
        self.dead_nodes[id] = match node.is("Merge") {
            true => dead_inputs + usize::from(is_loop_head) >= node.inputs.len(),
            false => dead_inputs > 0 || node.control.iter().any(|&source| self.dead_nodes[source]),
        };
        self.reconnect(id);
        if self.dead_nodes[id]
            || is_loop_head
            || self.ir[id].op_name().starts_with("Placeholder") && self.ir[id].inputs.is_empty()
        {
            return;
        }
        self.ir.redescribe(id);

        let node = &self.ir[id];
        let (inputs, control) = (node.inputs.clone(), node.control.clone());
        match node.kind() {
            "NoOp" => self.replace(id, &[], control),
            "Switch" | "_SwitchN" => self.resolve_switch(id),
            "Merge" => self.resolve_merge(id),
            "IdentityN" if inputs.iter().all(|&edge| !self.ir.fact(edge).is_ref) => {
                let after = self.prerequisites(id, &inputs);
                self.replace(id, &inputs, after);
            }
            _ if node.effect() != Effect::Pure => {}
            _ if is_no_op(self.ir, node) => {
                let after = self.prerequisites(id, &inputs[1..]);
                self.replace(id, &inputs[..1], after);
            }
            _ if node.entry().is_none() => self.record_anchor(id),
            _ if node.entry().is_some_and(|entry| !entry.has_kernel()) => {}
            _ => match self.evaluate(id) {
                Some(results) => {
                    let after = self.prerequisites(id, &inputs);
                    self.replace(id, &results, after);
                }
                None => self.merge_duplicate(id),
            },
        }
    }

    /// With a constant selector, one output is the input and the others are dead.
    fn resolve_switch(&mut self, id: NodeId) {
        let node = &self.ir[id];
        let (Some(selector), source) = (self.ir.constant(node.inputs[1]), node.inputs[0]) else {
            return;
        };
        let Ok(port) = crate::plan::selected_port(selector, node.outputs.len()) else { return };
        let after = self.join(id, node.control.clone());
        self.replacements.insert(Edge::new(id, port), Replacement { source, after });
        self.taken_ports.insert(id, port);
    }

    /// With one input that can be live, a merge is that input.
    fn resolve_merge(&mut self, id: NodeId) {
        let node = &self.ir[id];
        let mut live = node.inputs.iter().enumerate().filter(|&(_, &edge)| !self.is_dead(edge));
        if let (Some((index, &source)), None) = (live.next(), live.next())
            && node.control.is_empty()
            && self.ir.fact(source).is_ref == node.outputs[0].is_ref
        {
            let (position, after) =
                (self.constant(id, Tensor::scalar(index as i32)), self.anchor(id, source));
            self.replace(id, &[source], Vec::new());
            self.replacements.insert(Edge::new(id, 1), Replacement { source: position, after });
        }
    }

    fn merge_duplicate(&mut self, id: NodeId) {
        let node = &self.ir[id];
        let candidates = self.computed.entry(FxBuildHasher.hash_one(likeness(node))).or_default();
        let is_twin = |&&other: &&NodeId| {
            let other = &self.ir[other];
            likeness(other) == likeness(node)
                && public_attrs(&other.attrs).eq(public_attrs(&node.attrs))
        };
        if let Some(&twin) = candidates.iter().find(is_twin) {
            let sources: Vec<_> =
                (0..node.outputs.len()).map(|port| Edge::new(twin, port)).collect();
            self.replace(id, &sources, Vec::new());
            self.waits.insert(id, Some(twin));
            return;
        }
        if candidates.len() < MAX_CANDIDATES {
            candidates.push(id);
        }
        self.record_anchor(id);
    }

    /// A node that reads a variable, checks values or joins several anchors, is its own anchor.
    fn record_anchor(&mut self, id: NodeId) {
        let node = &self.ir[id];
        if checks_values_in_loop(node) {
            return;
        }
        let mut anchors: SmallVec<[NodeId; 4]> = node.control.iter().copied().collect();
        for &edge in &node.inputs {
            let source = &self.ir[edge.node];
            if source.is_switch() || self.ir.fact(edge).is_ref {
                return;
            }
            let own = (!source.is("Const")).then_some(edge.node);
            anchors.extend(self.anchors.get(edge.node).copied().flatten().unwrap_or(own));
        }
        anchors.dedup();
        if anchors.len() <= 1 {
            self.anchors[id] = Some(anchors.pop());
        }
    }
}
