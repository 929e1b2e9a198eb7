//! Ops that move or index data without arithmetic.

pub(crate) mod arguments;
pub(crate) mod number;
pub(crate) mod runs;
pub(crate) mod window;

mod bitcast;
mod blocks;
mod diagonal;
mod distinct;
mod fill;
mod gather;
mod indices;
mod join;
mod layout;
mod pad;
mod reshape;
mod scatter;
mod slice;
mod split;
mod strided;

pub(crate) use fill::zeros_like;
pub(crate) use gather::{flat_positions, ignores_bad_indices};
pub(crate) use join::{concat, stack};
pub(crate) use layout::{conjugate, permute};
pub(crate) use scatter::add_runs;
pub(crate) use split::cut;

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[
    reshape::OPS,
    fill::OPS,
    join::OPS,
    split::OPS,
    slice::OPS,
    strided::OPS,
    layout::OPS,
    pad::OPS,
    gather::OPS,
    scatter::OPS,
    blocks::OPS,
    diagonal::OPS,
    distinct::OPS,
    indices::OPS,
    bitcast::OPS,
];
