//! A copy of a structure with other leaves.

use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};

use super::children::Child;
use super::kind::{Kind, Policy};
use super::raw::{self, Layout};
use super::walk::Walk;
use super::{Object, Objects, push, support};

/// `structure` with `replace(leaf)` for each leaf, called in the order of flattening.
#[inline(always)]
pub fn rebuild<'py>(
    structure: &Object<'py>,
    policy: Policy,
    lists_to_tuples: bool,
    mut replace: impl FnMut(Object<'py>) -> PyResult<Object<'py>>,
) -> PyResult<Object<'py>> {
    let py = structure.py();
    let (mut walk, mut built) = (Walk::default(), Objects::new());
    match policy.kind(structure)? {
        Kind::Leaf => return replace(structure.clone()),
        kind => walk.enter(structure.clone(), kind)?,
    }
    loop {
        match walk.next_branch(policy, |leaf| push(py, &mut built, replace(leaf)?))? {
            Some((branch, kind)) => walk.enter(branch, kind)?,
            None => {
                let node = node_like_top(&mut walk, &mut built, lists_to_tuples)?;
                if !walk.leave() {
                    return Ok(node);
                }
                push(py, &mut built, node)?;
            }
        }
    }
}

/// A node like `node`, with these children in the order of flattening.
pub fn with_children<'py>(
    node: &Object<'py>,
    policy: Policy,
    children: Vec<Object<'py>>,
) -> PyResult<Object<'py>> {
    let mut walk = Walk::default();
    walk.enter(node.clone(), policy.kind(node)?)?;
    if walk.top().0.len != children.len() {
        return Err(PyValueError::new_err("The number of children has changed"));
    }
    node_like_top(&mut walk, &mut Objects::from_vec(children), false)
}

/// Makes a node like the walk's innermost one from the last items of `built`.
#[inline(always)]
fn node_like_top<'py>(
    walk: &mut Walk<'py>,
    built: &mut Objects<'py>,
    lists_to_tuples: bool,
) -> PyResult<Object<'py>> {
    let (frame, children) = walk.top();
    let (node, start) = (&frame.node, built.len() - frame.len);
    let py = node.py();
    match frame.kind {
        _ if lists_to_tuples && node.is_instance_of::<PyList>() => {
            Layout::Tuple.take(py, built, start)
        }
        Kind::List => Layout::List.take(py, built, start),
        Kind::Tuple => Layout::Tuple.take(py, built, start),
        Kind::PlainNamedTuple => raw::take_as_class_of(node, built, start),
        Kind::Dict => {
            let dict = PyDict::new(py);
            for child in in_own_order(children, built, start) {
                dict.set_item(&child.key, &child.value)?;
            }
            Ok(dict.into_any())
        }
        Kind::Mapping => mapping_like(node, in_own_order(children, built, start)),
        kind => other_like(node, kind, Layout::Tuple.take(py, built, start)?),
    }
}

/// Gives a mapping's sorted children their new values, and undoes the sort.
#[inline(always)]
fn in_own_order<'a, 'py>(
    children: &'a mut [Child<'py>],
    built: &mut Objects<'py>,
    start: usize,
) -> &'a [Child<'py>] {
    for (child, value) in children.iter_mut().zip(built.drain(start..)) {
        child.value = Some(value);
    }
    for index in 0..children.len() {
        while children[index].position != index {
            children.swap(index, children[index].position);
        }
    }
    children
}

#[inline(never)]
fn mapping_like<'py>(node: &Object<'py>, children: &[Child<'py>]) -> PyResult<Object<'py>> {
    let py = node.py();
    let items = PyList::new(py, children.iter().map(|child| (&child.key, &child.value)))?;
    support(py)?.call_method1(intern!(py, "mapping_like"), (node, items))
}

#[inline(never)]
fn other_like<'py>(node: &Object<'py>, kind: Kind, items: Object<'py>) -> PyResult<Object<'py>> {
    let py = node.py();
    match kind {
        Kind::NamedTuple => node.get_type().call1(items.cast::<PyTuple>()?),
        Kind::Attrs => support(py)?.call_method1(intern!(py, "attrs_like"), (node, items)),
        Kind::Composite => node.call_method1("_with_nest_components", (items.get_item(0)?,)),
        Kind::Custom => {
            let metadata = node.call_method0("__tf_flatten__")?.get_item(0)?;
            node.call_method1("__tf_unflatten__", (metadata, items))
        }
        _ => support(py)?.call_method1(intern!(py, "sequence_like"), (node, items)),
    }
}
