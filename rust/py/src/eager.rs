//! Eager operations.

use std::sync::{Arc, OnceLock};

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use tinytf_runtime::eager::{self, EagerContext};
use tinytf_tensor::Tensor;

use crate::attrs::{attr_from, attrs_from};
use crate::devices;
use crate::errors::OrRaise;
use crate::host::PythonHost;
use crate::interpreter::detached;
use crate::value::Value;

/// Python's half of eager execution.
const SUPPORT: &str = "tinytf._core.eager_support";

pub fn context(py: Python<'_>) -> PyResult<&'static EagerContext> {
    static CONTEXT: OnceLock<EagerContext> = OnceLock::new();
    if let Some(context) = CONTEXT.get() {
        return Ok(context);
    }
    let host = PythonHost(py.import(SUPPORT)?.getattr("call_python")?.unbind());
    Ok(CONTEXT.get_or_init(|| EagerContext::new(Some(Arc::new(host)))))
}

fn execute(
    py: Python<'_>,
    operation: eager::EagerOperation,
    threads: usize,
) -> PyResult<Vec<Value>> {
    let context = context(py)?;
    let results = detached(py, || operation.execute(context, threads)).or_raise()?;
    Ok(results.into_iter().map(Value).collect())
}

/// The tensor of a handle, which no longer has it if it is `consumed`.
fn tensor_of(handle: &Bound<'_, PyAny>, consumed: bool) -> PyResult<Tensor> {
    let value = handle.py().import(SUPPORT)?.call_method1("value_of", (handle, consumed))?;
    Ok(value.cast::<Value>()?.get().0.clone())
}

/// One op, with its device, inputs and attributes.
#[pyclass(module = "tinytf.eager")]
pub struct EagerOperation(eager::EagerOperation);

#[pymethods]
impl EagerOperation {
    #[new]
    fn new(op_name: &str) -> PyResult<Self> {
        eager::EagerOperation::new(op_name).map(Self).or_raise()
    }

    /// The op's type.
    #[getter]
    fn name(&self) -> &'static str {
        self.0.op.name
    }

    /// The device's attributes, or None.
    #[getter]
    fn device<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let describe = |device| {
            py.import(SUPPORT)?.call_method1("DeviceAttributes", devices::attributes(device))
        };
        self.0.device.as_ref().map(describe).transpose()
    }

    /// How many inputs have been given since the last `execute`.
    #[getter]
    fn num_inputs(&self) -> usize {
        self.0.inputs.len()
    }

    /// Choose a device by its full, partial or legacy name. `""` or None clears it.
    fn set_device(&mut self, py: Python<'_>, name: Option<&str>) -> PyResult<()> {
        self.0.set_device(&context(py)?.devices, name.unwrap_or_default()).or_raise()
    }

    /// Add an input that stays usable.
    fn add_input(&mut self, handle: &Bound<'_, PyAny>) -> PyResult<()> {
        tensor_of(handle, false).map(|tensor| self.0.inputs.push(tensor))
    }

    /// Add an input whose buffer may be reused. The handle cannot be used again.
    fn consume_input(&mut self, handle: &Bound<'_, PyAny>) -> PyResult<()> {
        tensor_of(handle, true).map(|tensor| self.0.inputs.push(tensor))
    }

    /// Set an attribute, as `raw_ops` takes it.
    fn set_attr(&mut self, name: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let (op, specs) = (self.0.op.name, &self.0.op.signature().attrs);
        let spec = specs.iter().find(|spec| spec.name == name || spec.keyword == name).ok_or_else(
            || {
                let names: Vec<_> = specs.iter().map(|spec| spec.name).collect();
                PyTypeError::new_err(format!(
                    "{op} has no attribute '{name}', only: {}",
                    names.join(", ")
                ))
            },
        )?;
        let value =
            value.py().import(SUPPORT)?.call_method1("native_attr", (op, spec.name, value))?;
        self.0.attrs.set(spec.name, attr_from(spec, &value)?);
        Ok(())
    }

    /// Run the op and return its outputs. The inputs are used up; the rest stays for another run.
    fn execute<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (inputs, support) = (std::mem::take(&mut self.0.inputs), py.import(SUPPORT)?);
        let threads = support.call_method0("threads")?.extract()?;
        let results = execute(py, eager::EagerOperation { inputs, ..self.0.clone() }, threads)?;
        support.call_method1("handles", (results,))
    }

    /// The op's name, device, inputs and attributes, one to a line.
    fn debug_string(&self) -> String {
        self.0.debug_string()
    }
}

/// One operation in one call, for the ordinary API. Each input has its `Value` in `_value`.
#[pyfunction]
fn execute_op(
    op: &str,
    device: &str,
    inputs: &Bound<'_, PyList>,
    attrs: &Bound<'_, PyDict>,
    threads: i64,
) -> PyResult<Vec<Value>> {
    let py = attrs.py();
    let mut operation = eager::EagerOperation::new(op).or_raise()?;
    operation.set_device(&context(py)?.devices, device).or_raise()?;
    operation.attrs = attrs_from(Some(operation.op.signature()), attrs)?;
    for input in inputs {
        operation
            .inputs
            .push(input.getattr(pyo3::intern!(py, "_value"))?.cast::<Value>()?.get().0.clone());
    }
    execute(py, operation, threads.max(0) as usize)
}

/// Restarts the sequences of seeded random ops.
#[pyfunction]
fn forget_eager_functions(py: Python<'_>) -> PyResult<()> {
    context(py).map(EagerContext::forget_functions)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(execute_op, module)?)?;
    module.add_function(wrap_pyfunction!(forget_eager_functions, module)?)?;
    module.add_class::<EagerOperation>()
}
