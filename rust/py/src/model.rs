//! The model behind `tinytf.load`.

use std::collections::BTreeMap;
use std::sync::Arc;

use prost::Message;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyString};
use tinytf_formats::model_file::Content;
use tinytf_formats::saved_model::Startup;
use tinytf_formats::tensor_proto;
use tinytf_graph::Graph;
use tinytf_ops::Host;
use tinytf_runtime::model::{Model, ModelOptions, OutlineNode, Port, Selection, Signature};
use tinytf_tensor::{Bytes, DType, PartialShape};

use crate::attrs::{Dims, dims_of};
use crate::errors::OrRaise;
use crate::function::{Keys, PyFunction};
use crate::graph::PyGraph;
use crate::host::{PythonHost, check_signals};
use crate::interpreter::detached;
use crate::model_file::PyModelFile;
use crate::value::Value;
use crate::workspace::{PyWorkspace, precision_for};

/// The threads, the memory limit, the precision, whether to read anywhere, whether to write, and
/// the host.
type OptionsRow = (usize, Option<usize>, String, bool, bool, Option<Py<PyAny>>);

fn options(row: OptionsRow) -> PyResult<ModelOptions> {
    let (threads, memory_limit, precision, read_anywhere, write, host) = row;
    let host = host.map(|host| Arc::new(PythonHost(host)) as Arc<dyn Host>);
    let precision = precision_for(&precision)?;
    Ok(ModelOptions { threads, memory_limit, precision, read_anywhere, write, host })
}

/// The key, the tensor's name, its dtype number, its shape as checked and as declared, and the
/// default value.
type PortRow = (String, String, i32, Dims, Dims, Option<Value>);

fn port_row(graph: &Graph, port: &Port) -> PyResult<PortRow> {
    let edge = graph.find_tensor(&port.tensor).ok();
    let fact = edge.and_then(|edge| graph.fact(edge).ok().cloned()).unwrap_or_default();
    let dtype = match fact.dtype {
        DType::Unknown => DType::from_number(port.declared_dtype).unwrap_or_default(),
        known => known,
    };
    let declared = port.declared_shape.as_ref().and_then(|s| tensor_proto::decode_shape(s).ok());
    let merged = declared.unwrap_or_else(PartialShape::unknown).merge(&fact.shape);
    let shown = dims_of(merged.as_ref().unwrap_or(&fact.shape));
    let default = port.default_value.as_ref().map(tensor_proto::decode).transpose().or_raise()?;
    let name = edge.map_or_else(|| port.tensor.clone(), |edge| graph.tensor_name(edge));
    Ok((port.key.clone(), name, dtype.number(), dims_of(&fact.shape), shown, default.map(Value)))
}

#[pyclass(frozen, name = "Model", module = "tinytf._native")]
pub struct PyModel(Model);

impl PyModel {
    fn signature(&self, name: &str) -> PyResult<&Signature> {
        self.0.signatures.get(name).ok_or_else(|| PyKeyError::new_err(name.to_owned()))
    }
}

#[pymethods]
impl PyModel {
    /// Takes the graph out of `file`. `index` picks a SavedModel's meta graph.
    #[new]
    fn new(
        py: Python<'_>,
        file: &mut PyModelFile,
        index: usize,
        inputs: Option<Vec<String>>,
        outputs: Option<Vec<String>>,
        settings: OptionsRow,
        start: bool,
    ) -> PyResult<Self> {
        let (path, selection) = (file.0.path.clone(), Selection { inputs, outputs });
        let options = options(settings)?;
        let in_file =
            |error: tinytf_tensor::Status| error.note(format_args!("in {}", path.display()));
        let (model, startup) = if let Content::Frozen(def) = &mut file.0.content {
            let (startup, def) = (Startup::of_frozen(def), std::mem::take(&mut **def));
            (detached(py, || Model::frozen(def, &path, &startup, &selection, options)), startup)
        } else {
            let (startup, meta) =
                (file.startup_of(index, start)?, std::mem::take(file.meta_graph_mut(index)?));
            (detached(py, || Model::saved(meta, &path, &startup, &selection, options)), startup)
        };
        let model = model.map_err(in_file).or_value_error()?;
        if start {
            detached(py, || model.start(&startup, &check_signals)).or_raise()?;
        }
        Ok(Self(model))
    }

    #[staticmethod]
    fn from_snapshot(py: Python<'_>, wire: PyBackedBytes, settings: OptionsRow) -> PyResult<Self> {
        let (wire, options) = (Bytes::from_owner(wire), options(settings)?);
        Ok(Self(detached(py, || Model::from_snapshot(wire, options)).or_raise()?))
    }

    fn snapshot<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &detached(py, || self.0.snapshot()).or_raise()?))
    }

    fn graph(&self) -> PyGraph {
        PyGraph(self.0.graph().clone())
    }

    /// Functions that are planned against it run in the model's sandbox.
    fn workspace(&self) -> PyWorkspace {
        PyWorkspace(self.0.workspace().clone())
    }

    /// For a TensorFlow 2 model: its `MetaGraphDef` without the graph, and its assets' paths.
    fn objects(&self) -> Option<(Vec<u8>, Vec<Vec<u8>>)> {
        let objects = self.0.objects.as_ref()?;
        let paths = objects.asset_paths.iter().map(|path| path.to_vec());
        Some((objects.meta.encode_to_vec(), paths.collect()))
    }

    fn signature_names(&self) -> Vec<String> {
        self.0.signatures.keys().cloned().collect()
    }

    /// A signature's inputs and outputs.
    fn ports(&self, name: &str) -> PyResult<(Vec<PortRow>, Vec<PortRow>)> {
        let (signature, graph) = (self.signature(name)?, self.0.graph().read());
        let rows = |ports: &[Port]| -> PyResult<_> {
            ports.iter().map(|port| port_row(&graph, port)).collect()
        };
        Ok((rows(&signature.inputs)?, rows(&signature.outputs)?))
    }

    /// The placeholders that a call still needs when the inputs at these positions are given.
    fn unfed(&self, name: &str, given: Vec<usize>) -> PyResult<Vec<String>> {
        let request = self.signature(name)?.request(&self.0.graph().read(), &given);
        Ok(self.0.unfed(&request.or_value_error()?))
    }

    /// The function that takes the inputs at these positions.
    fn function(
        &self,
        py: Python<'_>,
        name: &str,
        given: Vec<usize>,
        converters: Vec<Py<PyAny>>,
    ) -> PyResult<PyFunction> {
        let (signature, graph) = (self.signature(name)?, self.0.graph().read());
        let request = signature.request(&graph, &given).or_value_error()?;
        let key = |port: &Port| PyString::intern(py, &port.key).unbind();
        let inputs = given.iter().map(|&position| key(&signature.inputs[position])).collect();
        let outputs = signature.outputs.iter();
        let outputs =
            outputs.map(|port| (key(port), port.op_without_outputs(&graph).is_none())).collect();
        drop(graph);
        let function = detached(py, || self.0.function(&request)).or_raise()?;
        Ok(PyFunction { function, converters, timeout: None, keys: Keys { inputs, outputs } })
    }

    fn changes_state(&self) -> bool {
        self.0.inventory().changes_state()
    }

    /// The count of each op, the parameters, and the unsupported ops.
    fn inventory(&self) -> (BTreeMap<String, usize>, usize, Vec<String>) {
        let inventory = self.0.inventory();
        (inventory.op_counts, inventory.parameters, self.0.unsupported_ops())
    }

    fn outline(&self, name: &str) -> PyResult<Vec<OutlineNode>> {
        self.0.outline(self.signature(name)?).or_value_error()
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyModel>()
}
