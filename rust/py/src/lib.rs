//! The `tinytf._native` extension module: the only crate that knows Python.

mod arrays;
mod attrs;
mod checkpoint;
mod devices;
mod eager;
mod eager_call;
mod errors;
mod fetch_cache;
mod function;
mod graph;
mod host;
mod input;
mod interpreter;
mod model;
mod model_file;
mod nest;
mod op_table;
mod packing;
mod session;
mod thread_exit;
mod value;
mod workspace;

use pyo3::exceptions::PyImportError;
use pyo3::prelude::*;
use tinytf_compute::Isa;

/// The schema as a serialised `FileDescriptorSet`.
#[pyfunction]
fn schema_descriptors() -> &'static [u8] {
    tinytf_formats::DESCRIPTORS
}

/// The instruction set in use, and all that this machine has.
#[pyfunction]
fn instruction_sets() -> (&'static str, Vec<&'static str>) {
    (Isa::current().name(), Isa::available().into_iter().map(Isa::name).collect())
}

#[pymodule(gil_used = true)]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    Isa::from_environment().map_err(PyImportError::new_err)?;
    #[cfg(unix)]
    interpreter::prepare_for_forks();
    errors::adopt_panics(module.py())?;
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(schema_descriptors, module)?)?;
    module.add_function(wrap_pyfunction!(instruction_sets, module)?)?;
    devices::register(module)?;
    checkpoint::register(module)?;
    eager::register(module)?;
    eager_call::register(module)?;
    input::register(module)?;
    function::register(module)?;
    host::register(module)?;
    graph::register(module)?;
    nest::register(module)?;
    model::register(module)?;
    model_file::register(module)?;
    op_table::register(module)?;
    packing::register(module)?;
    session::register(module)?;
    value::register(module)?;
    workspace::register(module)?;
    Ok(())
}
