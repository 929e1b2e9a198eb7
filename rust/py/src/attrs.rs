//! Attribute values and shapes, from and to Python.

use prost::Message;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList};
use pyo3::{IntoPyObjectExt, intern};
use tinytf_formats::proto::AttrValue;
use tinytf_graph::{Attr, Attrs, FunctionRef};
use tinytf_ops::{AttrKind, AttrSpec, Signature};
use tinytf_tensor::{Bytes, DType, PartialShape};

use crate::arrays::string_bytes;
use crate::errors::OrRaise;
use crate::packing::Padded;
use crate::value::Value;

/// A shape as Python passes it: `None`, or a list of sizes and `None`s.
pub type Dims = Option<Vec<Option<usize>>>;

pub fn shape_from(dims: Dims) -> PartialShape {
    dims.map_or(PartialShape::unknown(), PartialShape::new)
}

pub fn dims_of(shape: &PartialShape) -> Dims {
    shape.dims().map(<[_]>::to_vec)
}

/// Python has turned dtypes into numbers, shapes into [`Dims`] and tensors into [`Value`]s.
fn item_from(kind: AttrKind, value: &Bound<'_, PyAny>) -> PyResult<Attr> {
    Ok(match kind {
        AttrKind::Int => Attr::Int(value.extract()?),
        AttrKind::Float => Attr::Float(value.extract()?),
        AttrKind::Bool => Attr::Bool(value.extract()?),
        AttrKind::String => Attr::String(Bytes::copy_from_slice(string_bytes(value)?)),
        AttrKind::Type => Attr::Type(DType::from_number(value.extract()?).or_value_error()?),
        AttrKind::Shape => Attr::Shape(shape_from(value.extract()?)),
        AttrKind::Tensor => match value.cast::<Padded>() {
            Ok(padded) => padded.get().to_attr(),
            Err(_) => Attr::Tensor(value.cast::<Value>()?.get().0.clone()),
        },
        AttrKind::Function => {
            Attr::Function(FunctionRef { name: value.extract()?, ..Default::default() })
        }
    })
}

pub fn attr_from(spec: &AttrSpec, value: &Bound<'_, PyAny>) -> PyResult<Attr> {
    let converted = match spec.is_list {
        false => item_from(spec.kind, value),
        true => value.try_iter().and_then(|items| {
            items.map(|item| item_from(spec.kind, &item?)).collect::<PyResult<_>>().map(Attr::List)
        }),
    };
    converted.map_err(|error| {
        let (name, kind) = (spec.keyword, format!("{:?}", spec.kind).to_lowercase());
        let wanted = if spec.is_list { format!("a list of {kind}") } else { kind };
        PyTypeError::new_err(format!(
            "Expected {wanted} for argument '{name}': {}",
            error.value(value.py())
        ))
    })
}

/// An `AttrValue` message.
pub fn attr_from_message(message: &Bound<'_, PyAny>) -> PyResult<Attr> {
    let wire = message.call_method0(intern!(message.py(), "SerializeToString"))?;
    let proto = AttrValue::decode(wire.cast::<PyBytes>()?.as_bytes());
    Ok(Attr::from_proto(&proto.map_err(|error| PyTypeError::new_err(error.to_string()))?))
}

/// Values of the attributes that `signature` declares; any other is an `AttrValue` message.
pub fn attrs_from(signature: Option<&Signature>, values: &Bound<'_, PyDict>) -> PyResult<Attrs> {
    let mut attrs = Attrs::default();
    for (name, value) in values {
        let name: &str = name.extract()?;
        match signature.and_then(|signature| signature.attr(name)) {
            Some(spec) => attrs.set(name, attr_from(spec, &value)?),
            None => attrs.set(name, attr_from_message(&value)?),
        }
    }
    Ok(attrs)
}

/// The name of a kind and the value. Shapes, tensors and functions come as `AttrValue` bytes.
pub fn attr_to<'py>(py: Python<'py>, attr: &Attr) -> PyResult<(&'static str, Bound<'py, PyAny>)> {
    Ok(match attr {
        Attr::Int(value) => ("int", value.into_bound_py_any(py)?),
        Attr::Float(value) => ("float", value.into_bound_py_any(py)?),
        Attr::Bool(value) => ("bool", value.into_bound_py_any(py)?),
        Attr::String(value) => ("string", PyBytes::new(py, value).into_any()),
        Attr::Type(dtype) => ("type", dtype.number().into_bound_py_any(py)?),
        Attr::List(items) => {
            let items = items.iter().map(|item| attr_to(py, item)).collect::<PyResult<Vec<_>>>()?;
            ("list", PyList::new(py, items)?.into_any())
        }
        _ => ("message", PyBytes::new(py, &attr.to_proto().or_raise()?.encode_to_vec()).into_any()),
    })
}
