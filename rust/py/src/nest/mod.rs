//! The engine of `tinytf.nest` and `tinytf.data.nest`.

mod children;
mod compare;
mod flatten;
mod kind;
mod map;
mod pack;
mod raw;
mod rebuild;
mod walk;

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};
use smallvec::{Array, CollectionAllocErr, SmallVec};

use kind::{Kind, Policy};

type Object<'py> = Bound<'py, PyAny>;
type Objects<'py> = SmallVec<[Object<'py>; 32]>;

/// The Python half: error messages, keys of odd types, and rebuilding users' classes.
fn support(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let import = || py.import("tinytf._values.nest_support").map(Bound::unbind);
    Ok(MODULE.get_or_try_init(py, import)?.bind(py))
}

fn out_of_memory(_: CollectionAllocErr) -> PyErr {
    PyMemoryError::new_err("The structure has more leaves than memory can hold")
}

/// An endless structure ends in Ctrl-C or a `MemoryError`, where a plain push would abort.
#[inline(always)]
fn push<A: Array>(py: Python<'_>, items: &mut SmallVec<A>, item: A::Item) -> PyResult<()> {
    #[cold]
    fn grow<A: Array>(py: Python<'_>, items: &mut SmallVec<A>) -> PyResult<()> {
        py.check_signals()?;
        items.try_reserve(items.len().max(256)).map_err(out_of_memory)
    }
    if items.len() == items.capacity() {
        grow(py, items)?;
    }
    items.push(item);
    Ok(())
}

fn core_policy(expand_composites: Option<&Object<'_>>) -> PyResult<Policy> {
    Ok(Policy::core(expand_composites.map_or(Ok(false), |flag| flag.is_truthy())?))
}

// The four most called verbs are public as they stand, since a wrapper would double their cost.

/// Whether `seq` is a mapping, a sequence other than a string, or a class that opts in.
#[pyfunction]
fn is_nested(seq: &Object<'_>) -> PyResult<bool> {
    Ok(Policy::Core.kind(seq)? != Kind::Leaf)
}

/// The leaves of `structure` in a list. Mappings give theirs in the order of their sorted keys.
#[pyfunction(name = "flatten", signature = (structure, expand_composites = None))]
#[pyo3(text_signature = "(structure, expand_composites=False)")]
fn core_flatten<'py>(
    structure: &Object<'py>,
    expand_composites: Option<&Object<'py>>,
) -> PyResult<Object<'py>> {
    flatten::flatten(structure, core_policy(expand_composites)?)
}

/// A structure like `structure` whose leaves are `flat_sequence`: the inverse of `flatten`.
#[pyfunction(signature = (structure, flat_sequence, expand_composites = None))]
#[pyo3(text_signature = "(structure, flat_sequence, expand_composites=False)")]
fn pack_sequence_as<'py>(
    structure: &Object<'py>,
    flat_sequence: &Object<'py>,
    expand_composites: Option<&Object<'py>>,
) -> PyResult<Object<'py>> {
    pack::pack(structure, flat_sequence, core_policy(expand_composites)?)
}

/// A structure like the first, with `func` of the matching leaves of all the structures.
///
/// The keywords are `check_types` and `expand_composites`.
#[pyfunction(signature = (func, *structure, **kwargs))]
fn map_structure<'py>(
    func: &Object<'py>,
    structure: &Bound<'py, PyTuple>,
    kwargs: Option<&Bound<'py, PyDict>>,
) -> PyResult<Object<'py>> {
    map::map(func, structure.as_slice(), kwargs, Policy::Core)
}

/// Every verb, under one policy.
#[pyclass(frozen, module = "tinytf._native")]
struct Nest(Policy);

#[pymethods]
impl Nest {
    #[new]
    #[pyo3(signature = (*, for_data = false, expand_composites = false))]
    fn new(for_data: bool, expand_composites: bool) -> Self {
        Self(if for_data { Policy::Data } else { Policy::core(expand_composites) })
    }

    fn is_nested(&self, value: &Object<'_>) -> PyResult<bool> {
        Ok(self.0.kind(value)? != Kind::Leaf)
    }

    fn flatten<'py>(&self, structure: &Object<'py>) -> PyResult<Object<'py>> {
        flatten::flatten(structure, self.0)
    }

    fn paths<'py>(&self, structure: &Object<'py>) -> PyResult<Object<'py>> {
        flatten::paths(structure, self.0)
    }

    fn children<'py>(&self, node: &Object<'py>) -> PyResult<Vec<Object<'py>>> {
        flatten::children(node, self.0)
    }

    fn with_children<'py>(
        &self,
        node: &Object<'py>,
        children: Vec<Object<'py>>,
    ) -> PyResult<Object<'py>> {
        rebuild::with_children(node, self.0, children)
    }

    fn pack<'py>(&self, structure: &Object<'py>, flat: &Object<'py>) -> PyResult<Object<'py>> {
        pack::pack(structure, flat, self.0)
    }

    fn map<'py>(
        &self,
        func: &Object<'py>,
        structures: &Bound<'py, PyTuple>,
        keywords: &Bound<'py, PyDict>,
    ) -> PyResult<Object<'py>> {
        map::map(func, structures.as_slice(), Some(keywords), self.0)
    }

    fn list_to_tuple<'py>(&self, structure: &Object<'py>) -> PyResult<Object<'py>> {
        rebuild::rebuild(structure, self.0, true, Ok)
    }

    fn assert_same<'py>(
        &self,
        a: &Object<'py>,
        b: &Object<'py>,
        check_types: bool,
    ) -> PyResult<()> {
        compare::assert_same(a, b, check_types, self.0)
    }

    fn flatten_up_to<'py>(
        &self,
        shallow: &Object<'py>,
        input: &Object<'py>,
        check_types: bool,
    ) -> PyResult<Object<'py>> {
        compare::flatten_up_to(shallow, input, check_types, self.0)
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(is_nested, module)?)?;
    module.add_function(wrap_pyfunction!(core_flatten, module)?)?;
    module.add_function(wrap_pyfunction!(pack_sequence_as, module)?)?;
    module.add_function(wrap_pyfunction!(map_structure, module)?)?;
    module.add_function(wrap_pyfunction!(kind::register_data_leaf, module)?)?;
    module.add_class::<Nest>()
}
