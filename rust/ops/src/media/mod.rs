//! Images, audio, Fourier transforms and quantization.

mod audio;
mod boxes;
mod codecs;
mod color;
mod convert;
mod fake_quant;
mod fft;
mod projective;
mod quantize;
mod resample;
mod resize;
mod scaling;

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[
    audio::OPS,
    boxes::OPS,
    codecs::OPS,
    color::OPS,
    fake_quant::OPS,
    fft::OPS,
    projective::OPS,
    quantize::OPS,
    resize::OPS,
    scaling::OPS,
];
