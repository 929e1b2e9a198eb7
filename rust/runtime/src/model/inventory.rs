//! What a model's signatures are made of.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use tinytf_formats::proto::saved_object::Kind;
use tinytf_formats::proto::trackable_object_graph::trackable_object::ObjectReference;
use tinytf_graph::{Attr, Attrs, Edge, Graph, NodeId, split_tensor_name};
use tinytf_ops::{Effect, lookup};
use tinytf_planner::lower;
use tinytf_tensor::{DType, Result};

use super::{Model, Signature};
use crate::Request;

/// The nodes that `request` runs, in the graph's order.
pub(super) fn needed_nodes(graph: &Graph, request: &Request) -> Vec<NodeId> {
    let fed: FxHashSet<_> = request.feeds.iter().collect();
    let producer = |edge: &Edge| (!fed.contains(edge)).then_some(edge.node);
    let is_given = |id: NodeId| {
        graph.nodes()[id].op.starts_with("Placeholder") && fed.contains(&Edge::new(id, 0))
    };
    let mut pending: Vec<_> = request.fetches.iter().filter_map(producer).collect();
    pending.extend(&request.targets);
    let mut is_needed = vec![false; graph.nodes().len()];
    while let Some(id) = pending.pop() {
        if !is_given(id) && !std::mem::replace(&mut is_needed[id], true) {
            let node = &graph.nodes()[id];
            pending.extend(node.inputs.iter().filter_map(producer));
            pending.extend(&node.control_inputs);
        }
    }
    (0..is_needed.len()).filter(|&id| is_needed[id]).collect()
}

/// Each node counts once, however often its function is called.
#[derive(Debug, Default)]
pub struct Inventory {
    pub op_counts: BTreeMap<String, usize>,
    /// The elements of variables, and of floating-point and quantized constants with axes.
    pub parameters: usize,
}

fn parameter_count(op: &str, attrs: &Attrs) -> Option<usize> {
    let is_weight = |dtype: DType| dtype.is_float() || dtype.is_complex() || dtype.is_quantized();
    match (op, attrs.get("value")) {
        ("Variable" | "VariableV2" | "VarHandleOp", _) => {
            attrs.shape("shape").ok()?.element_count()
        }
        ("Const", Some(Attr::Tensor(value))) if is_weight(value.dtype()) && value.rank() > 0 => {
            Some(value.len())
        }
        _ => None,
    }
}

fn called_functions(attr: &Attr, names: &mut Vec<String>) {
    match attr {
        Attr::Function(function) => names.push(function.name.clone()),
        Attr::List(items) => items.iter().for_each(|item| called_functions(item, names)),
        _ => {}
    }
}

impl Inventory {
    /// Of some nodes, and the functions that they and `calls` name.
    fn of(graph: &Graph, ids: impl IntoIterator<Item = NodeId>, mut calls: Vec<String>) -> Self {
        let mut inventory = Self::default();
        for node in ids.into_iter().map(|id| &graph.nodes()[id]) {
            inventory.add(graph, &node.op, &node.attrs, &mut calls);
        }
        let mut unvisited: BTreeMap<_, _> = graph.library.functions().collect();
        while let Some(name) = calls.pop() {
            for node in unvisited.remove(name.as_str()).iter().flat_map(|def| &def.node_def) {
                inventory.add(graph, &node.op, &Attrs::from_proto(&node.attr), &mut calls);
            }
        }
        inventory
    }

    /// Counts a node, and adds the functions that it calls to `calls`.
    fn add(&mut self, graph: &Graph, op: &str, attrs: &Attrs, calls: &mut Vec<String>) {
        attrs.iter().for_each(|(_, attr)| called_functions(attr, calls));
        if graph.library.contains(op) {
            return calls.push(op.to_owned());
        }
        *self.op_counts.entry(op.to_owned()).or_default() += 1;
        self.parameters = self.parameters.saturating_add(parameter_count(op, attrs).unwrap_or(0));
    }

    /// Whether a call can change a variable or table.
    pub fn changes_state(&self) -> bool {
        let lasts_one_run = |op: &str| op.starts_with("TensorArray") || op.starts_with("Stack");
        let mutates = |op: &str| lookup(op).is_some_and(|entry| entry.effect() == Effect::Mutates);
        self.op_counts.keys().any(|op| mutates(op) && !lasts_one_run(op))
    }
}

/// A node's name and op, and the positions of the nodes whose outputs it takes.
pub type OutlineNode = (String, String, Vec<usize>);

fn outline<'a>(
    order: Vec<NodeId>,
    describe: impl Fn(NodeId) -> (&'a str, &'a str, &'a [Edge]),
) -> Vec<OutlineNode> {
    let positions: BTreeMap<_, _> = order.iter().zip(0..).collect();
    let node = |&id: &NodeId| {
        let (name, op, inputs) = describe(id);
        let inputs = inputs.iter().filter_map(|edge| positions.get(&edge.node).copied());
        (name.to_owned(), op.to_owned(), inputs.collect())
    };
    order.iter().map(node).collect()
}

impl Model {
    /// What the signatures reach. Without any, that is the object's functions, or the whole graph.
    pub fn inventory(&self) -> Inventory {
        let graph = self.graph().read();
        let requests =
            self.signatures.values().flat_map(|signature| signature.full_request(&graph));
        let mut ids: FxHashSet<_> = requests.flat_map(|r| needed_nodes(&graph, &r)).collect();
        let mut calls = Vec::new();
        if self.signatures.is_empty() {
            let is_state = |&id: &NodeId| &*graph.nodes()[id].op == "VarHandleOp";
            ids.extend(
                (0..graph.nodes().len()).filter(|id| self.objects.is_none() || is_state(id)),
            );
            calls = self.object_functions();
        }
        Inventory::of(&graph, ids, calls)
    }

    /// The functions of the saved object, less those that only save, restore or set it up.
    fn object_functions(&self) -> Vec<String> {
        let objects = self.objects.iter().flat_map(|objects| &objects.meta.object_graph_def);
        let nodes: Vec<_> = objects.flat_map(|graph| &graph.nodes).collect();
        let is_public = |child: &&ObjectReference| !child.local_name.starts_with('_');
        let children = nodes.iter().flat_map(|node| &node.children);
        let children = children.filter(|child| is_public(child) || child.local_name == "__call__");
        let names =
            |child: &ObjectReference| match nodes.get(child.node_id as usize)?.kind.as_ref()? {
                Kind::Function(function) => Some(function.concrete_functions.clone()),
                Kind::BareConcreteFunction(bare) => Some(vec![bare.concrete_function_name.clone()]),
                _ => None,
            };
        children.filter_map(names).flatten().collect()
    }

    /// The unsupported ops that the signatures, or loading, need.
    pub fn unsupported_ops(&self) -> Vec<String> {
        let mut ops = self.inventory().op_counts;
        let graph = self.graph().read();
        let targets = self.startup_ops.iter().filter_map(|op| graph.find(split_tensor_name(op).0));
        let startup = Request { targets: targets.collect(), ..Request::default() };
        ops.extend(Inventory::of(&graph, needed_nodes(&graph, &startup), Vec::new()).op_counts);
        ops.into_keys().filter(|op| lookup(op).is_none()).collect()
    }

    /// The nodes of a signature, with calls inlined. A signature that cannot be planned, for an
    /// unsupported op perhaps, is given as it is stored.
    pub fn outline(&self, signature: &Signature) -> Result<Vec<OutlineNode>> {
        let graph = self.graph().read();
        let request = signature.full_request(&graph)?;
        let allowance = &self.workspace().options.allowance;
        if let Ok(ir) = allowance.for_setup(|| lower(&graph, &request, &[], &|_| 0)) {
            return Ok(outline(ir.order(), |id| ir.outline(id)));
        }
        let mut order = needed_nodes(&graph, &request);
        order.extend(request.feeds.iter().map(|edge| edge.node));
        let describe = |id: NodeId| &graph.nodes()[id];
        Ok(outline(order, |id| (&*describe(id).name, &*describe(id).op, &describe(id).inputs[..])))
    }
}
