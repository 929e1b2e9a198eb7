//! Walking two structures in step.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use pyo3::{PyTypeInfo, intern};

use super::kind::{Kind, Policy};
use super::raw::Layout;
use super::walk::Walk;
use super::{Object, Objects, push, support};

/// The nodes at one place in both structures.
struct Pair<'py> {
    nodes: [Object<'py>; 2],
    kinds: [Kind; 2],
}

impl<'py> Pair<'py> {
    fn new(a: Object<'py>, b: Object<'py>, policy: Policy) -> PyResult<Self> {
        Ok(Self { kinds: [policy.kind(&a)?, policy.kind(&b)?], nodes: [a, b] })
    }

    fn both(&self, test: fn(Kind) -> bool) -> bool {
        self.kinds.into_iter().all(test)
    }

    /// Whether the classes are the same, or differ in a way that never matters.
    fn have_like_classes(&self) -> PyResult<bool> {
        let [a, b] = &self.nodes;
        if a.get_type_ptr() == b.get_type_ptr() {
            return Ok(true);
        }
        if self.both(Kind::is_namedtuple) {
            let fields = intern!(a.py(), "_fields");
            let same_name = a.get_type().name()?.as_any().eq(b.get_type().name()?)?;
            return Ok(same_name && a.getattr(fields)?.eq(b.getattr(fields)?)?);
        }
        Ok(self.both(Kind::is_mapping) || self.nodes.iter().all(|n| n.is_instance_of::<PyList>()))
    }

    /// Composite tensors match if their class and dtype do.
    fn check_composites(&self, walk: &Walk<'py>) -> PyResult<()> {
        let [a, b] = &self.nodes;
        if !self.kinds.contains(&Kind::Composite)
            || (a.get_type().is(b.get_type()) && a.getattr("dtype")?.eq(b.getattr("dtype")?)?)
        {
            return Ok(());
        }
        Err(self.mismatch::<PyValueError>(walk))
    }

    fn mismatch<E: PyTypeInfo>(&self, walk: &Walk<'py>) -> PyErr {
        mismatch::<E>(walk, &self.nodes)
    }
}

/// An error that names the walk's place and what each structure has there.
#[cold]
fn mismatch<'py, E: PyTypeInfo>(walk: &Walk<'py>, [a, b]: &[Object<'py>; 2]) -> PyErr {
    let describe = || support(a.py())?.call_method1("mismatch", (walk.path(a.py())?, a, b));
    describe().map_or_else(|error| error, |text| PyErr::new::<E, _>(text.unbind()))
}

/// A difference between the innermost nodes of both walks.
#[cold]
fn mismatch_of_tops<'py>(first: &mut Walk<'py>, second: &mut Walk<'py>) -> PyErr {
    let nodes = [first.top().0.node.clone(), second.top().0.node.clone()];
    first.leave();
    mismatch::<PyValueError>(first, &nodes)
}

fn have_same_keys<'py>(first: &mut Walk<'py>, second: &mut Walk<'py>) -> PyResult<bool> {
    let ((_, ours), (frame, theirs)) = (first.top(), second.top());
    if !frame.kind.is_mapping() || ours.len() != theirs.len() {
        return Ok(false);
    }
    for (a, b) in ours.iter().zip(theirs) {
        if let (Some(a), Some(b)) = (&a.key, &b.key)
            && !a.is(b)
            && !a.eq(b)?
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The next pair of nodes, or None at the end.
fn advance<'py>(
    first: &mut Walk<'py>,
    second: &mut Walk<'py>,
    policy: Policy,
) -> PyResult<Option<Pair<'py>>> {
    loop {
        match (first.next()?, second.next()?) {
            (Some(a), Some(b)) => return Pair::new(a, b, policy).map(Some),
            (None, None) if first.leave() & second.leave() => {}
            (None, None) => return Ok(None),
            _ => return Err(mismatch_of_tops(first, second)),
        }
    }
}

pub fn assert_same<'py>(
    a: &Object<'py>,
    b: &Object<'py>,
    check_types: bool,
    policy: Policy,
) -> PyResult<()> {
    let (mut first, mut second) = (Walk::default(), Walk::default());
    let mut next = Some(Pair::new(a.clone(), b.clone(), policy)?);
    while let Some(pair) = next {
        if pair.kinds != [Kind::Leaf; 2] {
            if pair.kinds.contains(&Kind::Leaf) {
                return Err(pair.mismatch::<PyValueError>(&first));
            }
            pair.check_composites(&first)?;
            if check_types && !pair.have_like_classes()? {
                return Err(pair.mismatch::<PyTypeError>(&first));
            }
            let Pair { nodes: [a, b], kinds } = pair;
            first.enter(a, kinds[0])?;
            second.enter(b, kinds[1])?;
            if check_types && kinds[0].is_mapping() && !have_same_keys(&mut first, &mut second)? {
                return Err(mismatch_of_tops(&mut first, &mut second));
            }
        }
        next = advance(&mut first, &mut second, policy)?;
    }
    Ok(())
}

/// The parts of `input` that stand where `shallow` has leaves.
pub fn flatten_up_to<'py>(
    shallow: &Object<'py>,
    input: &Object<'py>,
    check_types: bool,
    policy: Policy,
) -> PyResult<Object<'py>> {
    let (py, mut parts) = (shallow.py(), Objects::new());
    let (mut first, mut second) = (Walk::default(), Walk::default());
    let mut next = Some(Pair::new(shallow.clone(), input.clone(), policy)?);
    while let Some(pair) = next {
        if pair.kinds[0] == Kind::Leaf {
            let [_, part] = pair.nodes;
            push(py, &mut parts, part)?;
        } else {
            enter_shallow(pair, &mut first, &mut second, check_types, policy)?;
        }
        next = advance(&mut first, &mut second, policy)?;
    }
    Layout::List.take(py, &mut parts, 0)
}

fn enter_shallow<'py>(
    pair: Pair<'py>,
    first: &mut Walk<'py>,
    second: &mut Walk<'py>,
    check_types: bool,
    policy: Policy,
) -> PyResult<()> {
    let is_core = policy != Policy::Data;
    let is_instance = pair.nodes[1].is_instance(&pair.nodes[0].get_type())?;
    if pair.kinds[1] == Kind::Leaf
        || (check_types && !is_instance && !(is_core && pair.have_like_classes()?))
    {
        return Err(pair.mismatch::<PyTypeError>(first));
    }
    pair.check_composites(first)?;
    let Pair { nodes: [a, b], kinds } = pair;
    first.enter(a, kinds[0])?;
    second.enter(b, kinds[1])?;
    let needs_keys = kinds[0].is_mapping() && (is_core || check_types);
    if first.top().0.len != second.top().0.len || (needs_keys && !have_same_keys(first, second)?) {
        return Err(mismatch_of_tops(first, second));
    }
    let both_have_names = kinds[0].has_fields() && (kinds[1].has_fields() || kinds[1].is_mapping());
    if is_core && !is_instance && both_have_names {
        pair_by_name(first, second)?;
    }
    Ok(())
}

/// Puts the children of the second walk's innermost node in the first's order, if the names agree.
fn pair_by_name<'py>(first: &mut Walk<'py>, second: &mut Walk<'py>) -> PyResult<()> {
    let py = second.top().0.node.py();
    let by_name = PyDict::new(py);
    for key in second.keys()? {
        by_name.set_item(key, second.next()?)?;
    }
    let items = first.keys()?.into_iter().map(|key| by_name.get_item(key));
    let items = items.collect::<PyResult<Option<Vec<_>>>>()?;
    let items = items.unwrap_or_else(|| by_name.values().into_iter().collect());
    second.leave();
    second.enter(PyTuple::new(py, items)?.into_any(), Kind::Tuple)
}
