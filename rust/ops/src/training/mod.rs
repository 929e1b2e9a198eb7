//! Optimizer updates, scatter updates of variables, and summaries.

mod apply;
mod rules;
mod scatter;
mod summaries;

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] =
    &[rules::OPS, scatter::ROW_OPS, scatter::COORDINATE_OPS, summaries::OPS];
