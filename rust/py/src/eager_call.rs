//! The commonest eager calls, from keywords to result without Python's conversions.
//!
//! Anything unusual or wrong is declined, so that Python's rules and errors stay the only ones.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PyString, PyTuple, PyType};
use smallvec::SmallVec;
use tinytf_graph::Attr;
use tinytf_ops::{AttrKind, AttrSpec, Typing};
use tinytf_runtime::eager::EagerOperation;
use tinytf_tensor::{DType, Tensor};

use crate::attrs::attr_from;
use crate::eager::context;
use crate::errors::OrRaise;
use crate::interpreter::detached;
use crate::value::Value;

/// For an op with one output, and neither lists nor references among its inputs.
#[pyclass(frozen, module = "tinytf._native")]
pub struct EagerCall {
    blank: EagerOperation,
    keywords: Vec<Py<PyString>>,
    tensor_class: Py<PyType>,
}

fn exact_int(value: &Bound<'_, PyAny>) -> Option<i64> {
    value.cast_exact::<PyInt>().ok()?.extract().ok()
}

/// A Python number, or a flat list or tuple of integers, that `dtype` holds.
fn plain_tensor(value: &Bound<'_, PyAny>, dtype: DType) -> Option<Tensor> {
    if let Ok(float) = value.cast_exact::<PyFloat>() {
        let single = Some(float.value() as f32).filter(|single| single.is_finite())?;
        return (dtype == DType::F32).then(|| Tensor::scalar(single));
    }
    let is_index = matches!(dtype, DType::I32 | DType::I64);
    if let Some(int) = exact_int(value) {
        let single = i16::try_from(int).ok().filter(|_| dtype == DType::F32);
        let index = || is_index.then(|| Tensor::from_ints(dtype, &[], &[int]).ok())?;
        return single.map(|small| Tensor::scalar(f32::from(small))).or_else(index);
    }
    let is_list = value.is_exact_instance_of::<PyList>() || value.is_exact_instance_of::<PyTuple>();
    let items = (is_index && is_list).then(|| value.try_iter().ok())??;
    let ints: SmallVec<[_; 8]> = items.map(|item| exact_int(&item.ok()?)).collect::<Option<_>>()?;
    Tensor::from_ints(dtype, &[ints.len()], &ints).ok().filter(|_| !ints.is_empty())
}

fn plain_attr(spec: &AttrSpec, value: &Bound<'_, PyAny>) -> Option<Attr> {
    let py = value.py();
    match spec.kind {
        AttrKind::Int | AttrKind::Float | AttrKind::Bool | AttrKind::String => {
            // An iterator would be used up, if the call were then declined.
            let is_safe = !spec.is_list || value.is_exact_instance_of::<PyList>();
            is_safe.then(|| attr_from(spec, value).ok())?
        }
        AttrKind::Type if !spec.is_list => {
            let dtype = value.getattr(intern!(py, "base_dtype")).ok()?;
            attr_from(spec, &dtype.getattr(intern!(py, "as_datatype_enum")).ok()?).ok()
        }
        _ => None,
    }
}

impl EagerCall {
    fn operation(&self, arguments: &Bound<'_, PyDict>) -> Option<EagerOperation> {
        let (py, mut operation) = (arguments.py(), self.blank.clone());
        let signature = operation.op.signature();
        for (key, value) in arguments.iter().filter(|_| arguments.len() > self.keywords.len()) {
            let keyword: &str = key.extract().ok()?;
            if !signature.inputs.iter().any(|input| input.keyword == keyword) {
                let spec = signature.attrs.iter().find(|spec| spec.keyword == keyword)?;
                operation.attrs.set(spec.name, plain_attr(spec, &value)?);
            }
        }
        let mut given = SmallVec::<[_; 4]>::new();
        for keyword in &self.keywords {
            let value = arguments.get_item(keyword).ok()??;
            given.push(match value.get_type().is(&self.tensor_class) {
                true => Ok(value.getattr(intern!(py, "_value")).ok()?.cast_into::<Value>().ok()?),
                false => Err(value),
            });
        }
        // A plain value follows its attribute, a tensor of its type, or a default for indices.
        let dtype_for = |typing: Typing| match typing {
            Typing::Fixed(dtype) => Some(dtype),
            Typing::Attr(name) if operation.attrs.get(name).is_some() => {
                operation.attrs.dtype(name).ok()
            }
            Typing::Attr(name) => {
                let alike =
                    signature.inputs.iter().zip(&given).filter(|(it, _)| it.typing == typing);
                let mut dtypes = alike.map(|(_, value)| Some(value.as_ref().ok()?.get().0.dtype()));
                let is_index = signature.attr(name)?.default == Some(DType::I32.into());
                dtypes.find_map(|dtype| dtype).or(is_index.then_some(DType::I32))
            }
            Typing::ListAttr(_) => None,
        };
        let inputs = signature.inputs.iter().zip(&given).map(|(input, value)| match value {
            Ok(value) => Some(value.get().0.clone()),
            Err(plain) => plain_tensor(plain, dtype_for(input.typing)?),
        });
        operation.inputs = inputs.collect::<Option<_>>()?;
        Some(operation)
    }
}

#[pymethods]
impl EagerCall {
    #[new]
    fn new(op: &str, tensor_class: Bound<'_, PyType>) -> PyResult<Self> {
        let blank = EagerOperation::new(op).or_raise()?;
        let inputs = blank.op.signature().inputs.iter();
        let keywords =
            inputs.map(|it| PyString::intern(tensor_class.py(), it.keyword).unbind()).collect();
        Ok(Self { blank, keywords, tensor_class: tensor_class.unbind() })
    }

    /// The op's output, or `None` if the call is declined.
    fn run(&self, arguments: &Bound<'_, PyDict>, threads: i64) -> PyResult<Option<Value>> {
        let Some(operation) = self.operation(arguments) else { return Ok(None) };
        let (py, threads) = (arguments.py(), threads.max(0) as usize);
        let context = context(py)?;
        let Ok(results) = detached(py, || operation.try_execute(context, threads)) else {
            return Ok(None);
        };
        Ok(results.or_raise()?.pop().map(Value))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<EagerCall>()
}
