//! A parsed SavedModel or frozen graph, for `tinytf.load` and `saved_model.loader.load`.

use std::ffi::OsString;
use std::path::PathBuf;

use prost::Message;
use pyo3::exceptions::{PyFileNotFoundError, PyIndexError, PyOSError, PyPermissionError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use tinytf_formats::model_file::{Content, ModelFile};
use tinytf_formats::proto::{MetaGraphDef, SavedModel};
use tinytf_formats::saved_model::Startup;
use tinytf_graph::{Graph, ImportOptions, rename_functions};
use tinytf_ops::Schema;
use tinytf_runtime::SharedGraph;
use tinytf_tensor::{Bytes, Code, Status};

use crate::errors::OrRaise;
use crate::graph::PyGraph;
use crate::interpreter::detached;

/// A bad model file is an `OSError`, as in TensorFlow's loader.
fn file_error(status: Status) -> PyErr {
    match status.code() {
        Code::NotFound => PyFileNotFoundError::new_err(status.to_string()),
        Code::PermissionDenied => PyPermissionError::new_err(status.to_string()),
        _ => PyOSError::new_err(status.to_string()),
    }
}

/// The prefix's tensor, the op and the prefix; the assets' tensors and paths; the init op.
type StartupRow = (Option<(String, String, OsString)>, Vec<(String, OsString)>, Option<String>);

/// The number is the size of a model that was converted in memory.
#[pyclass(name = "ModelFile", module = "tinytf._native")]
pub struct PyModelFile(pub ModelFile, Option<usize>);

impl PyModelFile {
    pub fn meta_graph_mut(&mut self, index: usize) -> PyResult<&mut MetaGraphDef> {
        let meta = match &mut self.0.content {
            Content::SavedModel(model) => model.meta_graphs.get_mut(index),
            Content::Frozen(_) => None,
        };
        meta.ok_or_else(|| PyIndexError::new_err(index))
    }

    pub fn startup_of(&mut self, index: usize, needs_weights: bool) -> PyResult<Startup> {
        let folder = self.0.folder().to_owned();
        let startup = Startup::of(self.meta_graph_mut(index)?, &folder, needs_weights);
        Ok(Startup { converted_size: self.1, ..startup.map_err(file_error)? })
    }
}

#[pymethods]
impl PyModelFile {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        detached(py, || ModelFile::read(&path)).map(|file| Self(file, None)).map_err(file_error)
    }

    /// A serialised `SavedModel` that was made of the file at `path`, and may read no file.
    #[staticmethod]
    fn from_saved_model(wire: PyBackedBytes, path: PathBuf) -> PyResult<Self> {
        let size = wire.len();
        let model = SavedModel::decode(Bytes::from_owner(wire));
        let model = model.map_err(|error| PyOSError::new_err(error.to_string()))?;
        Ok(Self(ModelFile { path, content: Content::SavedModel(model) }, Some(size)))
    }

    /// The tags of each meta graph, or `None` for a frozen graph.
    fn tag_sets(&self) -> Option<Vec<Vec<String>>> {
        let Content::SavedModel(model) = &self.0.content else { return None };
        let tags = |meta: &MetaGraphDef| meta.meta_info_def.as_ref().map(|info| info.tags.clone());
        Some(model.meta_graphs.iter().map(|meta| tags(meta).unwrap_or_default()).collect())
    }

    /// A serialised `MetaGraphDef`.
    fn meta_graph<'py>(&mut self, py: Python<'py>, index: usize) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &self.meta_graph_mut(index)?.encode_to_vec()))
    }

    /// Takes the graph out of a meta graph, with `suffix` after the name of each function.
    fn take_graph(&mut self, py: Python<'_>, index: usize, suffix: &str) -> PyResult<PyGraph> {
        let mut def = self.meta_graph_mut(index)?.graph_def.take().unwrap_or_default();
        let mut graph = Graph::default();
        rename_functions(&mut def, suffix);
        let imported = detached(py, || graph.import(def, &ImportOptions::default(), &Schema));
        let in_file = |error: Status| error.note(format_args!("in {}", self.0.path.display()));
        imported.map_err(in_file).or_value_error()?;
        Ok(PyGraph(SharedGraph::new(graph)))
    }

    fn startup(&mut self, index: usize) -> PyResult<StartupRow> {
        let Startup { restore, assets, init_op, .. } = self.startup_of(index, true)?;
        let restore = restore.map(|step| (step.prefix_tensor, step.op, step.prefix.into()));
        Ok((restore, assets.into_iter().map(|(name, path)| (name, path.into())).collect(), init_op))
    }
}

/// Raises if a file that starts with `head` is an LFS pointer, an archive or the like.
#[pyfunction]
fn refuse_foreign_file(path: PathBuf, head: &[u8]) -> PyResult<()> {
    tinytf_formats::foreign::refuse(&path, head).map_err(file_error)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(refuse_foreign_file, module)?)?;
    module.add_class::<PyModelFile>()
}
