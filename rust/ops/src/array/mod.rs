//! Ops that move or index data without arithmetic.

pub(crate) mod arguments;
pub(crate) mod number;
pub(crate) mod runs;
pub(crate) mod window;

mod fill;
mod gather;
mod join;
mod layout;
mod pad;
mod reshape;
mod slice;
mod split;
mod strided;

pub(crate) use fill::zeros_like;
pub(crate) use join::{concat, stack};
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
];
