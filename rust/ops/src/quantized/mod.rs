//! The eight-bit ops that TensorFlow's quantizing tools emit. A value travels as integers and the
//! floats that its lowest and highest integer stand for.

mod levels;
mod products;
mod range;
mod sums;

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[levels::OPS, products::OPS, sums::OPS];
