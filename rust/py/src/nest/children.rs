//! The children of a node that is no plain list or tuple, in the order of flattening.

use std::cmp::Ordering;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyList, PyString};
use smallvec::SmallVec;

use super::kind::Kind;
use super::{Object, push, raw, support};

pub struct Child<'py> {
    /// None where the key is the index.
    pub key: Option<Object<'py>>,
    /// None once the walk has taken it.
    pub value: Option<Object<'py>>,
    /// The place in a mapping's own order.
    pub position: usize,
    /// Orders the keys, as far as 64 bits can.
    rank: u64,
}

pub type Children<'py> = SmallVec<[Child<'py>; 16]>;

/// Appends the children of an exact dict.
#[inline(always)]
pub fn of_dict<'py>(dict: &Bound<'py, PyDict>, children: &mut Children<'py>) -> PyResult<()> {
    let start = children.len();
    children.try_reserve(dict.len()).map_err(super::out_of_memory)?;
    let mut position = 0;
    raw::for_each_item(dict, |key, value| {
        children.push(Child { key: Some(key), value: Some(value), position, rank: 0 });
        position += 1;
    });
    sort(dict.py(), &mut children[start..])
}

/// Appends the children of any other node.
#[inline(never)]
pub fn of_other<'py>(node: &Object<'py>, kind: Kind, children: &mut Children<'py>) -> PyResult<()> {
    let (py, start) = (node.py(), children.len());
    let mut add = |key, value| {
        let position = children.len() - start;
        push(py, children, Child { key, value: Some(value), position, rank: 0 })
    };
    match kind {
        Kind::Mapping => {
            // A look-up may reorder the mapping, as in an LRU cache.
            for key in py.get_type::<PyList>().call1((node,))?.try_iter()? {
                let key = key?;
                let value = node.get_item(&key)?;
                add(Some(key), value)?;
            }
            sort(py, &mut children[start..])?;
        }
        Kind::Attrs => {
            for field in node.get_type().getattr(intern!(py, "__attrs_attrs__"))?.try_iter()? {
                let name = field?.getattr(intern!(py, "name"))?;
                let value = node.getattr(name.cast::<PyString>()?)?;
                add(Some(name), value)?;
            }
        }
        Kind::Composite => {
            let components = node.call_method0(intern!(py, "_nest_components"))?;
            add(Some(node.get_type().name()?.into_any()), components)?;
        }
        _ => {
            let items = match kind {
                Kind::Custom => node.call_method0(intern!(py, "__tf_flatten__"))?.get_item(1)?,
                _ => node.clone(),
            };
            for item in items.try_iter()? {
                add(None, item?)?;
            }
        }
    }
    Ok(())
}

/// UTF-8 sorts as code points do.
#[inline(always)]
fn text<'a>(child: &'a Child<'_>) -> Option<&'a [u8]> {
    raw::utf8(child.key.as_ref()?)
}

/// The first eight bytes as a big-endian number. Overlapping reads spare short keys a loop.
#[inline(always)]
fn text_rank(child: &Child<'_>) -> Option<u64> {
    let bytes = text(child)?;
    let len = bytes.len();
    let byte = |index: usize| u64::from(bytes[index]) << (56 - 8 * index);
    let word = |chunk: &[u8; 4]| u64::from(u32::from_be_bytes(*chunk));
    Some(match (bytes.first_chunk(), bytes.first_chunk().zip(bytes.last_chunk())) {
        (Some(head), _) => u64::from_be_bytes(*head),
        (_, Some((head, tail))) => word(head) << 32 | word(tail) << (64 - 8 * len),
        _ if len == 0 => 0,
        _ => byte(0) | byte(len / 2) | byte(len - 1),
    })
}

fn integer_rank(child: &Child<'_>) -> Option<u64> {
    let integer: i64 = child.key.as_ref()?.cast_exact::<PyInt>().ok()?.extract().ok()?;
    Some(integer.cast_unsigned() ^ 1 << 63)
}

#[inline(always)]
fn rank_all(children: &mut [Child<'_>], rank: impl Fn(&Child<'_>) -> Option<u64>) -> bool {
    children.iter_mut().all(|child| rank(child).map(|rank| child.rank = rank).is_some())
}

#[inline(always)]
fn sort(py: Python<'_>, children: &mut [Child<'_>]) -> PyResult<()> {
    if children.len() < 2 {
        return Ok(());
    }
    if !rank_all(children, text_rank) {
        rank_other_keys(py, children)?;
    }
    let order = |a: &Child<'_>, b: &Child<'_>| a.rank.cmp(&b.rank).then_with(|| tie_break(a, b));
    match children {
        [a, b] if order(a, b).is_gt() => std::mem::swap(a, b),
        [_, _] => {}
        _ => children.sort_unstable_by(order),
    }
    Ok(())
}

#[inline(never)]
fn tie_break(a: &Child<'_>, b: &Child<'_>) -> Ordering {
    text(a).cmp(&text(b))
}

#[inline(never)]
fn rank_other_keys(py: Python<'_>, children: &mut [Child<'_>]) -> PyResult<()> {
    if !rank_all(children, integer_rank) {
        let keys = PyList::new(py, children.iter().map(|child| child.key.as_ref()))?;
        let order: Vec<usize> = support(py)?.call_method1("key_order", (keys,))?.extract()?;
        for (rank, position) in order.into_iter().enumerate() {
            children[position].rank = rank as u64;
        }
    }
    Ok(())
}
