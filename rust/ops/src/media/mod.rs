//! Images, audio, Fourier transforms and quantization.

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[];
