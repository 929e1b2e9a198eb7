//! Reading and writing checkpoints without a graph.

use std::path::PathBuf;

use pyo3::prelude::*;
use tinytf_formats::checkpoint::{Reader, UNGUARDED, Writer};
use tinytf_tensor::Result;

use crate::arrays::to_result;
use crate::errors::OrRaise;
use crate::interpreter::detached;
use crate::value::Value;

#[pyclass(frozen, module = "tinytf._native")]
pub struct CheckpointReader(Reader<'static>);

#[pymethods]
impl CheckpointReader {
    #[new]
    fn new(py: Python<'_>, prefix: PathBuf) -> PyResult<Self> {
        detached(py, || Reader::open(&prefix, UNGUARDED)).map(Self).or_raise()
    }

    /// Each tensor's name, dtype number and shape.
    fn tensors(&self) -> PyResult<Vec<(String, i32, Vec<usize>)>> {
        let rows = self.0.tensors().map(|row| {
            row.map(|(name, dtype, shape)| {
                (String::from_utf8_lossy(name).into(), dtype, shape.to_vec())
            })
        });
        rows.collect::<Result<_>>().or_raise()
    }

    fn read<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        to_result(py, detached(py, || self.0.read(name.as_bytes(), None)).or_raise()?)
    }
}

#[pyfunction]
fn write_checkpoint(
    py: Python<'_>,
    prefix: PathBuf,
    names: Vec<String>,
    values: Vec<Py<Value>>,
) -> PyResult<()> {
    let write = || {
        let mut writer = Writer::create(&prefix)?;
        for (name, value) in names.iter().zip(&values) {
            writer.add(name.as_bytes(), &value.get().0, None)?;
        }
        writer.finish()
    };
    detached(py, write).or_raise()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(write_checkpoint, module)?)?;
    module.add_class::<CheckpointReader>()
}
