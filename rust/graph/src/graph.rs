//! Nodes, and the graph that owns them.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tinytf_formats::proto::NodeDef;
use tinytf_tensor::{DType, PartialShape, Result, ensure, invalid, status};

use crate::{Attr, Attrs, Fact, Library};

pub type NodeId = usize;

/// A few bytes of a file can declare a long list of outputs. A graph may have this many, besides
/// [`FREE_OUTPUTS`] for each node.
const MAX_OUTPUTS: usize = 1 << 20;
const FREE_OUTPUTS: usize = 8;

/// One output of a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Edge {
    pub node: NodeId,
    pub port: usize,
}

impl Edge {
    pub const fn new(node: NodeId, port: usize) -> Self {
        Self { node, port }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub name: Arc<str>,
    pub op: Arc<str>,
    pub inputs: Vec<Edge>,
    pub control_inputs: Vec<NodeId>,
    pub device: String,
    pub attrs: Arc<Attrs>,
    /// Filled by [`Graph::add`]. What is given counts only for an unsupported op.
    pub outputs: Vec<Fact>,
    /// An imported node's debugging and full-type fields, kept for export.
    pub annotations: Option<Box<NodeDef>>,
}

/// What the graph needs to know about op types.
pub trait OpSchema {
    /// Checks a node, completes its attributes and describes its outputs; `None` if the op is
    /// unsupported.
    fn infer(&self, op: &str, attrs: &mut Attrs, inputs: &[&Fact]) -> Result<Option<Vec<Fact>>>;

    /// The first port of the output named `output`; `None` if the op is unsupported.
    fn first_port(&self, op: &str, attrs: &Attrs, output: &str) -> Result<Option<usize>>;
}

/// Splits `node:port`. A bare node name has no port.
pub fn split_tensor_name(name: &str) -> (&str, Option<usize>) {
    let split = name.rsplit_once(':').and_then(|(node, port)| Some((node, port.parse().ok()?)));
    split.map_or((name, None), |(node, port)| (node, Some(port)))
}

/// Nodes are only added, and a node's inputs come before it, except for a loop's back edges and
/// inputs that were changed afterwards.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    nodes: Vec<Node>,
    by_name: FxHashMap<Arc<str>, NodeId>,
    /// For each output of each node.
    consumers: Vec<SmallVec<[NodeId; 2]>>,
    /// Where each node's outputs start in `consumers`.
    first_outputs: Vec<usize>,
    pub library: Library,
    /// Whether a function of one of its datasets can write a variable.
    pub has_writing_datasets: bool,
    /// The oldest producer version among the imported graphs.
    pub(crate) producer: Option<i32>,
}

impl Graph {
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The outputs of all nodes together.
    pub fn output_count(&self) -> usize {
        self.consumers.len()
    }

    pub fn node(&self, id: NodeId) -> Result<&Node> {
        self.nodes.get(id).ok_or_else(|| invalid!("the graph has no node number {id}"))
    }

    fn node_mut(&mut self, id: NodeId) -> Result<&mut Node> {
        self.node(id)?;
        Ok(&mut self.nodes[id])
    }

    pub fn fact(&self, edge: Edge) -> Result<&Fact> {
        let Node { name, op, outputs, .. } = self.node(edge.node)?;
        let (port, count) = (edge.port, outputs.len());
        outputs
            .get(port)
            .ok_or_else(|| invalid!("{op} '{name}' has {count} outputs, so no '{name}:{port}'"))
    }

    /// The nodes that take a tensor, once for each input.
    pub fn consumers(&self, edge: Edge) -> &[NodeId] {
        self.fact(edge).map_or(&[], |_| &self.consumers[self.first_outputs[edge.node] + edge.port])
    }

    fn consumers_mut(&mut self, edge: Edge) -> &mut SmallVec<[NodeId; 2]> {
        &mut self.consumers[self.first_outputs[edge.node] + edge.port]
    }

    pub fn find(&self, name: &str) -> Option<NodeId> {
        self.by_name.get(name).copied()
    }

    /// The tensor named `node:port`, or the first output of `node`.
    pub fn find_tensor(&self, name: &str) -> Result<Edge> {
        let (node, port) = split_tensor_name(name);
        let node = self.find(node).ok_or_else(|| status!(NotFound, "the graph has no '{name}'"))?;
        let edge = Edge::new(node, port.unwrap_or(0));
        self.fact(edge).map(|_| edge)
    }

    pub fn tensor_name(&self, edge: Edge) -> String {
        format!("{}:{}", self.nodes[edge.node].name, edge.port)
    }

    pub fn add(&mut self, mut node: Node, schema: &dyn OpSchema) -> Result<NodeId> {
        self.complete(&mut node, schema).map_err(|error| error.at_node(&node.name, &node.op))?;
        let id = self.nodes.len();
        self.first_outputs.push(self.consumers.len());
        self.consumers.resize(self.consumers.len() + node.outputs.len(), SmallVec::new());
        self.by_name.insert(node.name.clone(), id);
        node.inputs.iter().for_each(|&edge| self.consumers_mut(edge).push(id));
        self.nodes.push(node);
        Ok(id)
    }

    fn complete(&self, node: &mut Node, schema: &dyn OpSchema) -> Result<()> {
        ensure!(self.find(&node.name).is_none(), "another node has this name");
        node.control_inputs.iter().try_for_each(|&id| self.node(id).map(drop))?;
        let inputs = node.inputs.iter().map(|&edge| self.fact(edge)).collect::<Result<Vec<_>>>()?;
        let attrs = Arc::make_mut(&mut node.attrs);
        if self.library.contains(&node.op) {
            let dtypes = self.library.result_dtypes(&node.op, attrs)?;
            node.outputs = dtypes.into_iter().map(Fact::of_dtype).collect();
        } else if let Some(outputs) = schema.infer(&node.op, attrs, &inputs)? {
            node.outputs = outputs;
        }
        ensure!(
            self.output_count() + node.outputs.len()
                <= MAX_OUTPUTS + FREE_OUTPUTS * self.nodes.len(),
            "the graph's outputs are past the limit of {MAX_OUTPUTS}, and {FREE_OUTPUTS} a node"
        );
        Ok(())
    }

    pub(crate) fn reserve(&mut self, nodes: usize) {
        self.nodes.reserve(nodes);
        self.by_name.reserve(nodes);
        self.consumers.reserve(nodes);
        self.first_outputs.reserve(nodes);
    }

    /// Undoes a failed import.
    pub(crate) fn truncate(&mut self, len: usize) {
        for node in self.nodes.drain(len..) {
            self.by_name.remove(&node.name);
            self.consumers.truncate(self.consumers.len() - node.outputs.len());
        }
        self.first_outputs.truncate(len);
        self.consumers.iter_mut().for_each(|consumers| consumers.retain(|id| *id < len));
    }

    /// Reconnects an input, which is how a loop gets its back edge.
    pub fn set_input(&mut self, id: NodeId, index: usize, source: Edge) -> Result<()> {
        let node = self.node(id)?;
        let old = *node.inputs.get(index).ok_or_else(|| invalid!("no input number {index}"))?;
        let (old, new) = (self.fact(old)?.dtype, self.fact(source)?.dtype);
        if old != new && old != DType::Unknown && new != DType::Unknown {
            let error = invalid!("input {index} must be {old}, not {new}");
            return Err(error.at_node(&node.name, &node.op));
        }
        let replaced = std::mem::replace(&mut self.nodes[id].inputs[index], source);
        let consumers = self.consumers_mut(replaced);
        if let Some(position) = consumers.iter().rposition(|&consumer| consumer == id) {
            consumers.remove(position);
        }
        self.consumers_mut(source).push(id);
        Ok(())
    }

    pub fn set_control_inputs(&mut self, id: NodeId, sources: Vec<NodeId>) -> Result<()> {
        sources.iter().try_for_each(|&source| self.node(source).map(drop))?;
        self.node_mut(id)?.control_inputs = sources;
        Ok(())
    }

    pub fn set_device(&mut self, id: NodeId, device: String) -> Result<()> {
        self.node_mut(id)?.device = device;
        Ok(())
    }

    pub fn set_attr(&mut self, id: NodeId, name: &str, value: Attr) -> Result<()> {
        Arc::make_mut(&mut self.node_mut(id)?.attrs).set(name, value);
        Ok(())
    }

    /// Adds to what is known of a tensor's shape.
    pub fn refine_shape(&mut self, edge: Edge, shape: &PartialShape) -> Result<()> {
        let merged = self.fact(edge)?.shape.merge(shape)?;
        self.nodes[edge.node].outputs[edge.port].shape = merged;
        Ok(())
    }
}
