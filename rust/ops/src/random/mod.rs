//! Random numbers.

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[];
