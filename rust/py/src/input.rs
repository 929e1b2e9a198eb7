//! What input pipelines need of Rust: paths, record and CSV framing, and random words.

use std::ffi::OsString;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use tinytf_formats::{csv, files, records};

use crate::errors::OrRaise;

/// The file that an encoded path or `file://` URL names.
#[pyfunction]
fn local_path(name: &[u8]) -> PyResult<OsString> {
    files::local_path(name).map(Into::into).or_raise()
}

#[pyclass(module = "tinytf._native")]
struct CsvSyntax(csv::CsvSyntax);

#[pymethods]
impl CsvSyntax {
    #[new]
    fn new(delimiter: u8) -> Self {
        Self(csv::CsvSyntax::new(delimiter))
    }

    /// How many fields end on a line, and whether it ends within quotes.
    fn scan(&mut self, line: &[u8], is_open: bool) -> PyResult<(usize, bool)> {
        self.0.scan(line, is_open).map(|line| (line.fields, line.is_open)).or_value_error()
    }
}

#[pyfunction]
fn frame_record<'py>(py: Python<'py>, data: &[u8]) -> Bound<'py, PyBytes> {
    PyBytes::new(py, &records::frame(data))
}

/// The whole records from `start` on, and where they end. A corrupt one is an error once it is the
/// first.
#[pyfunction]
fn read_records<'py>(
    py: Python<'py>,
    bytes: &[u8],
    start: usize,
) -> PyResult<(Vec<Bound<'py, PyBytes>>, usize)> {
    let (mut found, mut rest) = (Vec::new(), bytes.get(start..).unwrap_or_default());
    loop {
        match records::split_first(rest) {
            Ok(Some((record, after))) => {
                found.push(PyBytes::new(py, record));
                rest = after;
            }
            Err(error) if found.is_empty() => return Err(error).or_raise(),
            _ => return Ok((found, bytes.len() - rest.len())),
        }
    }
}

/// Four words for each of `count` blocks of Philox, from block `first` on.
#[pyfunction]
fn random_words(seeds: (u64, u64), first: u64, count: u16) -> Vec<u32> {
    let generator = tinytf_ops::random::Philox { key: seeds.0, counter: u128::from(seeds.1) << 64 };
    (0..count).flat_map(|block| generator.skipped(first).skipped(block.into()).block()).collect()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<CsvSyntax>()?;
    module.add_function(wrap_pyfunction!(local_path, module)?)?;
    module.add_function(wrap_pyfunction!(frame_record, module)?)?;
    module.add_function(wrap_pyfunction!(read_records, module)?)?;
    module.add_function(wrap_pyfunction!(random_words, module)?)
}
