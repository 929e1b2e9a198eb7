//! Floats of 16 bits, which are computed in float32.

use half::slice::HalfFloatSliceExt;
use tinytf_compute::Isa;
use tinytf_compute::vecmath::{narrow_to_halves, to_bfloat16, widen_halves};

use super::broadcast::combine_blocks;
use crate::prelude::*;

pub trait Half: Scalar + Copy {
    fn widen(halves: &[Self], floats: &mut [f32]);
    fn narrow(floats: &[f32], halves: &mut [Self]);
    /// Fills `out` with a function of the values at each position.
    fn zip(inputs: [&[Self]; 2], out: &mut [Self], function: impl Fn(f32, f32) -> f32);
}

impl Half for f16 {
    fn widen(halves: &[Self], floats: &mut [f32]) {
        let done = widen_halves(halves.reinterpret_cast(), floats);
        halves[done..].convert_to_f32_slice(&mut floats[done..]);
    }

    fn narrow(floats: &[f32], halves: &mut [Self]) {
        let done = narrow_to_halves(floats, halves.reinterpret_cast_mut());
        halves[done..].convert_from_f32_slice(&floats[done..]);
    }

    fn zip([left, right]: [&[Self]; 2], out: &mut [Self], function: impl Fn(f32, f32) -> f32) {
        const PIECE: usize = 256;
        let [mut first, mut second] = [[0.0; PIECE]; 2];
        for ((out, left), right) in
            out.chunks_mut(PIECE).zip(left.chunks(PIECE)).zip(right.chunks(PIECE))
        {
            let (first, second) = (&mut first[..out.len()], &mut second[..out.len()]);
            Self::widen(left, first);
            Self::widen(&right[..out.len()], second);
            first.iter_mut().zip(second).for_each(|(x, y)| *x = function(*x, *y));
            Self::narrow(first, out);
        }
    }
}

#[inline(always)]
fn single(half: bf16) -> f32 {
    f32::from_bits(u32::from(half.to_bits()) << 16)
}

impl Half for bf16 {
    fn widen(halves: &[Self], floats: &mut [f32]) {
        Isa::current().vectorised(
            #[inline(always)]
            || floats.iter_mut().zip(halves).for_each(|(float, &half)| *float = single(half)),
        );
    }

    fn narrow(floats: &[f32], halves: &mut [Self]) {
        Isa::current().vectorised(
            #[inline(always)]
            || {
                for (half, &float) in halves.iter_mut().zip(floats) {
                    *half = Self::from_bits(to_bfloat16(float));
                }
            },
        );
    }

    fn zip([left, right]: [&[Self]; 2], out: &mut [Self], function: impl Fn(f32, f32) -> f32) {
        Isa::current().vectorised(
            #[inline(always)]
            || {
                for ((out, &x), &y) in out.iter_mut().zip(left).zip(right) {
                    *out = Self::from_bits(to_bfloat16(function(single(x), single(y))));
                }
            },
        );
    }
}

/// A function of the first two inputs, which are never widened as a whole.
pub fn combine_halves<T: Half>(
    call: &mut Call,
    function: impl Fn(f32, f32) -> f32 + Sync,
) -> Result<Tensor> {
    let fill = |left: &[T], right: &[T], out: &mut [T]| T::zip([left, right], out, &function);
    combine_blocks(call.pool, [&call.inputs[0], &call.inputs[1]], &fill)
}
