//! Ops that move or index data without arithmetic.

pub(crate) mod arguments;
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
