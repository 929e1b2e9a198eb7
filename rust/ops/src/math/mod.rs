//! Element-wise ops, reductions, normalisation and linear algebra.

mod activation;
mod arithmetic;
mod batch_norm;
mod broadcast;
mod cast;
mod fused;
mod gated;
mod halves;
mod histogram;
mod linalg;
mod local_response;
mod logic;
mod number;
mod order;
mod reduce;
mod rows;
mod scan;
mod segment;
mod select;
mod special;
mod unary;

pub use activation::Activate;
pub use cast::{cast, cast_on};
pub use fused::{Elementwise, function_of};
pub use gated::{GatedDense, GatedScan, Role};
pub(crate) use reduce::fold_row;
pub use rows::LayerNorm;

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[
    activation::OPS,
    arithmetic::OPS,
    batch_norm::OPS,
    cast::OPS,
    histogram::OPS,
    linalg::OPS,
    local_response::OPS,
    logic::OPS,
    order::OPS,
    reduce::OPS,
    rows::OPS,
    scan::OPS,
    segment::OPS,
    select::OPS,
    unary::OPS,
];

/// How many cheap steps a thread is handed at once. Less work than this is not shared.
const TASK: usize = 1 << 14;
/// The same for steps such as an exponential.
const COSTLY_TASK: usize = 1 << 12;
