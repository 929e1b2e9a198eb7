//! NEON, which every 64-bit Arm processor has.

use std::arch::aarch64::*;

use super::{Simd, by_intrinsic};

#[derive(Clone, Copy)]
pub(super) struct Neon;

impl Simd for Neon {
    type Vector = float32x4_t;
    const LANES: usize = 4;
    const REGISTERS: usize = 32;

    by_intrinsic! {
        add(a, b) = vaddq_f32(a, b);
        sub(a, b) = vsubq_f32(a, b);
        mul(a, b) = vmulq_f32(a, b);
        div(a, b) = vdivq_f32(a, b);
        mul_add(a, b, c) = vfmaq_f32(c, a, b);
        max(a, b) = vmaxq_f32(a, b);
        min(a, b) = vminq_f32(a, b);
    }

    #[inline(always)]
    fn splat(self, value: f32) -> float32x4_t {
        // SAFETY: the target always has the instruction.
        unsafe { vdupq_n_f32(value) }
    }

    #[inline(always)]
    unsafe fn read(self, source: *const f32) -> float32x4_t {
        // SAFETY: the caller vouches for the memory.
        unsafe { vld1q_f32(source) }
    }

    #[inline(always)]
    unsafe fn write(self, target: *mut f32, vector: float32x4_t) {
        // SAFETY: the caller vouches for the memory.
        unsafe { vst1q_f32(target, vector) }
    }
}
