//! Sparse and ragged tensors, each of which travels as a few dense ones.

mod arithmetic;
mod counts;
mod dense;
mod entries;
mod ragged;
mod ragged_padding;
mod structure;

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] =
    &[dense::OPS, structure::OPS, arithmetic::OPS, counts::OPS, ragged::OPS, ragged_padding::OPS];
