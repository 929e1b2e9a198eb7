//! Between numpy arrays and tensors.

use std::ffi::c_int;
use std::ptr::{self, NonNull};

use numpy::npyffi::{self, NpyTypes, PY_ARRAY_API};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyString};
use tinytf_tensor::{Buffer, ByteString, DType, Tensor};

use crate::errors::OrRaise;
use crate::value::Value;

/// Below this many bytes, a copy is cheaper than sharing memory.
const SHARING_THRESHOLD: usize = 4096;

/// numpy's dtype for one of ours; a quantized dtype gives its integer type.
pub fn numpy_dtype(py: Python<'_>, dtype: DType) -> PyResult<&Bound<'_, PyArrayDescr>> {
    static CACHE: [PyOnceLock<Py<PyArrayDescr>>; DType::ALL.len()] =
        [const { PyOnceLock::new() }; DType::ALL.len()];
    let dtype = dtype.storage();
    let descriptor = CACHE[dtype as usize].get_or_try_init(py, || {
        if !dtype.is_plain() && dtype != DType::String {
            return Err(PyTypeError::new_err(format!("a {dtype} tensor has no numpy value")));
        }
        let ours = py.import("tinytf.dtypes")?.call_method1("as_dtype", (dtype.name(),))?;
        Ok(PyArrayDescr::new(py, ours.getattr("as_numpy_dtype")?)?.unbind())
    })?;
    Ok(descriptor.bind(py))
}

fn data(array: &Bound<'_, PyUntypedArray>) -> *mut u8 {
    // SAFETY: the pointer is that of a live array.
    unsafe { (*npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data.cast() }
}

/// `value`, if it is an array whose memory is laid out as a tensor of `dtype`.
#[inline]
pub fn as_tensor_layout<'a, 'py>(
    value: &'a Bound<'py, PyAny>,
    dtype: DType,
) -> PyResult<Option<&'a Bound<'py, PyUntypedArray>>> {
    let Ok(array) = value.cast::<PyUntypedArray>() else { return Ok(None) };
    let fits = array.is_c_contiguous()
        && array.is_aligned()
        && array.dtype().is_equiv_to(numpy_dtype(value.py(), dtype)?);
    Ok(fits.then_some(array))
}

/// The bytes of a `bytes`, or of a `str` in UTF-8.
pub fn string_bytes<'a>(value: &'a Bound<'_, PyAny>) -> PyResult<&'a [u8]> {
    match (value.cast::<PyBytes>(), value.cast::<PyString>()) {
        (Ok(bytes), _) => Ok(bytes.as_bytes()),
        (_, Ok(text)) => Ok(text.to_str()?.as_bytes()),
        _ => Err(PyTypeError::new_err(format!(
            "expected bytes or str, not {}",
            value.get_type().name()?
        ))),
    }
}

/// A tensor that shares a large array's memory, for one run. The array has a tensor's layout.
#[inline]
pub fn borrow_array(array: &Bound<'_, PyUntypedArray>, dtype: DType) -> PyResult<Tensor> {
    let len = array.len() * dtype.width();
    match NonNull::new(data(array)) {
        Some(start)
            if len >= SHARING_THRESHOLD
                && dtype != DType::Bool
                && start.addr().get().is_multiple_of(Tensor::alignment(dtype)) =>
        {
            // SAFETY: the array holds `len` bytes, and numpy refuses to resize a shared array.
            let buffer = unsafe { Buffer::borrow(start, len, array.clone().unbind()) };
            Tensor::from_buffer(dtype, array.shape(), buffer).or_raise()
        }
        _ => copy_array(array, dtype),
    }
}

/// A tensor with its own memory. The array has a tensor's layout.
#[inline]
pub fn copy_array(array: &Bound<'_, PyUntypedArray>, dtype: DType) -> PyResult<Tensor> {
    if array.is_empty() {
        return Tensor::zeros(dtype, array.shape()).or_raise();
    }
    if dtype != DType::String {
        // SAFETY: a contiguous array of this dtype holds that many bytes.
        let bytes = unsafe { std::slice::from_raw_parts(data(array), array.len() * dtype.width()) };
        return Tensor::from_bytes(dtype, array.shape(), bytes).or_raise();
    }
    let mut tensor = Tensor::scratch(dtype, array.shape()).or_raise()?;
    for (index, out) in tensor.values_mut().iter_mut().enumerate() {
        // SAFETY: a contiguous object array holds one pointer, possibly null, for each element.
        let item = unsafe {
            let pointer = data(array).cast::<*mut pyo3::ffi::PyObject>().add(index).read();
            Bound::from_borrowed_ptr_or_opt(array.py(), pointer)
        };
        let item = item.unwrap_or_else(|| array.py().None().into_bound(array.py()));
        *out = ByteString::copy_from_slice(string_bytes(&item)?);
    }
    Ok(tensor)
}

/// A copy of anything that numpy can turn into an array of `dtype`.
pub fn to_tensor(value: &Bound<'_, PyAny>, dtype: DType) -> PyResult<Tensor> {
    if let Some(array) = as_tensor_layout(value, dtype)? {
        return copy_array(array, dtype);
    }
    let py = value.py();
    let array =
        py.import("numpy")?.call_method1("require", (value, numpy_dtype(py, dtype)?, "CAE"))?;
    copy_array(array.cast()?, dtype)
}

/// A writable array over `memory`, or over memory of its own if that is null.
fn new_array<'py>(
    py: Python<'py>,
    tensor: &Tensor,
    memory: *mut u8,
) -> PyResult<Bound<'py, PyUntypedArray>> {
    let descriptor = numpy_dtype(py, tensor.dtype())?.clone();
    let flags = if memory.is_null() { 0 } else { npyffi::NPY_ARRAY_WRITEABLE };
    // SAFETY: sizes fit in `isize` and are only read; numpy takes over the descriptor.
    unsafe {
        let array = PY_ARRAY_API.PyArray_NewFromDescr(
            py,
            npyffi::get_type_object(py, NpyTypes::PyArray_Type),
            descriptor.into_dtype_ptr(),
            tensor.rank() as c_int,
            tensor.shape().as_ptr().cast_mut().cast(),
            ptr::null_mut(),
            memory.cast(),
            flags,
            ptr::null_mut(),
        );
        Ok(Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked())
    }
}

/// An array that shares memory with nothing else. It takes over a large unique buffer.
pub fn to_array(py: Python<'_>, mut tensor: Tensor) -> PyResult<Bound<'_, PyUntypedArray>> {
    if tensor.len() * tensor.dtype().width() >= SHARING_THRESHOLD && tensor.is_unique() {
        tensor = tensor.into_owned().or_raise()?;
        let memory = tensor.bytes_mut().as_mut_ptr();
        let array = new_array(py, &tensor, memory)?;
        let owner = Bound::new(py, Value(tensor))?;
        // SAFETY: the array is new, and takes over the reference that keeps its memory alive.
        unsafe { PY_ARRAY_API.PyArray_SetBaseObject(py, array.as_array_ptr(), owner.into_ptr()) };
        return Ok(array);
    }
    let array = new_array(py, &tensor, ptr::null_mut())?;
    if tensor.dtype() == DType::String {
        for (index, string) in tensor.values::<ByteString>().iter().enumerate() {
            let item = PyBytes::new(py, string).into_ptr();
            // SAFETY: the new array has one null pointer for each string, and takes the reference.
            unsafe { data(&array).cast::<*mut pyo3::ffi::PyObject>().add(index).write(item) };
        }
    } else if !tensor.is_empty() {
        let bytes = tensor.bytes();
        // SAFETY: the new array has the tensor's dtype and shape.
        unsafe { data(&array).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }
    Ok(array)
}

/// Like [`to_array`], but a scalar becomes a numpy scalar, or `bytes`.
pub fn to_result(py: Python<'_>, tensor: Tensor) -> PyResult<Bound<'_, PyAny>> {
    let array = to_array(py, tensor)?;
    // SAFETY: numpy takes over the array's reference and returns a new one.
    unsafe {
        Bound::from_owned_ptr_or_err(py, PY_ARRAY_API.PyArray_Return(py, array.into_ptr().cast()))
    }
}
