//! One call's arguments, and the way from any Python value to a checked list of elements.

use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use prost::Message;
use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use tinytf_formats::tensor_proto;
use tinytf_tensor::{Code, DType, Shape, Status, Tensor, element_count};

use super::filters::{Leaf, Refusal, widen};
use super::lists::{Fault, Lists, Walked};
use super::support;
use crate::arrays;

/// protobuf can neither write nor read a message of this size.
const MESSAGE_LIMIT: usize = 1 << 31;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Tensor,
    Message,
}

pub struct Request {
    pub dtype: Option<DType>,
    pub shape: Option<Shape>,
    pub verify_shape: bool,
    pub allow_broadcast: bool,
    pub purpose: Purpose,
}

pub enum Packed {
    /// The values, and the shape that they fill or whose start they are.
    Values(Tensor, Shape),
    /// A serialised message.
    Wire(Vec<u8>),
}

pub fn to_error(status: Status) -> PyErr {
    match status.code() {
        Code::ResourceExhausted => PyMemoryError::new_err(status.to_string()),
        _ => PyValueError::new_err(status.to_string()),
    }
}

/// Raises what a function of the Python half returns.
fn error_from<'py>(py: Python<'py>, name: &str, args: impl pyo3::call::PyCallArgs<'py>) -> PyErr {
    let made = support(py).and_then(|support| support.call_method1(name, args));
    made.map_or_else(|error| error, PyErr::from_value)
}

/// The dtype of an array of plain numbers.
fn dtype_of(array: &Bound<'_, PyUntypedArray>) -> Option<DType> {
    use DType::*;
    let descriptor = array.dtype();
    let candidates: &[DType] = match descriptor.kind() {
        b'f' => &[F32, F64, F16],
        b'i' => &[I32, I64, I16, I8],
        b'u' => &[U8, U16, U32, U64],
        b'c' => &[C64, C128],
        b'b' => &[Bool],
        _ => &[],
    };
    candidates.iter().copied().find(|dtype| dtype.width() == descriptor.itemsize())
}

impl Request {
    pub fn pack(mut self, values: &Bound<'_, PyAny>) -> PyResult<Packed> {
        if self.verify_shape && self.allow_broadcast {
            return Err(PyValueError::new_err("Pass verify_shape or allow_broadcast, not both"));
        }
        if let Some(dtype) = self.dtype.filter(|&dtype| !dtype.is_plain() && dtype != DType::String)
        {
            return Err(PyTypeError::new_err(format!("A Python value cannot be a {dtype} tensor")));
        }
        if let Ok(array) = values.cast_exact::<PyUntypedArray>() {
            if let Some(dtype) = dtype_of(array).filter(|&d| self.dtype.is_none_or(|w| w == d)) {
                return self.pack_array(array, dtype);
            }
        } else if values.is_instance_of::<PyList>()
            || values.is_instance_of::<PyTuple>()
            || !matches!(Leaf::of(values), Leaf::Other)
        {
            match self.pack_lists(values)? {
                Ok(packed) => return Ok(packed),
                // Perhaps numpy's scalars, arrays or `Dimension`s stand in the lists.
                Err((_, fault)) if fault.refusal != Refusal::OutOfRange => {}
                Err((dtype, fault)) => return Err(self.refuse(dtype, &fault)),
            }
        }
        let py = values.py();
        let arguments = (values, self.dtype.map(DType::number), self.purpose == Purpose::Message);
        let (plain, number): (Bound<'_, PyAny>, Option<i32>) =
            support(py)?.call_method1(pyo3::intern!(py, "simplify"), arguments)?.extract()?;
        self.dtype = number.map(DType::from_number).transpose().map_err(to_error)?;
        match (plain.cast::<PyUntypedArray>(), self.dtype) {
            (Ok(array), Some(dtype)) => self.pack_array(array, dtype),
            _ => self.pack_lists(&plain)?.map_err(|(dtype, fault)| self.refuse(dtype, &fault)),
        }
    }

    fn check_size(&self, py: Python<'_>, bytes: usize) -> PyResult<()> {
        match self.purpose == Purpose::Message && bytes >= MESSAGE_LIMIT {
            true => Err(error_from(py, "too_large", (bytes,))),
            false => Ok(()),
        }
    }

    /// The shape of the result, for values of shape `given`.
    fn fit(&self, py: Python<'_>, given: &[usize]) -> PyResult<Shape> {
        let Some(shape) = &self.shape else { return Ok(Shape::from_slice(given)) };
        let count = element_count(given).map_err(to_error)?;
        let room = element_count(shape).map_err(to_error)?;
        let repeats = given.is_empty() || (self.allow_broadcast && given == [1]);
        let is_exact = **shape == *given || (count == 0 && room == 0);
        if (self.verify_shape && !is_exact) || (self.allow_broadcast && !repeats && count != room) {
            return Err(error_from(py, "wrong_shape", (shape.to_vec(), given)));
        }
        if count > room && !repeats {
            return Err(PyValueError::new_err(format!(
                "Too many elements: the shape {shape:?} holds {room}, but {count} were given"
            )));
        }
        Ok(shape.clone())
    }

    fn pack_array(&self, array: &Bound<'_, PyUntypedArray>, dtype: DType) -> PyResult<Packed> {
        let shape = self.fit(array.py(), array.shape())?;
        self.check_size(array.py(), array.len().saturating_mul(dtype.width()))?;
        let tensor = match arrays::as_tensor_layout(array, dtype)? {
            Some(array) if self.purpose == Purpose::Message => arrays::borrow_array(array, dtype)?,
            _ => arrays::to_tensor(array, dtype)?,
        };
        Self::values(tensor, shape)
    }

    fn values(tensor: Tensor, shape: Shape) -> PyResult<Packed> {
        let fitted = match element_count(&shape).map_err(to_error)? {
            0 => Tensor::zeros(tensor.dtype(), &shape),
            room if room == tensor.len() && *shape != *tensor.shape() => tensor.reshape(&shape),
            _ => Ok(tensor),
        };
        Ok(Packed::Values(fitted.map_err(to_error)?, shape))
    }

    /// Without a dtype, starts from the first element's and widens it whenever one is refused.
    #[allow(clippy::type_complexity)]
    fn pack_lists<'py>(
        &self,
        values: &Bound<'py, PyAny>,
    ) -> PyResult<Result<Packed, (Option<DType>, Box<Fault<'py>>)>> {
        let lists = Lists::new(values, self.dtype)?;
        let guess = || Leaf::of(lists.first.as_ref()?).natural_dtype();
        let mut dtype = self.dtype.or_else(guess).unwrap_or(DType::F32);
        loop {
            let fault = match self.pack_lists_as(values.py(), &lists, dtype)? {
                Ok(packed) => return Ok(Ok(packed)),
                Err(fault) => fault,
            };
            let leaf = Leaf::of(&fault.value);
            match widen(dtype, leaf) {
                Some(wider) if self.dtype.is_none() && fault.refusal != Refusal::Ragged => {
                    dtype = wider;
                }
                _ => return Ok(Err((self.dtype.or(guess().and(Some(dtype))), fault))),
            }
        }
    }

    fn pack_lists_as<'py>(
        &self,
        py: Python<'py>,
        lists: &Lists<'_, 'py>,
        dtype: DType,
    ) -> PyResult<Walked<'py, Packed>> {
        let count = element_count(&lists.shape).map_err(to_error)?;
        let least_width = if dtype == DType::String { 2 } else { dtype.width() };
        self.check_size(py, count.saturating_mul(least_width))?;
        if dtype == DType::String
            && self.dtype.is_none()
            && let Some(bytes) = lists.bytes_among_text()
        {
            return Err(error_from(py, "bytes_among_text", (bytes,)));
        }
        let is_empty = self.shape.as_ref().is_some_and(|shape| shape.contains(&0));
        if dtype == DType::String && self.purpose == Purpose::Message && !is_empty {
            return self.strings_to_wire(py, lists);
        }
        let tensor = match lists.to_tensor(dtype).map_err(to_error)? {
            Ok(tensor) => tensor,
            Err(fault) => return Ok(Err(fault)),
        };
        let shape = self.fit(py, &lists.shape)?;
        // As in TensorFlow, values that an empty shape leaves unused do not choose the dtype.
        let tensor = if is_empty && self.dtype.is_none() { Tensor::default() } else { tensor };
        Self::values(tensor, shape).map(Ok)
    }

    fn strings_to_wire<'py>(
        &self,
        py: Python<'py>,
        lists: &Lists<'_, 'py>,
    ) -> PyResult<Walked<'py, Packed>> {
        let len = match lists.strings_wire_len() {
            Ok(len) => len,
            Err(fault) => return Ok(Err(fault)),
        };
        self.check_size(py, len)?;
        let header = tensor_proto::header(DType::String, &self.fit(py, &lists.shape)?);
        let mut wire = header.encode_to_vec();
        wire.try_reserve_exact(len).map_err(|error| PyMemoryError::new_err(error.to_string()))?;
        Ok(lists.append_strings(&mut wire).map(|()| Packed::Wire(wire)))
    }

    fn refuse(&self, dtype: Option<DType>, fault: &Fault<'_>) -> PyErr {
        let name = match fault.refusal {
            Refusal::WrongType => "wrong_type",
            Refusal::NoTuple => "no_tuple",
            Refusal::OutOfRange => "out_of_range",
            Refusal::Ragged => "ragged",
        };
        let path: Vec<_> = fault.reversed_path.iter().rev().collect();
        error_from(fault.value.py(), name, (dtype.map(DType::name), &fault.value, path))
    }
}
