//! From leaves back to a structure.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyList;

use super::Object;
use super::flatten::flatten;
use super::kind::{Kind, Policy};
use super::raw::Layout;
use super::rebuild::rebuild;

pub fn pack<'py>(
    structure: &Object<'py>,
    flat: &Object<'py>,
    policy: Policy,
) -> PyResult<Object<'py>> {
    let (flat, layout) = match Policy::Core.kind(flat)? {
        Kind::List => (flat.clone(), Layout::List),
        Kind::Tuple => (flat.clone(), Layout::Tuple),
        Kind::Leaf => {
            return Err(PyTypeError::new_err(format!(
                "`flat_sequence` must be a list or tuple of leaves, not {}",
                flat.get_type().name()?
            )));
        }
        _ => {
            let items = (0..flat.len()?).map(|index| flat.get_item(index));
            let items = items.collect::<PyResult<Vec<_>>>()?;
            (PyList::new(flat.py(), items)?.into_any(), Layout::List)
        }
    };
    let miscount = || match flatten(structure, policy) {
        Ok(leaves) => PyValueError::new_err(format!(
            "Could not pack the sequence: the structure has {} leaves, but `flat_sequence` has {}",
            Layout::List.len(&leaves),
            layout.len(&flat)
        )),
        Err(error) => error,
    };
    let mut used = 0;
    let packed = rebuild(structure, policy, false, |_| {
        used += 1;
        layout.get(&flat, used - 1).ok_or_else(miscount)
    })?;
    if used == layout.len(&flat) { Ok(packed) } else { Err(miscount()) }
}
