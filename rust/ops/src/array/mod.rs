//! Ops that move or index data without arithmetic.

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[];
