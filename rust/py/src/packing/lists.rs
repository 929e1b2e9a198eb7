//! Nested lists and tuples of Python scalars, read in place.

use pyo3::exceptions::PyValueError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use tinytf_formats::tensor_proto::{append_string, string_wire_len};
use tinytf_tensor::{DType, Shape, Status, Tensor, dispatch};

use super::filters::{Filter, Leaf, Packable, Refusal, filters, unwrap_tuple};

/// As in numpy. It also ends a list that contains itself.
const MAX_DEPTH: usize = 64;

/// A refused value, and the indexes that lead to it, innermost first.
pub struct Fault<'py> {
    pub refusal: Refusal,
    pub value: Bound<'py, PyAny>,
    pub reversed_path: Vec<usize>,
}

pub type Walked<'py, T> = Result<T, Box<Fault<'py>>>;

pub struct Lists<'a, 'py> {
    root: &'a Bound<'py, PyAny>,
    /// Taken from the first item at each depth.
    pub shape: Shape,
    pub first: Option<Bound<'py, PyAny>>,
    tuples_are_elements: bool,
}

#[cold]
fn fault<'py>(refusal: Refusal, value: &Bound<'py, PyAny>) -> Box<Fault<'py>> {
    Box::new(Fault { refusal, value: value.clone(), reversed_path: Vec::new() })
}

#[inline(always)]
fn len_of(node: &Bound<'_, PyAny>, tuples_are_elements: bool) -> Option<usize> {
    match node.cast::<PyList>() {
        Ok(list) => Some(list.len()),
        Err(_) if tuples_are_elements => None,
        Err(_) => node.cast::<PyTuple>().ok().map(|tuple| tuple.len()),
    }
}

/// An item of a list or tuple. A new reference would dirty each item's cache line.
#[inline(always)]
fn item<'a, 'py>(node: &'a Bound<'py, PyAny>, index: usize) -> Option<Borrowed<'a, 'py, PyAny>> {
    // SAFETY: the index is within the present length. No Python code runs during a walk, which
    // calls no method of any value and pauses the collector, so the node keeps its item.
    (index < len_of(node, false)?).then(|| unsafe {
        let item = match node.is_instance_of::<PyList>() {
            true => ffi::PyList_GET_ITEM(node.as_ptr(), index as isize),
            false => ffi::PyTuple_GET_ITEM(node.as_ptr(), index as isize),
        };
        Borrowed::from_ptr(node.py(), item)
    })
}

/// Even a failed conversion allocates, which could start a collection and so run finalisers.
struct PausedCollector<'py> {
    _py: Python<'py>,
    was_enabled: bool,
}

impl<'py> PausedCollector<'py> {
    fn new(py: Python<'py>) -> Self {
        // SAFETY: the thread is attached.
        Self { _py: py, was_enabled: unsafe { ffi::PyGC_Disable() } != 0 }
    }
}

impl Drop for PausedCollector<'_> {
    fn drop(&mut self) {
        if self.was_enabled {
            // SAFETY: the thread is still attached.
            unsafe { ffi::PyGC_Enable() };
        }
    }
}

impl<'a, 'py> Lists<'a, 'py> {
    pub fn new(root: &'a Bound<'py, PyAny>, dtype: Option<DType>) -> PyResult<Self> {
        let tuples_are_elements =
            dtype.is_some_and(|dtype| filters(dtype).contains(&Filter::Tuple));
        let (mut shape, mut first) = (Shape::new(), Some(root.clone()));
        while let Some(node) = &first
            && let Some(len) = len_of(node, tuples_are_elements)
        {
            if shape.len() == MAX_DEPTH {
                return Err(PyValueError::new_err(format!(
                    "The values are nested more than {MAX_DEPTH} deep, or contain themselves"
                )));
            }
            shape.push(len);
            first = item(node, 0).map(Borrowed::to_owned);
        }
        Ok(Self { root, shape, first, tuples_are_elements })
    }

    /// Calls `visit` with each element in order.
    #[inline(always)]
    fn walk(
        &self,
        mut visit: impl FnMut(&Bound<'py, PyAny>) -> Result<(), Refusal>,
    ) -> Walked<'py, ()> {
        let _paused = PausedCollector::new(self.root.py());
        match self.shape.is_empty() {
            true => visit(self.root).map_err(|refusal| fault(refusal, self.root)),
            false => self.walk_axis(self.root, &self.shape, &mut visit),
        }
    }

    fn walk_axis(
        &self,
        node: &Bound<'py, PyAny>,
        shape: &[usize],
        visit: &mut impl FnMut(&Bound<'py, PyAny>) -> Result<(), Refusal>,
    ) -> Walked<'py, ()> {
        if len_of(node, self.tuples_are_elements) != Some(shape[0]) {
            return Err(fault(Refusal::Ragged, node));
        }
        for index in 0..shape[0] {
            let child = item(node, index).ok_or_else(|| fault(Refusal::Ragged, node))?;
            let walked = match shape {
                [_] => visit(&child).map_err(|refusal| self.element_fault(refusal, &child)),
                _ => self.walk_axis(&child, &shape[1..], visit),
            };
            if let Err(mut fault) = walked {
                fault.reversed_path.push(index);
                return Err(fault);
            }
        }
        Ok(())
    }

    #[cold]
    fn element_fault(&self, refusal: Refusal, value: &Bound<'py, PyAny>) -> Box<Fault<'py>> {
        let is_axis = len_of(value, self.tuples_are_elements).is_some();
        fault(if is_axis { Refusal::Ragged } else { refusal }, value)
    }

    fn fill<T: Packable>(&self, out: &mut [T]) -> Walked<'py, ()> {
        let (mut out, in_tuples) = (out.iter_mut(), self.tuples_are_elements);
        self.walk(|value| {
            let value =
                if in_tuples { unwrap_tuple(value).ok_or(Refusal::NoTuple)? } else { value };
            *out.next().ok_or(Refusal::Ragged)? = T::pack(value)?;
            Ok(())
        })
    }

    pub fn to_tensor(&self, dtype: DType) -> Result<Walked<'py, Tensor>, Status> {
        let mut tensor = Tensor::scratch(dtype, &self.shape)?;
        let filled = dispatch!(dtype, any, T => Ok(self.fill::<T>(tensor.values_mut())))?;
        Ok(filled.map(|()| tensor))
    }

    #[inline(always)]
    fn for_each_string(&self, mut visit: impl FnMut(&[u8])) -> Walked<'py, ()> {
        self.walk(|value| match Leaf::of(value) {
            Leaf::String(string) => {
                visit(string);
                Ok(())
            }
            _ => Err(Refusal::WrongType),
        })
    }

    /// The size of the strings in a message.
    pub fn strings_wire_len(&self) -> Walked<'py, usize> {
        let mut len = 0_usize;
        self.for_each_string(|string| len = len.saturating_add(string_wire_len(string)))?;
        Ok(len)
    }

    pub fn append_strings(&self, wire: &mut Vec<u8>) -> Walked<'py, ()> {
        self.for_each_string(|string| append_string(wire, string))
    }

    /// A `bytes` that is not ASCII, if `str`s stand beside it: its encoding may not be theirs.
    pub fn bytes_among_text(&self) -> Option<Bound<'py, PyAny>> {
        let is_text = |value: &Bound<'py, PyAny>| value.is_instance_of::<pyo3::types::PyString>();
        let first_is_text = is_text(self.first.as_ref()?);
        let is_alike = |value: &Bound<'py, PyAny>| is_text(value) == first_is_text;
        self.walk(|value| is_alike(value).then_some(()).ok_or(Refusal::WrongType)).err()?;
        let found = self.walk(|value| match Leaf::of(value) {
            Leaf::String(string) if !is_text(value) && !string.is_ascii() => {
                Err(Refusal::WrongType)
            }
            _ => Ok(()),
        });
        found.err().filter(|fault| fault.refusal == Refusal::WrongType).map(|fault| fault.value)
    }
}
