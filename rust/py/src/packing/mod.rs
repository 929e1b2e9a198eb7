//! From Python values to tensors and tensor protos, and back.

mod filters;
mod lists;
mod request;

use prost::Message;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyBytes;
use tinytf_formats::proto::{AttrValue, TensorProto, attr_value};
use tinytf_formats::tensor_proto;
use tinytf_graph::Attr;
use tinytf_tensor::{Bytes, DType, Shape};

use crate::value::Value;
use request::{Packed, Purpose, Request, to_error};

/// The Python half: numpy's and users' classes, and error messages.
fn support(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let import = || py.import("tinytf._values.packing_support").map(Bound::unbind);
    Ok(MODULE.get_or_try_init(py, import)?.bind(py))
}

/// A constant whose last value repeats to fill its shape. It stays this small in a graph.
#[pyclass(frozen, module = "tinytf._native")]
pub struct Padded(TensorProto);

impl Padded {
    pub fn to_attr(&self) -> Attr {
        let value = Some(attr_value::Value::Tensor(self.0.clone().into()));
        Attr::Encoded(Box::new(AttrValue { value }))
    }
}

#[pymethods]
impl Padded {
    #[getter]
    fn dtype(&self) -> i32 {
        self.0.dtype
    }

    fn expand(&self) -> PyResult<Value> {
        tensor_proto::decode(&self.0).map(Value).map_err(to_error)
    }
}

/// The number of a dtype or None, a shape or None, `verify_shape` and `allow_broadcast`.
fn request(
    dtype: Option<i32>,
    shape: Option<Vec<usize>>,
    [verify_shape, allow_broadcast]: [bool; 2],
    purpose: Purpose,
) -> PyResult<Request> {
    let dtype = dtype.map(DType::from_number).transpose().map_err(to_error)?;
    Ok(Request { dtype, shape: shape.map(Shape::from_vec), verify_shape, allow_broadcast, purpose })
}

/// A `Value`, or a `Padded` if the values do not fill the shape.
#[pyfunction]
#[pyo3(signature = (values, dtype, shape = None, verify_shape = false, allow_broadcast = false))]
fn pack<'py>(
    values: &Bound<'py, PyAny>,
    dtype: Option<i32>,
    shape: Option<Vec<usize>>,
    verify_shape: bool,
    allow_broadcast: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let py = values.py();
    match request(dtype, shape, [verify_shape, allow_broadcast], Purpose::Tensor)?.pack(values)? {
        Packed::Values(tensor, shape) if *shape == *tensor.shape() => {
            Value(tensor).into_bound_py_any(py)
        }
        Packed::Values(tensor, shape) => {
            let proto = tensor_proto::encode_listed(&tensor, &shape).map_err(to_error)?;
            Padded(proto).into_bound_py_any(py)
        }
        Packed::Wire(_) => unreachable!("only messages are serialised"),
    }
}

/// A serialised `TensorProto`, and apart from it, to spare a copy, any `tensor_content`.
#[pyfunction]
fn pack_message<'py>(
    values: &Bound<'py, PyAny>,
    dtype: Option<i32>,
    shape: Option<Vec<usize>>,
    verify_shape: bool,
    allow_broadcast: bool,
) -> PyResult<(Bound<'py, PyBytes>, Option<Bound<'py, PyAny>>)> {
    let py = values.py();
    let request = request(dtype, shape, [verify_shape, allow_broadcast], Purpose::Message)?;
    let (wire, content) = match request.pack(values)? {
        Packed::Wire(wire) => (wire, None),
        Packed::Values(tensor, shape)
            if *shape == *tensor.shape() && tensor_proto::goes_in_content(&tensor) =>
        {
            let header = tensor_proto::header(tensor.dtype(), &shape);
            (header.encode_to_vec(), Some(copy_to_bytes(py, tensor.bytes())?))
        }
        Packed::Values(tensor, shape) => {
            (tensor_proto::encode_listed(&tensor, &shape).map_err(to_error)?.encode_to_vec(), None)
        }
    };
    Ok((copy_to_bytes(py, &wire)?.cast_into()?, content))
}

/// `PyBytes::new` panics when memory runs out.
fn copy_to_bytes<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: the pointer and the length are a slice's.
    unsafe {
        let copy =
            pyo3::ffi::PyBytes_FromStringAndSize(bytes.as_ptr().cast(), bytes.len() as isize);
        Bound::from_owned_ptr_or_err(py, copy)
    }
}

/// The tensor in a serialised `TensorProto`.
#[pyfunction]
fn unpack_message(wire: PyBackedBytes) -> PyResult<Value> {
    let proto = TensorProto::decode(Bytes::from_owner(wire));
    let proto = proto.map_err(|error| PyValueError::new_err(error.to_string()))?;
    match DType::from_number(proto.dtype) {
        Ok(dtype) if dtype.is_plain() || dtype == DType::String => {
            tensor_proto::decode(&proto).map(Value).map_err(to_error)
        }
        other => Err(PyTypeError::new_err(format!(
            "A TensorProto of dtype {} has no array value",
            other.map_or_else(|_| proto.dtype.to_string(), |dtype| dtype.to_string())
        ))),
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(pack, module)?)?;
    module.add_function(wrap_pyfunction!(pack_message, module)?)?;
    module.add_function(wrap_pyfunction!(unpack_message, module)?)?;
    module.add_class::<Padded>()
}
