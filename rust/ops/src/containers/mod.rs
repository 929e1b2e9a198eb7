//! Tensor lists, tensor arrays and stacks.

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[];
