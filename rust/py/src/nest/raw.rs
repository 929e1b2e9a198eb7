//! The calls into CPython that PyO3 lacks or makes slower than the engine can afford.

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};

use super::Object;

/// The version of an object's class, or 0 if it has none yet. CPython never gives one number to
/// two classes, and changes it when the class or a base changes.
#[inline(always)]
pub fn class_version(object: &Object<'_>) -> u32 {
    // SAFETY: a live object keeps its class alive.
    unsafe { (*ffi::Py_TYPE(object.as_ptr())).tp_version_tag }
}

/// Calls `visit` with each key and value of an exact dict, in the dict's order.
#[inline(always)]
pub fn for_each_item<'py>(
    dict: &Bound<'py, PyDict>,
    mut visit: impl FnMut(Object<'py>, Object<'py>),
) {
    let (mut position, mut key, mut value) = (0, std::ptr::null_mut(), std::ptr::null_mut());
    for _ in 0..dict.len() {
        // SAFETY: `PyDict_Next` checks `position`, and lends live objects when it returns true.
        unsafe {
            if ffi::PyDict_Next(dict.as_ptr(), &mut position, &mut key, &mut value) == 0 {
                break;
            }
            let py = dict.py();
            visit(Bound::from_borrowed_ptr(py, key), Bound::from_borrowed_ptr(py, value));
        }
    }
}

/// `SmallVec::truncate` reads and writes the length for each item.
#[inline(always)]
pub fn truncate<A: smallvec::Array>(items: &mut smallvec::SmallVec<A>, len: usize) {
    let tail: *mut [A::Item] = &mut items[len..];
    // SAFETY: the vector forgets the items before they are dropped.
    unsafe {
        items.set_len(len);
        std::ptr::drop_in_place(tail);
    }
}

/// A list or tuple, read in place.
#[derive(Clone, Copy)]
pub enum Layout {
    List,
    Tuple,
}

impl Layout {
    #[inline(always)]
    fn fits(self, object: &Object<'_>) -> bool {
        match self {
            Self::List => object.is_instance_of::<PyList>(),
            Self::Tuple => object.is_instance_of::<PyTuple>(),
        }
    }

    /// The length of `object` in memory; 0 if it has another layout.
    #[inline(always)]
    pub fn len(self, object: &Object<'_>) -> usize {
        // SAFETY: lists and tuples both start with a size.
        if self.fits(object) { unsafe { ffi::Py_SIZE(object.as_ptr()) as usize } } else { 0 }
    }

    #[inline(always)]
    pub fn get<'py>(self, object: &Object<'py>, index: usize) -> Option<Object<'py>> {
        // SAFETY: `len` has checked the layout, and the index is within the present length.
        (index < self.len(object)).then(|| unsafe {
            let item = match self {
                Self::List => ffi::PyList_GET_ITEM(object.as_ptr(), index as isize),
                Self::Tuple => ffi::PyTuple_GET_ITEM(object.as_ptr(), index as isize),
            };
            Bound::from_borrowed_ptr(object.py(), item)
        })
    }

    /// A new list or tuple of the items of `stack` from `start` on, which leave the stack.
    #[inline(always)]
    pub fn take<'py>(
        self,
        py: Python<'py>,
        stack: &mut super::Objects<'py>,
        start: usize,
    ) -> PyResult<Object<'py>> {
        let len = stack[start..].len() as isize;
        // SAFETY: each slot of the new object takes over one reference, which the stack then
        // forgets; no Python code runs in between.
        unsafe {
            let made = match self {
                Self::List => ffi::PyList_New(len),
                Self::Tuple => ffi::PyTuple_New(len),
            };
            let result = Bound::from_owned_ptr_or_err(py, made)?;
            for (index, item) in stack[start..].iter().enumerate() {
                match self {
                    Self::List => ffi::PyList_SET_ITEM(made, index as isize, item.as_ptr()),
                    Self::Tuple => ffi::PyTuple_SET_ITEM(made, index as isize, item.as_ptr()),
                }
            }
            stack.set_len(start);
            Ok(result)
        }
    }
}

/// `tuple.__new__(type(like), items)`, which is all that a namedtuple's own constructor does. The
/// items are those of `stack` from `start` on, which leave the stack.
pub fn take_as_class_of<'py>(
    like: &Object<'py>,
    stack: &mut super::Objects<'py>,
    start: usize,
) -> PyResult<Object<'py>> {
    let (py, class) = (like.py(), like.cast::<PyTuple>()?.get_type());
    // SAFETY: the class is a subclass of tuple, so its instances start as tuples do. Each slot of
    // the new object takes over one reference, which the stack then forgets.
    unsafe {
        let (tuple, class) = (&raw const ffi::PyTuple_Type, class.as_type_ptr());
        // From Python 3.14 on a tuple also holds its hash, which only its constructor can set up.
        let holds_only_items = (*tuple).tp_basicsize as usize == size_of::<ffi::PyVarObject>();
        let Some(allocate) = (*class).tp_alloc.filter(|_| holds_only_items) else {
            let arguments = PyTuple::new(py, [Layout::Tuple.take(py, stack, start)?])?;
            let new = (*tuple).tp_new.unwrap_unchecked();
            let made = new(class, arguments.as_ptr(), std::ptr::null_mut());
            return Bound::from_owned_ptr_or_err(py, made);
        };
        let made =
            Bound::from_owned_ptr_or_err(py, allocate(class, stack[start..].len() as isize))?;
        for (index, item) in stack[start..].iter().enumerate() {
            ffi::PyTuple_SET_ITEM(made.as_ptr(), index as isize, item.as_ptr());
        }
        stack.set_len(start);
        Ok(made)
    }
}

/// The UTF-8 of an exact `str`, if it has any.
#[inline(always)]
pub fn utf8<'a>(object: &'a Object<'_>) -> Option<&'a [u8]> {
    if !object.is_exact_instance_of::<PyString>() {
        return None;
    }
    let mut len = 0;
    // SAFETY: a string keeps its UTF-8 for as long as it lives.
    unsafe {
        let start = ffi::PyUnicode_AsUTF8AndSize(object.as_ptr(), &mut len);
        if start.is_null() {
            ffi::PyErr_Clear();
            return None;
        }
        Some(std::slice::from_raw_parts(start.cast(), len as usize))
    }
}

/// The flags by which `match` takes an object for a sequence or a mapping.
#[inline(always)]
pub fn collection_flags(object: &Object<'_>) -> u64 {
    // SAFETY: a live object has a live class.
    let flags = unsafe { (*ffi::Py_TYPE(object.as_ptr())).tp_flags };
    u64::from((flags & (ffi::Py_TPFLAGS_SEQUENCE | ffi::Py_TPFLAGS_MAPPING)) as u8)
}
