//! Strings, lookup tables and `Example` parsing.

mod codecs;
mod cross;
mod csv;
mod elements;
mod example;
mod fingerprint;
mod format;
mod hash;
mod join;
mod lookup;
mod numbers;
mod patterns;
mod split;
mod strings;
mod unicode;

pub(crate) use elements::{row_splits, sparse_rows};
pub use lookup::stored::StoredTable;

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[
    codecs::OPS,
    cross::OPS,
    csv::OPS,
    example::OPS,
    format::OPS,
    hash::OPS,
    join::OPS,
    lookup::OPS,
    lookup::RESOURCE_ONLY_OPS,
    numbers::OPS,
    patterns::OPS,
    split::OPS,
    strings::OPS,
    unicode::OPS,
];
