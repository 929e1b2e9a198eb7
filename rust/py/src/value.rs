//! A tensor held by Python.

use pyo3::prelude::*;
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

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Value>()
}
