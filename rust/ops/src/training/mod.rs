//! Optimizer updates, scatter updates and summaries.

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[];
