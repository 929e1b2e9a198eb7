//! A tensor held by Python.

use std::ffi::c_int;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyType;
use tinytf_tensor::{DType, Tensor};

use crate::arrays;
use crate::errors::OrRaise;

/// An immutable tensor: a constant's value, or the owner of a fetched array's memory.
#[pyclass(frozen, module = "tinytf._native")]
pub struct Value(pub Tensor);

#[pymethods]
impl Value {
    /// Copies anything that numpy can turn into an array of the dtype with this number.
    #[new]
    fn new(array: &Bound<'_, PyAny>, dtype: i32) -> PyResult<Self> {
        Ok(Self(arrays::to_tensor(array, DType::from_number(dtype).or_value_error()?)?))
    }

    #[getter]
    fn dtype(&self) -> i32 {
        self.0.dtype().number()
    }

    #[getter]
    fn shape(&self) -> Vec<usize> {
        self.0.shape().to_vec()
    }

    fn numpy<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(arrays::to_array(py, self.0.clone())?.into_any())
    }
}

unsafe extern "C" fn buffer_from_method(
    object: *mut ffi::PyObject,
    view: *mut ffi::Py_buffer,
    flags: c_int,
) -> c_int {
    // SAFETY: Python calls this slot attached, with a live object and a view to fill.
    unsafe {
        let py = Python::assume_attached();
        match Bound::from_borrowed_ptr(py, object).call_method1("__buffer__", (flags,)) {
            Ok(source) => ffi::PyObject_GetBuffer(source.as_ptr(), view, flags),
            Err(error) => {
                error.restore(py);
                -1
            }
        }
    }
}

/// Makes a class's `__buffer__` method count before Python 3.12, as it does since.
#[pyfunction]
fn export_buffers(cls: &Bound<'_, PyType>) {
    // SAFETY: a class that Python code defines has a table of buffer slots of its own.
    if let Some(slots) = unsafe { (*cls.as_type_ptr()).tp_as_buffer.as_mut() } {
        slots.bf_getbuffer.get_or_insert(buffer_from_method);
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(export_buffers, module)?)?;
    module.add_class::<Value>()
}
