//! From a structure to its leaves.

use pyo3::prelude::*;

use super::kind::{Kind, Policy};
use super::raw::Layout;
use super::walk::Walk;
use super::{Object, Objects, push};

pub fn flatten<'py>(structure: &Object<'py>, policy: Policy) -> PyResult<Object<'py>> {
    let (py, mut walk, mut leaves) = (structure.py(), Walk::default(), Objects::new());
    match policy.kind(structure)? {
        Kind::Leaf => leaves.push(structure.clone()),
        kind => walk.enter(structure.clone(), kind)?,
    }
    loop {
        match walk.next_branch(policy, |leaf| push(py, &mut leaves, leaf))? {
            Some((branch, kind)) => walk.enter(branch, kind)?,
            None if walk.leave() => {}
            None => return Layout::List.take(py, &mut leaves, 0),
        }
    }
}

/// The tuple of keys that leads to each leaf.
pub fn paths<'py>(structure: &Object<'py>, policy: Policy) -> PyResult<Object<'py>> {
    let (py, mut walk, mut paths) = (structure.py(), Walk::default(), Objects::new());
    let mut next = Some(structure.clone());
    loop {
        match next {
            Some(node) => match policy.kind(&node)? {
                Kind::Leaf => push(py, &mut paths, walk.path(py)?.into_any())?,
                kind => walk.enter(node, kind)?,
            },
            None if walk.leave() => {}
            None => return Layout::List.take(py, &mut paths, 0),
        }
        next = walk.next()?;
    }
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
