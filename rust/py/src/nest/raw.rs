//! The calls into CPython that PyO3 lacks or makes slower than the engine can afford.

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};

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

/// `tuple.__new__(type(like), items)`, which is all that a namedtuple's own constructor does.
pub fn tuple_of_class<'py>(like: &Object<'py>, items: Object<'py>) -> PyResult<Object<'py>> {
    let class = like.cast::<PyTuple>()?.get_type();
    let arguments = PyTuple::new(like.py(), [items])?;
    // SAFETY: the class is a subclass of tuple, whose `tp_new` is always set.
    unsafe {
        let new = (*std::ptr::addr_of!(ffi::PyTuple_Type)).tp_new.unwrap_unchecked();
        let made = new(class.as_type_ptr(), arguments.as_ptr(), std::ptr::null_mut());
        Bound::from_owned_ptr_or_err(like.py(), made)
    }
}
