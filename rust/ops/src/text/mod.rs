//! Strings, lookup tables and `Example` parsing.

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[];
