//! What the engine makes of each class, and the cache of those answers.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict, PyList, PyString, PyTuple, PyType};

use super::{Object, raw};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Leaf,
    /// Exactly `list`, `tuple` and `dict`.
    List,
    Tuple,
    Dict,
    /// A namedtuple whose constructor only stores its arguments.
    PlainNamedTuple,
    NamedTuple,
    Mapping,
    Attrs,
    /// A class with `__tf_flatten__` and `__tf_unflatten__`.
    Custom,
    /// A sparse tensor or indexed slices.
    Composite,
    /// Any other sequence, or a view of a mapping.
    Sequence,
}

impl Kind {
    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        match bits & 0xf {
            1 => Self::List,
            2 => Self::Tuple,
            3 => Self::Dict,
            4 => Self::PlainNamedTuple,
            5 => Self::NamedTuple,
            6 => Self::Mapping,
            7 => Self::Attrs,
            8 => Self::Custom,
            9 => Self::Composite,
            10 => Self::Sequence,
            _ => Self::Leaf,
        }
    }

    pub fn is_mapping(self) -> bool {
        matches!(self, Self::Dict | Self::Mapping)
    }

    pub fn is_namedtuple(self) -> bool {
        matches!(self, Self::PlainNamedTuple | Self::NamedTuple)
    }

    pub fn has_fields(self) -> bool {
        self.is_namedtuple() || self == Self::Attrs
    }
}

/// Which classes are structure. The number is where the policy's kind stands in a cache entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    Core = 0,
    ExpandComposites = 4,
    Data = 8,
}

/// A class's version in the high half, and its kind under each policy in the low half. A version
/// is no reference, so classes die freely, and one that was changed simply misses.
static CACHE: [AtomicU64; 1024] = [const { AtomicU64::new(u64::MAX) }; 1024];

const KINDS: u64 = 0xfff;

/// `Sequence.register` and `Mapping.register` change a class's flags, but not its version.
#[inline(always)]
fn key(version: u32, object: &Object<'_>) -> u64 {
    u64::from(version) << 32 | raw::collection_flags(object) << KINDS.count_ones()
}

impl Policy {
    pub fn core(expand_composites: bool) -> Self {
        if expand_composites { Self::ExpandComposites } else { Self::Core }
    }

    #[inline(always)]
    pub fn kind(self, object: &Object<'_>) -> PyResult<Kind> {
        let version = raw::class_version(object);
        let mut entry = CACHE[version as usize % CACHE.len()].load(Relaxed);
        if entry & !KINDS != key(version, object) {
            entry = learn(object)?;
        }
        Ok(Kind::from_bits(entry >> self as u32))
    }
}

#[cold]
#[inline(never)]
fn learn(object: &Object<'_>) -> PyResult<u64> {
    let (class, version) = (object.get_type(), raw::class_version(object));
    let expanded = classify(&class)?;
    let core = if expanded == Kind::Composite { Kind::Leaf } else { expanded };
    let is_data_leaf = class.is_subclass_of::<PyList>()?
        || class.is_subclass(&data_leaves(class.py()).to_tuple())?;
    let data = if is_data_leaf { Kind::Leaf } else { core };
    let entry = key(version, object)
        | (core as u64) << Policy::Core as u32
        | (expanded as u64) << Policy::ExpandComposites as u32
        | (data as u64) << Policy::Data as u32;
    // A class without a version has just got one from the look-ups, and is stored next time.
    if version != 0 {
        CACHE[version as usize % CACHE.len()].store(entry, Relaxed);
    }
    Ok(entry)
}

fn classify(class: &Bound<'_, PyType>) -> PyResult<Kind> {
    let py = class.py();
    let abc = py.import("collections.abc")?;
    let is_attrs = class.hasattr(pyo3::intern!(py, "__attrs_attrs__"))?;
    Ok(if class.is(py.get_type::<PyList>()) {
        Kind::List
    } else if class.is(py.get_type::<PyTuple>()) {
        Kind::Tuple
    } else if class.is(py.get_type::<PyDict>()) {
        Kind::Dict
    } else if class.is_subclass_of::<PyString>()? || class.is_subclass_of::<PyBytes>()? {
        Kind::Leaf
    } else if class.hasattr("_nest_components")? {
        Kind::Composite
    } else if class.is_subclass(&abc.getattr("Mapping")?)? {
        Kind::Mapping
    } else if is_attrs {
        Kind::Attrs
    } else if class.is_subclass_of::<PyTuple>()? && class.hasattr("_fields")? {
        let is_plain = super::support(py)?.call_method1("only_stores_fields", (class,))?;
        if is_plain.is_truthy()? { Kind::PlainNamedTuple } else { Kind::NamedTuple }
    } else if class.hasattr("__tf_flatten__")? && class.hasattr("__tf_unflatten__")? {
        Kind::Custom
    } else if class.is_subclass(&abc.getattr("Sequence")?)?
        || class.is_subclass(&abc.getattr("MappingView")?)?
    {
        Kind::Sequence
    } else {
        Kind::Leaf
    })
}

fn data_leaves(py: Python<'_>) -> &Bound<'_, PyList> {
    static CLASSES: PyOnceLock<Py<PyList>> = PyOnceLock::new();
    CLASSES.get_or_init(py, || PyList::empty(py).unbind()).bind(py)
}

/// Makes instances of `class` leaves for `tinytf.data.nest`.
#[pyfunction]
pub fn register_data_leaf(class: &Bound<'_, PyType>) -> PyResult<()> {
    data_leaves(class.py()).append(class)?;
    CACHE.iter().for_each(|entry| entry.store(u64::MAX, Relaxed));
    Ok(())
}
