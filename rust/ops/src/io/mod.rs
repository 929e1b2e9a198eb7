//! Ops that read or write files.

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[];
