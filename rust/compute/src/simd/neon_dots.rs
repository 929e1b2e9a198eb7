//! Products of bytes, with the dot product extension of NEON.

use std::arch::aarch64::*;
use std::arch::asm;

use super::dot::{Dot, DotJob};
use super::neon::Neon;
use crate::Precision;

#[target_feature(enable = "dotprod")]
pub(super) fn run_signed_bytes<J: DotJob>(job: J) -> J::Output {
    job.run(SignedBytes)
}

/// Stable Rust has no intrinsic for this instruction.
#[target_feature(enable = "dotprod")]
#[inline]
fn add_products(left: float32x4_t, right: float32x4_t, mut sums: float32x4_t) -> float32x4_t {
    // SAFETY: it touches only these registers.
    unsafe {
        asm!(
            "sdot {:v}.4s, {:v}.16b, {:v}.16b",
            inout(vreg) sums,
            in(vreg) left,
            in(vreg) right,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

#[derive(Clone, Copy)]
struct SignedBytes;

impl Dot for SignedBytes {
    type Simd = Neon;
    const PRECISION: Precision = Precision::Int8;
    const BYTES: [f32; 2] = [-128.0, 127.0];

    #[inline(always)]
    fn simd(self) -> Neon {
        Neon
    }

    #[inline(always)]
    fn dot(self, left: float32x4_t, right: float32x4_t, sums: float32x4_t) -> float32x4_t {
        // SAFETY: `self` proves that the machine has the instruction.
        unsafe { add_products(left, right, sums) }
    }

    #[inline(always)]
    fn floats(self, sums: float32x4_t) -> float32x4_t {
        // SAFETY: the target always has the instruction.
        unsafe { vcvtq_f32_s32(vreinterpretq_s32_f32(sums)) }
    }
}
