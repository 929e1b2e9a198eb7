//! Element-wise ops, reductions, normalisation and linear algebra.

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[];
