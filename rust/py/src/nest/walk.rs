//! A cursor in a structure. It keeps its own stack, so depth costs none of the thread's.

use pyo3::exceptions::{PyRecursionError, PyRuntimeError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use smallvec::SmallVec;

use super::Object;
use super::children::{self, Child, Children};
use super::kind::{Kind, Policy};
use super::raw::{self, Layout};

const MAX_DEPTH: usize = 4096;

/// A node that the walk is inside.
pub struct Frame<'py> {
    pub node: Object<'py>,
    pub kind: Kind,
    pub len: usize,
    /// How many children the walk has taken.
    taken: usize,
    /// Where this node's children start, unless they are read in place.
    start: usize,
}

#[derive(Default)]
pub struct Walk<'py> {
    frames: SmallVec<[Frame<'py>; 8]>,
    children: Children<'py>,
}

impl<'py> Walk<'py> {
    /// Steps into `node`, which is no leaf.
    #[inline(always)]
    pub fn enter(&mut self, node: Object<'py>, kind: Kind) -> PyResult<()> {
        if self.frames.len() >= 4 {
            self.check_depth(&node)?;
        }
        let start = self.children.len();
        let len = match kind {
            Kind::List => Layout::List.len(&node),
            Kind::Tuple | Kind::PlainNamedTuple | Kind::NamedTuple => Layout::Tuple.len(&node),
            Kind::Dict => {
                children::of_dict(node.cast::<PyDict>()?, &mut self.children)?;
                self.children.len() - start
            }
            _ => {
                children::of_other(&node, kind, &mut self.children)?;
                self.children.len() - start
            }
        };
        self.frames.push(Frame { node, kind, len, taken: 0, start });
        Ok(())
    }

    /// Finds a cycle within a few turns, as Brent's method does, so a wide one fills no memory.
    #[inline]
    fn check_depth(&self, node: &Object<'py>) -> PyResult<()> {
        let depth = self.frames.len();
        if self.frames[(1 << depth.ilog2()) - 1].node.is(node) {
            let class = node.get_type().name()?;
            return Err(PyRecursionError::new_err(format!(
                "The structure has a cycle: a {class} contains itself"
            )));
        }
        if depth >= MAX_DEPTH {
            return Err(PyRecursionError::new_err(format!(
                "The structure is nested more than {MAX_DEPTH} levels deep"
            )));
        }
        Ok(())
    }

    /// The next child of the innermost node.
    #[inline(always)]
    pub fn next(&mut self) -> PyResult<Option<Object<'py>>> {
        let Some(frame) = self.frames.last_mut().filter(|frame| frame.taken < frame.len) else {
            return Ok(None);
        };
        let index = frame.taken;
        frame.taken += 1;
        let child = match frame.kind {
            Kind::List => Layout::List.get(&frame.node, index),
            Kind::Tuple | Kind::PlainNamedTuple | Kind::NamedTuple => {
                Layout::Tuple.get(&frame.node, index)
            }
            _ => self.children[frame.start + index].value.take(),
        };
        if child.is_none() { Err(list_changed()) } else { Ok(child) }
    }

    /// Gives `visit` the next children of the innermost node for as long as they are leaves, and
    /// returns the first that is none. This loop is where flattening and mapping spend their time.
    #[inline(always)]
    pub fn next_branch(
        &mut self,
        policy: Policy,
        mut visit: impl FnMut(Object<'py>) -> PyResult<()>,
    ) -> PyResult<Option<(Object<'py>, Kind)>> {
        let Some(Frame { node, kind, len, taken, start }) = self.frames.last_mut() else {
            return Ok(None);
        };
        macro_rules! scan {
            ($index:ident => $child:expr) => {
                for $index in *taken..*len {
                    let Some(child) = $child else { return Err(list_changed()) };
                    match policy.kind(&child)? {
                        Kind::Leaf => visit(child)?,
                        kind => {
                            *taken = $index + 1;
                            return Ok(Some((child, kind)));
                        }
                    }
                }
            };
        }
        match kind {
            Kind::List => scan!(index => Layout::List.get(node, index)),
            Kind::Tuple | Kind::PlainNamedTuple | Kind::NamedTuple => {
                scan!(index => Layout::Tuple.get(node, index));
            }
            _ => {
                let children = &mut self.children[*start..];
                scan!(index => children[index].value.take());
            }
        }
        *taken = *len;
        Ok(None)
    }

    /// Steps out of the innermost node. Returns whether the walk is still inside another.
    #[inline(always)]
    pub fn leave(&mut self) -> bool {
        if let Some(frame) = self.frames.pop() {
            raw::truncate(&mut self.children, frame.start);
        }
        !self.frames.is_empty()
    }

    /// The innermost node, and its children unless they are read in place.
    #[inline(always)]
    pub fn top(&mut self) -> (&Frame<'py>, &mut [Child<'py>]) {
        let frame = &self.frames[self.frames.len() - 1];
        (frame, &mut self.children[frame.start..])
    }

    fn key(&self, frame: &Frame<'py>, index: usize) -> PyResult<Object<'py>> {
        let py = frame.node.py();
        let key = match frame.kind {
            Kind::PlainNamedTuple | Kind::NamedTuple => {
                Some(frame.node.getattr(intern!(py, "_fields"))?.get_item(index)?)
            }
            Kind::List | Kind::Tuple => None,
            _ => self.children[frame.start + index].key.clone(),
        };
        key.map_or_else(|| Ok(index.into_pyobject(py)?.into_any()), Ok)
    }

    /// The keys of the innermost node, in the order of flattening.
    pub fn keys(&self) -> PyResult<Vec<Object<'py>>> {
        let frame = &self.frames[self.frames.len() - 1];
        (0..frame.len).map(|index| self.key(frame, index)).collect()
    }

    /// The keys from the root to the child taken last.
    pub fn path(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let taken = self.frames.iter().filter(|frame| frame.taken > 0);
        let keys = taken.map(|frame| self.key(frame, frame.taken - 1));
        PyTuple::new(py, keys.collect::<PyResult<Vec<_>>>()?)
    }
}

#[cold]
fn list_changed() -> PyErr {
    PyRuntimeError::new_err("A list shrank while nest was walking it: work on a copy")
}
