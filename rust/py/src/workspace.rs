//! Making functions of graphs that belong to no session.

use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tinytf_compute::{Isa, Precision};
use tinytf_runtime::{Function, Request, Settings, Workspace};

use crate::eager::context;
use crate::errors::OrRaise;
use crate::function::{Keys, PyFunction};
use crate::graph::{Endpoint, PyGraph, edge, edges};
use crate::host::PythonHost;
use crate::interpreter::detached;
use crate::value::Value;

/// The functions of one workspace share their packed weights, resources and limits.
#[pyclass(frozen, name = "Workspace", module = "tinytf._native")]
pub struct PyWorkspace(pub Arc<Workspace>);

#[pymethods]
impl PyWorkspace {
    #[new]
    fn new(host: Bound<'_, PyAny>, precision: &str) -> PyResult<Self> {
        let (context, passes) = (context(host.py())?, Settings::from_environment());
        let host = Arc::new(PythonHost(host.unbind()));
        Ok(Self(context.workspace(Some(host), passes.or_value_error()?, precision_for(precision)?)))
    }

    fn function(
        &self,
        graph: &Bound<'_, PyGraph>,
        parameters: Vec<Endpoint>,
        converters: Vec<Py<PyAny>>,
        results: Vec<Endpoint>,
        effects: Vec<usize>,
        captures: Vec<(Endpoint, Bound<'_, Value>)>,
    ) -> PyResult<PyFunction> {
        let request =
            Request { feeds: edges(parameters), fetches: edges(results), targets: effects };
        let captures =
            captures.into_iter().map(|(tensor, value)| (edge(tensor), value.get().0.clone()));
        let (body, captures) = (graph.get().0.clone(), captures.collect());
        let function = detached(graph.py(), || Function::new(&self.0, body, request, captures));
        let (function, keys) = (function.or_raise()?, Keys::default());
        Ok(PyFunction { function, converters, timeout: None, keys })
    }
}

/// The precision that this machine computes in when the named one is asked for.
pub fn precision_for(name: &str) -> PyResult<Precision> {
    let wanted = Precision::ALL.into_iter().find(|precision| precision.name() == name);
    wanted.map(|wanted| Isa::current().precision_for(wanted)).ok_or_else(|| {
        let names = Precision::ALL.map(Precision::name).join(", ");
        PyValueError::new_err(format!("precision must be one of {names}, not '{name}'"))
    })
}

#[pyfunction]
fn used_precision(wanted: &str) -> PyResult<&'static str> {
    precision_for(wanted).map(Precision::name)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(used_precision, module)?)?;
    module.add_class::<PyWorkspace>()
}
