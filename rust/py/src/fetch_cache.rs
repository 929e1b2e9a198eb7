//! Lets a repeated `Session.run` skip the Python fetch mappers.
//!
//! A key describes the fetches and the feeds' keys by structure, so a container that changed
//! between runs gives another key. Only leaves are keyed by identity, and the entry keeps them
//! alive so that their addresses stay theirs.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};
use smallvec::SmallVec;

use crate::interpreter::call;

/// Deeper fetches, and cyclic ones, take the mappers' path.
const MAX_DEPTH: usize = 32;

/// These are no object's address.
const LIST: usize = 1;
const DICT: usize = 2;
const TEXT: usize = 3;
const FEEDS: usize = 4;

pub struct Key<'py> {
    pub words: SmallVec<[usize; 32]>,
    /// The objects whose addresses are among the words, if they are being collected.
    pub objects: Option<Vec<Bound<'py, PyAny>>>,
}

impl<'py> Key<'py> {
    /// Extends the key; `None` if this call cannot be cached.
    #[inline]
    pub fn describe(
        &mut self,
        fetches: &Bound<'py, PyAny>,
        feeds: Option<&Bound<'py, PyDict>>,
    ) -> Option<()> {
        self.structure(fetches, 0)?;
        self.words.push(FEEDS);
        feeds.into_iter().flatten().try_for_each(|(key, _)| self.leaf(&key))
    }

    fn identity(&mut self, object: &Bound<'py, PyAny>) {
        self.words.push(object.as_ptr().addr());
        if let Some(objects) = &mut self.objects {
            objects.push(object.clone());
        }
    }

    fn leaf(&mut self, leaf: &Bound<'py, PyAny>) -> Option<()> {
        let Ok(text) = leaf.cast_exact::<PyString>() else {
            self.identity(leaf);
            return Some(());
        };
        let bytes = text.to_str().ok()?.as_bytes();
        self.words.extend([TEXT, bytes.len()]);
        let word = |chunk: &[u8]| chunk.iter().fold(0, |word, &byte| word << 8 | usize::from(byte));
        self.words.extend(bytes.chunks(size_of::<usize>()).map(word));
        Some(())
    }

    fn structure(&mut self, value: &Bound<'py, PyAny>, depth: usize) -> Option<()> {
        if depth > MAX_DEPTH {
            None
        } else if let Ok(list) = value.cast_exact::<PyList>() {
            self.words.extend([LIST, list.len()]);
            list.iter().try_for_each(|item| self.structure(&item, depth + 1))
        } else if let Ok(tuple) = value.cast::<PyTuple>() {
            self.identity(tuple.get_type().as_any());
            self.words.push(tuple.len());
            tuple.iter_borrowed().try_for_each(|item| self.structure(&item, depth + 1))
        } else if let Ok(dict) = value.cast_exact::<PyDict>() {
            self.words.extend([DICT, dict.len()]);
            dict.iter().try_for_each(|(key, item)| {
                self.leaf(&key)?;
                self.structure(&item, depth + 1)
            })
        } else {
            self.leaf(value)
        }
    }
}

/// How to arrange a run's results.
pub enum Template {
    /// What an operation gives.
    Nothing,
    Result(usize),
    List(Vec<Template>),
    Tuple(Vec<Template>),
    /// A namedtuple's class and fields.
    Record(Py<PyAny>, Vec<Template>),
    Dict(Vec<Py<PyAny>>, Vec<Template>),
}

impl Template {
    /// Reads a fetch mapper's `template()`: `None`, an index, or `(kind, detail, children)`.
    pub fn parse(template: &Bound<'_, PyAny>) -> PyResult<Self> {
        let Ok(branch) = template.cast::<PyTuple>() else {
            return Ok(template.extract::<Option<usize>>()?.map_or(Self::Nothing, Self::Result));
        };
        let (kind, detail, children): (String, Bound<PyAny>, Vec<Bound<PyAny>>) =
            branch.extract()?;
        let children = children.iter().map(Self::parse).collect::<PyResult<_>>()?;
        match kind.as_str() {
            "list" => Ok(Self::List(children)),
            "tuple" => Ok(Self::Tuple(children)),
            "record" => Ok(Self::Record(detail.unbind(), children)),
            "dict" => Ok(Self::Dict(detail.extract()?, children)),
            _ => Err(PyValueError::new_err(format!("unknown kind of template: {kind}"))),
        }
    }

    pub fn build<'py>(
        &self,
        py: Python<'py>,
        results: &[Bound<'py, PyAny>],
    ) -> PyResult<Bound<'py, PyAny>> {
        let all = |children: &[Self]| {
            children
                .iter()
                .map(|child| child.build(py, results))
                .collect::<PyResult<SmallVec<[_; 8]>>>()
        };
        Ok(match self {
            Self::Nothing => py.None().into_bound(py),
            Self::Result(index) => results[*index].clone(),
            Self::List(children) => PyList::new(py, all(children)?)?.into_any(),
            Self::Tuple(children) => PyTuple::new(py, all(children)?)?.into_any(),
            Self::Record(class, children) => {
                call(class.bind(py), &PyTuple::new(py, all(children)?)?)?
            }
            Self::Dict(keys, children) => {
                let dict = PyDict::new(py);
                for (key, child) in keys.iter().zip(children) {
                    dict.set_item(key, child.build(py, results)?)?;
                }
                dict.into_any()
            }
        })
    }
}
