//! A function applied to the leaves of one or more structures.

use pyo3::exceptions::{PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::compare::assert_same;
use super::flatten::flatten;
use super::kind::Policy;
use super::raw::Layout;
use super::rebuild::rebuild;
use super::{Object, Objects};
use crate::interpreter::{call, call_one};

/// `policy` is what the `expand_composites` keyword, if there is one, starts from.
pub fn map<'py>(
    function: &Object<'py>,
    structures: &[Object<'py>],
    keywords: Option<&Bound<'py, PyDict>>,
    mut policy: Policy,
) -> PyResult<Object<'py>> {
    if !function.is_callable() {
        let class = function.get_type().name()?;
        return Err(PyTypeError::new_err(format!("`func` must be callable, not {class}")));
    }
    let Some((first, others)) = structures.split_first() else {
        return Err(PyValueError::new_err("Must provide at least one structure"));
    };
    let mut check_types = true;
    for (keyword, value) in keywords.into_iter().flatten() {
        match keyword.extract()? {
            "check_types" => check_types = value.is_truthy()?,
            "expand_composites" if policy != Policy::Data => {
                policy = Policy::core(value.is_truthy()?);
            }
            other => {
                return Err(PyValueError::new_err(format!(
                    "map_structure() has no keyword `{other}`: bind it with functools.partial"
                )));
            }
        }
    }
    match others {
        [] => rebuild(first, policy, false, |leaf| call_one(function, &leaf)),
        _ => map_many(function, first, others, check_types, policy),
    }
}

#[inline(never)]
fn map_many<'py>(
    function: &Object<'py>,
    first: &Object<'py>,
    others: &[Object<'py>],
    check_types: bool,
    policy: Policy,
) -> PyResult<Object<'py>> {
    let columns = others.iter().map(|other| {
        assert_same(first, other, check_types, policy)?;
        flatten(other, policy)
    });
    let columns = columns.collect::<PyResult<Vec<_>>>()?;
    let (mut row, mut arguments) = (0, Objects::new());
    rebuild(first, policy, false, |leaf| {
        arguments.push(leaf);
        for column in &columns {
            let grown = || PyRuntimeError::new_err("The structure grew while it was being mapped");
            arguments.push(Layout::List.get(column, row).ok_or_else(grown)?);
        }
        row += 1;
        call(function, Layout::Tuple.take(first.py(), &mut arguments, 0)?.cast::<PyTuple>()?)
    })
}
