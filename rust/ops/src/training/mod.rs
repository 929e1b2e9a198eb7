//! Optimizer updates and scatter updates of variables.

mod apply;
mod rules;
mod scatter;

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[rules::OPS, scatter::ROW_OPS, scatter::COORDINATE_OPS];
