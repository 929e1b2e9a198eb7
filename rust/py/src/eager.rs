//! `TensorHandle` and `EagerOperation`.

use std::sync::{Arc, OnceLock};

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tinytf_compute::Pool;
use tinytf_runtime::eager::{self, EagerContext};
use tinytf_tensor::Tensor;

use crate::attrs::{attr_from, attrs_from};
use crate::errors::OrRaise;
use crate::interpreter::detached;
use crate::session::PythonHost;
use crate::value::Value;
use crate::{arrays, devices};

/// Python's half of eager execution.
const SUPPORT: &str = "tinytf.eager._support";

fn context(py: Python<'_>) -> PyResult<&'static EagerContext> {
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
) -> PyResult<Vec<Tensor>> {
    let context = context(py)?;
    detached(py, || operation.execute(context, Pool::new(threads))).or_raise()
}

/// A counted handle to a tensor, made from anything that `tf.constant` takes.
#[pyclass(module = "tinytf.eager")]
pub struct TensorHandle(Option<Tensor>);

impl TensorHandle {
    fn tensor(&self) -> PyResult<&Tensor> {
        self.0.as_ref().ok_or_else(|| {
            PyValueError::new_err(
                "This TensorHandle was consumed by an operation: use add_input to share it",
            )
        })
    }
}

#[pymethods]
impl TensorHandle {
    #[new]
    #[pyo3(signature = (value, dtype = None))]
    fn new(value: &Bound<'_, PyAny>, dtype: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        let packed = value.py().import(SUPPORT)?.call_method1("pack", (value, dtype))?;
        Ok(Self(Some(packed.cast::<Value>()?.get().0.clone())))
    }

    /// A copy of the value.
    fn numpy<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        arrays::to_result(py, self.tensor()?.clone())
    }

    /// The `DType`.
    #[getter]
    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.import("tinytf.dtypes")?.call_method1("as_dtype", (self.tensor()?.dtype().name(),))
    }

    /// The `TensorShape`.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.import("tinytf.tensor_shape")?
            .call_method1("TensorShape", (self.tensor()?.shape().to_vec(),))
    }

    /// The full name of the device that holds the value.
    #[getter]
    fn device(&self, py: Python<'_>) -> PyResult<String> {
        self.tensor()?;
        Ok(context(py)?.devices.devices()[0].name.to_string())
    }

    fn __repr__(&self) -> String {
        self.0.as_ref().map_or("<TensorHandle, consumed>".to_owned(), |tensor| {
            format!("<TensorHandle {tensor:?}>")
        })
    }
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
            py.import(SUPPORT)?.call_method1("_DeviceAttributes", devices::attributes(device))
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
    fn add_input(&mut self, handle: &TensorHandle) -> PyResult<()> {
        self.0.inputs.push(handle.tensor()?.clone());
        Ok(())
    }

    /// Add an input whose buffer may be reused. The handle cannot be used again.
    fn consume_input(&mut self, handle: &mut TensorHandle) -> PyResult<()> {
        handle.tensor()?;
        self.0.inputs.extend(handle.0.take());
        Ok(())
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
    fn execute(&mut self, py: Python<'_>) -> PyResult<Vec<TensorHandle>> {
        let inputs = std::mem::take(&mut self.0.inputs);
        let threads = py.import(SUPPORT)?.call_method0("threads")?.extract()?;
        let results = execute(py, eager::EagerOperation { inputs, ..self.0.clone() }, threads)?;
        Ok(results.into_iter().map(|tensor| TensorHandle(Some(tensor))).collect())
    }

    /// The op's name, device, inputs and attributes, one to a line.
    fn debug_string(&self) -> String {
        self.0.debug_string()
    }
}

/// One operation in one call, for the ordinary API.
#[pyfunction]
fn execute_op(
    op: &str,
    device: &str,
    inputs: Vec<Bound<'_, Value>>,
    attrs: &Bound<'_, PyDict>,
    threads: usize,
) -> PyResult<Vec<Value>> {
    let py = attrs.py();
    let mut operation = eager::EagerOperation::new(op).or_raise()?;
    operation.set_device(&context(py)?.devices, device).or_raise()?;
    operation.attrs = attrs_from(Some(operation.op.signature()), attrs)?;
    operation.inputs = inputs.iter().map(|input| input.get().0.clone()).collect();
    Ok(execute(py, operation, threads)?.into_iter().map(Value).collect())
}

/// Restarts the sequences of seeded random ops.
#[pyfunction]
fn forget_eager_kernels(py: Python<'_>) -> PyResult<()> {
    context(py).map(EagerContext::forget_kernels)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(execute_op, module)?)?;
    module.add_function(wrap_pyfunction!(forget_eager_kernels, module)?)?;
    module.add_class::<TensorHandle>()?;
    module.add_class::<EagerOperation>()
}
