//! From a graph to the IR: prunes to the request, cuts at feeds, and assigns frames.

mod functional;
mod inlining;
mod unsupported;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tinytf_graph::{self as graph, Body, Edge, Fact, FunctionRef, Graph, NodeId};
use tinytf_ops::lookup;
use tinytf_tensor::{Result, Tensor, ensure, invalid};

use self::inlining::Inlining;
use crate::Request;
use crate::ir::{DeviceId, FrameId, Ir, Node, Op, ROOT_FRAME, dependency_order};

/// How deep loops may nest. The executor recurses once for each.
const MAX_FRAME_DEPTH: usize = 64;

/// Where nodes are being placed.
#[derive(Clone)]
struct Scope {
    /// Put before names, to keep those of different calls apart.
    prefix: String,
    frame: FrameId,
    /// A node that is dead when this scope must not run.
    pivot: Option<NodeId>,
    call_depth: usize,
    /// The device of the call, which its body runs on.
    device: Option<DeviceId>,
}

/// What a graph node became.
#[derive(Clone, Default)]
struct Lowered {
    outputs: SmallVec<[Edge; 1]>,
    /// What a control dependency on the node waits for.
    done: NodeId,
    frame: FrameId,
}

/// A graph node with its inputs already lowered.
struct Site<'a> {
    node: &'a graph::Node,
    name: Arc<str>,
    inputs: Vec<Edge>,
    control: Vec<NodeId>,
    frame: FrameId,
    device: DeviceId,
    scope: &'a Scope,
}

struct Lowering<'a> {
    ir: Ir,
    graph: &'a Graph,
    place: &'a dyn Fn(&str) -> DeviceId,
    /// TF1 loops, by enclosing frame and name.
    named_frames: FxHashMap<(FrameId, String), FrameId>,
    bodies: FxHashMap<String, (FunctionRef, Arc<Body>)>,
    inlining: Inlining,
    /// Whether the graph's own nodes, so far, can make a value dead.
    has_switches: bool,
    /// Stand-ins for nodes whose op is unsupported, with that op.
    unsupported: FxHashMap<NodeId, Arc<str>>,
}

/// `captures` gives tensors one value for all runs. `place` finds the device that a node names.
pub fn lower(
    graph: &Graph,
    request: &Request,
    captures: &[(Edge, Tensor)],
    place: &dyn Fn(&str) -> DeviceId,
) -> Result<Ir> {
    let mut lowering = Lowering {
        ir: Ir::new(graph.has_writing_datasets),
        graph,
        place,
        named_frames: FxHashMap::default(),
        bodies: FxHashMap::default(),
        inlining: Inlining::default(),
        has_switches: false,
        unsupported: FxHashMap::default(),
    };
    let mut fed = FxHashMap::default();
    for &edge in &request.feeds {
        let (fact, name) = (graph.fact(edge)?.without_value(), graph.tensor_name(edge));
        let feed = lowering.ir.add_feed(&name, fact);
        ensure!(fed.insert(edge, feed).is_none(), "'{name}' is fed twice");
    }
    for (edge, value) in captures {
        let (wanted, name) = (graph.fact(*edge)?.dtype, graph.tensor_name(*edge));
        ensure!(value.dtype() == wanted, "'{name}' is {wanted}, but captures {}", value.dtype());
        fed.insert(*edge, lowering.ir.push_constant(name, value.clone()));
    }
    request.fetches.iter().try_for_each(|&edge| graph.fact(edge).map(drop))?;
    request.targets.iter().try_for_each(|&id| graph.node(id).map(drop))?;

    let scope = Scope {
        prefix: String::new(),
        frame: ROOT_FRAME,
        pivot: None,
        call_depth: 0,
        device: None,
    };
    let (fetches, targets) =
        lowering.lower_graph(graph, &fed, &request.fetches, &request.targets, &scope)?;
    lowering.ir.set_results(fetches, targets);
    lowering.refuse_unsupported()?;
    Ok(lowering.ir)
}

impl Lowering<'_> {
    /// Lowers what `results` and `targets` need, and returns what those became. `given` replaces
    /// tensors of `graph`.
    fn lower_graph(
        &mut self,
        graph: &Graph,
        given: &FxHashMap<Edge, Edge>,
        results: &[Edge],
        targets: &[NodeId],
        scope: &Scope,
    ) -> Result<(Vec<Edge>, Vec<NodeId>)> {
        let nodes = graph.nodes();
        // Waiting for a placeholder that has a value is waiting for that value.
        let given_node = |id: NodeId| {
            let is_placeholder = nodes[id].op.starts_with("Placeholder");
            given.get(&Edge::new(id, 0)).filter(|_| is_placeholder).map(|edge| edge.node)
        };
        let is_back_edge = |id: NodeId, edge: &Edge| {
            matches!(&*nodes[id].op, "Merge" | "RefMerge")
                && matches!(&*nodes[edge.node].op, "NextIteration" | "RefNextIteration")
        };
        let is_computed = |edge: &&Edge| !given.contains_key(edge);
        let needs_running = |id: &NodeId| given_node(*id).is_none();
        let sources = |id: NodeId| {
            let data = nodes[id].inputs.iter().filter(is_computed);
            let control = nodes[id].control_inputs.iter().copied().filter(needs_running);
            data.map(move |edge| (edge.node, is_back_edge(id, edge)))
                .chain(control.map(|id| (id, false)))
        };
        let roots = results.iter().filter(is_computed).map(|edge| edge.node);
        let roots = roots.chain(targets.iter().copied().filter(needs_running));
        let order = dependency_order(nodes.len(), roots, sources)
            .map_err(|id| invalid!("node '{}' depends on itself", nodes[id].name))?;

        self.ir.reserve(order.len());
        let mut lowered = vec![Lowered::default(); nodes.len()];
        let value = |lowered: &[Lowered], edge: &Edge| {
            given.get(edge).copied().unwrap_or_else(|| lowered[edge.node].outputs[edge.port])
        };
        let done = |lowered: &[Lowered], id: NodeId| given_node(id).unwrap_or(lowered[id].done);
        let mut loop_heads = Vec::new();
        for id in order {
            let node = &nodes[id];
            let forward = node.inputs.iter().filter(|edge| !is_back_edge(id, edge));
            let mut inputs: Vec<_> = forward.map(|edge| value(&lowered, edge)).collect();
            let is_loop_head = inputs.len() < node.inputs.len();
            if is_loop_head {
                ensure!(!inputs.is_empty(), "the loop at '{}' has no Enter", node.name);
                inputs.resize(node.inputs.len(), inputs[0]);
                loop_heads.push(id);
            }
            let mut control: Vec<_> =
                node.control_inputs.iter().map(|&id| done(&lowered, id)).collect();
            if inputs.is_empty() {
                control.extend(scope.pivot);
            }
            let frames = sources(id).filter(|source| !source.1).map(|(id, _)| lowered[id].frame);
            let frame =
                frames.max_by_key(|&frame| self.ir.frames()[frame].depth).unwrap_or(scope.frame);
            let name = match scope.prefix.as_str() {
                "" => node.name.clone(),
                prefix => format!("{prefix}{}", node.name).into(),
            };
            let device = scope.device.unwrap_or_else(|| (self.place)(&node.device));
            let site = Site { node, name: name.clone(), inputs, control, frame, device, scope };
            lowered[id] = self.lower_node(site).map_err(|error| error.at_node(&name, &node.op))?;
            if is_loop_head {
                self.forget_shape(lowered[id].done);
            }
        }
        for id in loop_heads {
            self.ir[lowered[id].done].inputs =
                nodes[id].inputs.iter().map(|edge| value(&lowered, edge)).collect();
        }

        for id in
            results.iter().filter(is_computed).map(|edge| edge.node).chain(targets.iter().copied())
        {
            let is_outside = !needs_running(&id) || lowered[id].frame == scope.frame;
            ensure!(
                is_outside,
                "'{}' is inside a while loop, so it cannot be fetched",
                nodes[id].name
            );
        }
        let results = results.iter().map(|edge| value(&lowered, edge)).collect();
        Ok((results, targets.iter().map(|&id| done(&lowered, id)).collect()))
    }

    /// A loop variable may have another shape in each iteration.
    fn forget_shape(&mut self, merge: NodeId) {
        let output = &mut self.ir[merge].outputs[0];
        *output = Fact { is_ref: output.is_ref, ..Fact::of_dtype(output.dtype) };
    }

    fn add_frame(&mut self, parent: FrameId) -> Result<FrameId> {
        let depth = self.ir.frames()[parent].depth;
        ensure!(depth < MAX_FRAME_DEPTH, "loops are nested past the limit of {MAX_FRAME_DEPTH}");
        Ok(self.ir.add_frame(parent))
    }

    fn lower_node(&mut self, site: Site) -> Result<Lowered> {
        if let Some(lowered) = self.lower_functional(&site)? {
            return Ok(lowered);
        }
        let Site { node, name, inputs, control, frame, device, scope } = site;
        let mut lowered =
            Node { name: name.clone(), control, frame, device, ..Node::new("Identity", inputs) };
        let first = lowered.inputs.first().map(|&edge| self.ir.fact(edge));
        let is_leftover = first.is_some_and(|fact| graph::needs_frozen_variable(&node.op, fact));
        let id = match (&*node.op, lookup(&node.op)) {
            _ if is_leftover && self.comes_from_constant(lowered.inputs[0]) => {
                self.add_failing(node, lowered, unsupported::frozen(node))
            }
            ("Const", _) => {
                let constant = self.ir.push_constant(name, node.attrs.tensor("value")?);
                lowered.inputs = vec![constant];
                if lowered.control.is_empty() { constant.node } else { self.ir.add(lowered)? }
            }
            ("Enter" | "RefEnter", Some(op)) => {
                let key = (frame, format!("{}{}", scope.prefix, node.attrs.text("frame_name")?));
                lowered.frame = match self.named_frames.get(&key) {
                    Some(&known) => known,
                    None => self.add_frame(frame)?,
                };
                self.named_frames.insert(key, lowered.frame);
                // An invariant is simply a value of the enclosing frame.
                if !node.attrs.bool("is_constant")? {
                    (lowered.op, lowered.attrs) = (Op::Table(op), node.attrs.clone());
                }
                self.ir.add(lowered)?
            }
            (_, Some(op)) => {
                let needs_loop =
                    matches!(op.name.trim_start_matches("Ref"), "Exit" | "NextIteration");
                ensure!(!needs_loop || frame != scope.frame, "this node is not inside a loop");
                self.has_switches |= op.name.contains("Switch");
                self.ir.add(Node { op: Op::Table(op), attrs: node.attrs.clone(), ..lowered })?
            }
            (_, None) => {
                let id = self.add_failing(node, lowered, unsupported::unknown(node));
                self.unsupported.insert(id, node.op.clone());
                id
            }
        };
        let outputs = (0..self.ir[id].outputs.len()).map(|port| Edge::new(id, port)).collect();
        let is_free = self.ir[id].is("Const");
        Ok(Lowered {
            outputs,
            done: id,
            frame: if is_free { frame } else { self.ir.value_frame(id) },
        })
    }
}
