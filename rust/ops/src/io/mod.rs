//! Ops that read or write files.

mod checkpoints;
mod files;

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[checkpoints::OPS, files::OPS];
