//! Random numbers. Seeded ops give TensorFlow's numbers.

mod crops;
mod distributions;
mod philox;
mod rejection;
mod sampling;
mod source;
mod tensors;

pub use philox::Philox;
pub use source::diverge;

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] =
    &[tensors::OPS, sampling::OPS, rejection::OPS, crops::OPS, source::OPS];
