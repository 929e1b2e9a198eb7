//! Sparse and ragged tensors, each of which travels as a few dense ones.

mod arithmetic;
mod counts;
mod dense;
mod entries;
pub(crate) mod groups;
mod ragged;
mod ragged_padding;
mod ragged_variants;
mod sets;
mod structure;

pub(crate) use ragged_variants::Ragged;

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[
    dense::OPS,
    structure::OPS,
    arithmetic::OPS,
    counts::OPS,
    ragged::OPS,
    ragged_padding::OPS,
    ragged_variants::OPS,
    sets::OPS,
];
