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

type RowVisitor<'a, 'py> = dyn FnMut(&[Bound<'py, PyAny>]) -> Result<(), (usize, Refusal)> + 'a;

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

/// The items of a list or tuple. Taking a reference to each would dirty its cache line.
///
/// # Safety
/// No Python code may run while the slice lives.
#[inline(always)]
unsafe fn items<'a, 'py>(node: &'a Bound<'py, PyAny>) -> &'a [Bound<'py, PyAny>] {
    match (node.cast::<PyList>(), node.cast::<PyTuple>()) {
        // SAFETY: a `Bound` is one pointer, as each of the list's items is.
        (Ok(list), _) if !list.is_empty() => unsafe {
            let start = (*list.as_ptr().cast::<ffi::PyListObject>()).ob_item;
            std::slice::from_raw_parts(start.cast(), list.len())
        },
        (_, Ok(tuple)) => tuple.as_slice(),
        _ => &[],
    }
}

/// Packs the floats that a row starts with, and returns their number. A loop this short lets the
/// processor fetch many of them at once.
#[inline(always)]
fn fill_floats<T: Packable>(row: &[Bound<'_, PyAny>], out: &mut [T]) -> usize {
    for (index, (value, out)) in row.iter().zip(out).enumerate() {
        match Leaf::of_float(value).map(T::pack) {
            Some(Ok(packed)) => *out = packed,
            _ => return index,
        }
    }
    row.len()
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
            first = match node.cast::<PyList>() {
                Ok(list) => list.iter().next(),
                Err(_) => node.cast::<PyTuple>()?.iter().next(),
            };
        }
        Ok(Self { root, shape, first, tuples_are_elements })
    }

    /// Calls `visit` with each innermost list. It returns the index of an element that it refuses.
    fn walk_rows(&self, visit: &mut RowVisitor<'_, 'py>) -> Walked<'py, ()> {
        let _paused = PausedCollector::new(self.root.py());
        match self.shape.is_empty() {
            true => visit(std::slice::from_ref(self.root))
                .map_err(|(_, refusal)| fault(refusal, self.root)),
            false => self.walk_axis(self.root, &self.shape, visit),
        }
    }

    fn walk_axis(
        &self,
        node: &Bound<'py, PyAny>,
        shape: &[usize],
        visit: &mut RowVisitor<'_, 'py>,
    ) -> Walked<'py, ()> {
        if len_of(node, self.tuples_are_elements) != Some(shape[0]) {
            return Err(fault(Refusal::Ragged, node));
        }
        // SAFETY: visitors call no method of any value, and the collector is paused.
        let items = unsafe { items(node) };
        let at = |index, mut fault: Box<Fault<'py>>| {
            fault.reversed_path.push(index);
            fault
        };
        if shape.len() == 1 {
            return visit(items)
                .map_err(|(index, refusal)| at(index, self.element_fault(refusal, &items[index])));
        }
        items.iter().enumerate().try_for_each(|(index, item)| {
            self.walk_axis(item, &shape[1..], visit).map_err(|fault| at(index, fault))
        })
    }

    /// Calls `visit` with each element in order.
    #[inline(always)]
    fn walk(
        &self,
        mut visit: impl FnMut(&Bound<'py, PyAny>) -> Result<(), Refusal>,
    ) -> Walked<'py, ()> {
        self.walk_rows(&mut |row| {
            for (index, value) in row.iter().enumerate() {
                visit(value).map_err(|refusal| (index, refusal))?;
            }
            Ok(())
        })
    }

    #[cold]
    fn element_fault(&self, refusal: Refusal, value: &Bound<'py, PyAny>) -> Box<Fault<'py>> {
        let is_axis = len_of(value, self.tuples_are_elements).is_some();
        fault(if is_axis { Refusal::Ragged } else { refusal }, value)
    }

    fn fill<T: Packable>(&self, mut rest: &mut [T]) -> Walked<'py, ()> {
        self.walk_rows(&mut |row| {
            let out = rest.split_off_mut(..row.len()).ok_or((0, Refusal::Ragged))?;
            let done = if self.tuples_are_elements { 0 } else { fill_floats(row, out) };
            for (index, (value, out)) in row.iter().zip(out).enumerate().skip(done) {
                let value =
                    if self.tuples_are_elements { unwrap_tuple(value) } else { Some(value) };
                let value = value.ok_or((index, Refusal::NoTuple))?;
                *out = T::pack(Leaf::of(value)).map_err(|refusal| (index, refusal))?;
            }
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
