//! Sparse and ragged tensors.

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[];
