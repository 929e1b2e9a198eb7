//! From a structure to its leaves.

use pyo3::prelude::*;

use super::kind::{Kind, Policy};
use super::raw::Layout;
use super::walk::Walk;
use super::{Object, Objects, push};

/// Calls `visit` with each leaf in order.
#[inline(always)]
fn for_each_leaf<'py>(
    structure: &Object<'py>,
    policy: Policy,
    mut visit: impl FnMut(&Walk<'py>, Object<'py>) -> PyResult<()>,
) -> PyResult<()> {
    let mut walk = Walk::default();
    let mut node = structure.clone();
    loop {
        match policy.kind(&node)? {
            Kind::Leaf => visit(&walk, node)?,
            kind => walk.enter(node, kind)?,
        }
        node = loop {
            match walk.next()? {
                Some(child) => break child,
                None if walk.leave() => {}
                None => return Ok(()),
            }
        };
    }
}

pub fn flatten<'py>(structure: &Object<'py>, policy: Policy) -> PyResult<Object<'py>> {
    let (py, mut leaves) = (structure.py(), Objects::new());
    for_each_leaf(structure, policy, |_, leaf| push(py, &mut leaves, leaf))?;
    Layout::List.take(py, &mut leaves, 0)
}

/// The tuple of keys that leads to each leaf.
pub fn paths<'py>(structure: &Object<'py>, policy: Policy) -> PyResult<Object<'py>> {
    let (py, mut paths) = (structure.py(), Objects::new());
    for_each_leaf(structure, policy, |walk, _| push(py, &mut paths, walk.path(py)?.into_any()))?;
    Layout::List.take(py, &mut paths, 0)
}

/// The direct children of a node; a leaf has none.
pub fn children<'py>(node: &Object<'py>, policy: Policy) -> PyResult<Vec<Object<'py>>> {
    let mut walk = Walk::default();
    match policy.kind(node)? {
        Kind::Leaf => {}
        kind => walk.enter(node.clone(), kind)?,
    }
    std::iter::from_fn(|| walk.next().transpose()).collect()
}
