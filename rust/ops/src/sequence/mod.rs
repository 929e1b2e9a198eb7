//! Connectionist temporal classification (CTC), and the distance between sequences.

mod beams;
mod decoders;
mod distance;
mod logits;
mod loss;

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[decoders::OPS, distance::OPS, loss::OPS];
