//! The graph behind Python's `Graph`. Nodes are numbers, and tensors are (node, port) pairs.

use std::sync::Arc;

use prost::Message;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use tinytf_formats::proto::GraphDef;
use tinytf_graph::{Attrs, Body, Edge, Fact, FunctionRef, ImportOptions, Node, NodeId};
use tinytf_ops::{Effect, Schema};
use tinytf_runtime::SharedGraph;
use tinytf_tensor::{Bytes, DType, invalid};

use crate::attrs::{Dims, attr_from_message, attr_to, attrs_from, dims_of, shape_from};
use crate::errors::OrRaise;
use crate::interpreter::detached;
use crate::value::Value;

pub type Endpoint = (NodeId, usize);
type BodyRow = (PyGraph, Vec<NodeId>, Vec<Endpoint>, Vec<NodeId>);

pub fn edge((node, port): Endpoint) -> Edge {
    Edge::new(node, port)
}

pub fn edges(endpoints: Vec<Endpoint>) -> Vec<Edge> {
    endpoints.into_iter().map(edge).collect()
}

/// The dtypes' numbers, those of references included.
fn dtype_numbers(facts: &[Fact]) -> Vec<i32> {
    facts
        .iter()
        .map(|fact| fact.dtype.number() + DType::REF_OFFSET * i32::from(fact.is_ref))
        .collect()
}

/// Methods release the lock before they make Python objects, which can run arbitrary code.
#[pyclass(frozen, name = "Graph", module = "tinytf._native")]
#[derive(Default)]
pub struct PyGraph(pub SharedGraph);

impl PyGraph {
    fn with_node<T>(&self, id: NodeId, read: impl FnOnce(&Node) -> T) -> PyResult<T> {
        self.0.read().node(id).map(read).or_value_error()
    }

    fn with_fact<T>(&self, tensor: Endpoint, read: impl FnOnce(&Fact) -> T) -> PyResult<T> {
        self.0.read().fact(edge(tensor)).map(read).or_value_error()
    }
}

#[pymethods]
impl PyGraph {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn __len__(&self) -> usize {
        self.0.read().nodes().len()
    }

    /// Returns the node's number and its outputs' dtypes.
    fn add(
        &self,
        name: &str,
        op: &str,
        inputs: Vec<Endpoint>,
        control_inputs: Vec<NodeId>,
        device: String,
        attrs: &Bound<'_, PyDict>,
    ) -> PyResult<(NodeId, Vec<i32>)> {
        let signature = tinytf_ops::lookup(op).map(|entry| entry.signature());
        let attrs = Arc::new(attrs_from(signature, attrs)?);
        let (name, op, inputs) = (name.into(), op.into(), inputs.into_iter().map(edge).collect());
        let node = Node { name, op, inputs, control_inputs, device, attrs, ..Node::default() };
        let mut graph = self.0.write();
        let id = graph.add(node, &Schema).or_value_error()?;
        Ok((id, dtype_numbers(&graph.nodes()[id].outputs)))
    }

    /// Returns the new nodes' numbers, in the `GraphDef`'s order.
    fn import_graph_def(
        &self,
        py: Python<'_>,
        wire: pyo3::pybacked::PyBackedBytes,
        prefix: String,
        input_map: Vec<(String, Endpoint)>,
    ) -> PyResult<Vec<NodeId>> {
        let input_map = input_map.into_iter().map(|(name, tensor)| (name, edge(tensor))).collect();
        let def = GraphDef::decode(Bytes::from_owner(wire))
            .map_err(|error| PyValueError::new_err(format!("not a GraphDef: {error}")))?;
        let options = ImportOptions { prefix, input_map };
        detached(py, || self.0.write().import(def, &options, &Schema).or_value_error())
    }

    fn graph_def<'py>(&self, py: Python<'py>, add_shapes: bool) -> PyResult<Bound<'py, PyBytes>> {
        let def = self.0.read().export(add_shapes);
        Ok(PyBytes::new(py, &def.or_raise()?.encode_to_vec()))
    }

    fn node_def<'py>(&self, py: Python<'py>, id: NodeId) -> PyResult<Bound<'py, PyBytes>> {
        let def = self.0.read().export_node(id, false);
        Ok(PyBytes::new(py, &def.or_raise()?.encode_to_vec()))
    }

    /// Adds a node like number `id` of `source`, and returns its number.
    fn add_copy(
        &self,
        source: &Self,
        id: NodeId,
        name: &str,
        prefix: &str,
        inputs: Vec<Endpoint>,
        control_inputs: Vec<NodeId>,
    ) -> PyResult<NodeId> {
        let (original, wiring) =
            (source.with_node(id, Node::clone)?, (edges(inputs), control_inputs));
        self.0.write().add_copy(&original, name, prefix, wiring, &Schema).or_value_error()
    }

    /// Shares the library of `source`.
    fn include_functions(&self, source: &Self) -> PyResult<()> {
        let library = source.0.read().library.clone();
        self.0.write().library.include(&library).or_value_error()
    }

    fn has_function(&self, name: &str) -> bool {
        self.0.read().library.contains(name)
    }

    /// The dtypes of the arguments and results of a function of the library, if there is one.
    fn function_dtypes(&self, name: &str) -> Option<(Vec<i32>, Vec<i32>)> {
        let (library, attrs) = (&self.0.read().library, &Attrs::default());
        let numbers = |dtypes: Vec<DType>| dtypes.into_iter().map(DType::number).collect();
        let arguments = library.argument_dtypes(name, attrs).ok()?;
        Some((numbers(arguments), numbers(library.result_dtypes(name, attrs).ok()?)))
    }

    /// The body of a function that a node calls, with its arguments, results and effects. Without
    /// `attr`, the node's op is the function.
    fn function_body(&self, id: NodeId, attr: Option<&str>, index: usize) -> PyResult<BodyRow> {
        let instantiate = || {
            let graph = self.0.read();
            let Node { op, attrs, .. } = graph.node(id)?;
            let own = FunctionRef { name: op.to_string(), attrs: Attrs::clone(attrs) };
            let called = match attr {
                Some(attr) => {
                    attrs.function(attr).map(|one| vec![one]).or_else(|_| attrs.functions(attr))?
                }
                None => vec![&own],
            };
            let called = called.get(index).ok_or_else(|| invalid!("no function {index}"))?;
            graph.library.instantiate(called, &Schema)
        };
        let Body { graph, arguments, results, control_results } = instantiate().or_value_error()?;
        let results = results.iter().map(|edge| (edge.node, edge.port)).collect();
        Ok((Self(SharedGraph::new(graph)), arguments, results, control_results))
    }

    /// Records that the nodes from `first` on are a dataset's function, which runs unseen by plans.
    fn note_dataset_function(&self, first: NodeId) {
        let mut graph = self.0.write();
        let effects =
            graph.nodes().iter().skip(first).filter_map(|node| tinytf_ops::lookup(&node.op));
        let writes = effects.map(|op| op.effect()).any(|effect| effect == Effect::Mutates);
        graph.has_writing_datasets |= writes;
    }

    fn find(&self, name: &str) -> Option<NodeId> {
        self.0.read().find(name)
    }

    fn names(&self, ids: Vec<NodeId>) -> PyResult<Vec<String>> {
        ids.into_iter().map(|id| self.with_node(id, |node| node.name.to_string())).collect()
    }

    /// A node's name, op and outputs' dtypes.
    fn describe(&self, id: NodeId) -> PyResult<(String, String, Vec<i32>)> {
        self.with_node(id, |node| {
            (node.name.to_string(), node.op.to_string(), dtype_numbers(&node.outputs))
        })
    }

    fn inputs(&self, id: NodeId) -> PyResult<Vec<Endpoint>> {
        self.with_node(id, |node| node.inputs.iter().map(|edge| (edge.node, edge.port)).collect())
    }

    fn control_inputs(&self, id: NodeId) -> PyResult<Vec<NodeId>> {
        self.with_node(id, |node| node.control_inputs.clone())
    }

    /// The nodes that take this tensor, once for each input.
    fn consumers(&self, tensor: Endpoint) -> Vec<NodeId> {
        self.0.read().consumers(edge(tensor)).to_vec()
    }

    fn device(&self, id: NodeId) -> PyResult<String> {
        self.with_node(id, |node| node.device.clone())
    }

    fn attr<'py>(
        &self,
        py: Python<'py>,
        id: NodeId,
        name: &str,
    ) -> PyResult<Option<(&'static str, Bound<'py, PyAny>)>> {
        let attr = self.with_node(id, |node| node.attrs.get(name).cloned())?;
        attr.map(|attr| attr_to(py, &attr)).transpose()
    }

    fn shape(&self, tensor: Endpoint) -> PyResult<Dims> {
        self.with_fact(tensor, |fact| dims_of(&fact.shape))
    }

    /// The shape of what a variable's handle, or a tensor list or array, holds.
    fn content_shape(&self, tensor: Endpoint) -> PyResult<Dims> {
        self.with_fact(tensor, |fact| dims_of(&fact.content.as_ref()?.shape))
    }

    /// The value, if inference found one.
    fn value(&self, tensor: Endpoint) -> PyResult<Option<Value>> {
        self.with_fact(tensor, |fact| fact.value.clone().map(Value))
    }

    /// The elements of a short integer tensor, as far as inference found them.
    fn partial_ints(&self, tensor: Endpoint) -> PyResult<Option<Vec<Option<i64>>>> {
        self.with_fact(tensor, Fact::ints)
    }

    fn refine_shape(&self, tensor: Endpoint, dims: Dims) -> PyResult<()> {
        self.0.write().refine_shape(edge(tensor), &shape_from(dims)).or_value_error()
    }

    fn set_input(&self, id: NodeId, index: usize, tensor: Endpoint) -> PyResult<()> {
        self.0.write().set_input(id, index, edge(tensor)).or_value_error()
    }

    fn set_control_inputs(&self, id: NodeId, sources: Vec<NodeId>) -> PyResult<()> {
        self.0.write().set_control_inputs(id, sources).or_value_error()
    }

    fn set_device(&self, id: NodeId, device: String) -> PyResult<()> {
        self.0.write().set_device(id, device).or_value_error()
    }

    fn set_attr(&self, id: NodeId, name: &str, message: &Bound<'_, PyAny>) -> PyResult<()> {
        let attr = attr_from_message(message)?;
        self.0.write().set_attr(id, name, attr).or_value_error()
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyGraph>()
}
