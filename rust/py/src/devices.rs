//! Device names and the device registry.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tinytf_graph::{Attr, NodeId};
use tinytf_runtime::device::{Device, DeviceRegistry, needed_nodes};
use tinytf_tensor::{Bytes, DeviceName};

use crate::errors::OrRaise;
use crate::graph::{Endpoint, PyGraph, edge};

/// The job, replica, task, device type and index.
type Parts = (Option<String>, Option<i64>, Option<i64>, Option<String>, Option<i64>);

/// The name, type, memory limit and incarnation.
pub type Attributes = (String, String, u64, u64);

pub fn attributes(device: &Device) -> Attributes {
    let Device { name, memory_limit_bytes, incarnation } = device;
    (name.to_string(), device.device_type().to_owned(), *memory_limit_bytes, *incarnation)
}

#[pyfunction]
fn parse_device_name(text: &str) -> PyResult<Parts> {
    let DeviceName { job, replica, task, device_type, index } =
        DeviceName::parse(text).or_value_error()?;
    // A graph may leave the index out, but TensorFlow's `DeviceSpec` may not.
    match text.split('/').find(|part| part.starts_with("device:") && part.split(':').count() < 3) {
        Some(part) => Err(PyValueError::new_err(format!(
            "The device name '{text}' lacks an index: write '{part}:0' or '{part}:*'"
        ))),
        None => Ok((job, replica, task, device_type, index)),
    }
}

#[pyfunction]
fn format_device_name(parts: Parts) -> String {
    let (job, replica, task, device_type, index) = parts;
    DeviceName { job, replica, task, device_type, index }.to_string()
}

/// Records the `loc:@name` groups that a node is placed with.
#[pyfunction]
fn set_colocation(graph: &PyGraph, id: NodeId, groups: Vec<Vec<u8>>) -> PyResult<()> {
    let groups = groups.into_iter().map(|group| Attr::String(Bytes::from(group))).collect();
    graph.0.write().set_attr(id, "_class", Attr::List(groups)).or_value_error()
}

#[pyclass(frozen, name = "DeviceRegistry", module = "tinytf._native")]
pub struct PyDeviceRegistry(pub DeviceRegistry);

#[pymethods]
impl PyDeviceRegistry {
    #[new]
    fn new(cpu_count: usize) -> PyResult<Self> {
        DeviceRegistry::new(cpu_count).map(Self).or_raise()
    }

    fn devices(&self) -> Vec<Attributes> {
        self.0.devices().iter().map(attributes).collect()
    }

    fn find(&self, name: &str) -> PyResult<Attributes> {
        self.0.find(name).map(attributes).or_raise()
    }

    /// Checks that the nodes have devices. With `log`, returns a line for each.
    fn place(
        &self,
        graph: &PyGraph,
        ids: Vec<NodeId>,
        is_soft: bool,
        log: bool,
    ) -> PyResult<Vec<String>> {
        let mut lines = Vec::new();
        let graph = graph.0.read();
        let placed = ids.into_iter().try_for_each(|id| {
            let node = graph.node(id)?;
            let device = self.0.place_node(node, is_soft)?;
            lines.extend(log.then(|| format!("{}: ({}): {}", node.name, node.op, device.name)));
            Ok(())
        });
        drop(graph);
        placed.or_raise().map(|()| lines)
    }
}

#[pyfunction(name = "needed_nodes")]
fn py_needed_nodes(
    graph: &PyGraph,
    roots: Vec<NodeId>,
    feeds: Vec<Endpoint>,
) -> PyResult<Vec<NodeId>> {
    let feeds: Vec<_> = feeds.into_iter().map(edge).collect();
    let needed = needed_nodes(&graph.0.read(), &roots, &feeds);
    needed.or_raise()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(parse_device_name, module)?)?;
    module.add_function(wrap_pyfunction!(format_device_name, module)?)?;
    module.add_function(wrap_pyfunction!(set_colocation, module)?)?;
    module.add_function(wrap_pyfunction!(py_needed_nodes, module)?)?;
    module.add_class::<PyDeviceRegistry>()
}
