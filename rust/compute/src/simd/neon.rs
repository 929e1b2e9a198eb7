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
        sqrt(a) = vsqrtq_f32(a);
        if_less(a, b, then, otherwise) = vbslq_f32(vcltq_f32(a, b), then, otherwise);
        and_bits(a, b) =
            vreinterpretq_f32_u32(vandq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)));
        xor_bits(a, b) =
            vreinterpretq_f32_u32(veorq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)));
        add_bits(a, b) =
            vreinterpretq_f32_u32(vaddq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)));
        to_exponent(a) = vreinterpretq_f32_u32(vshlq_n_u32::<23>(vreinterpretq_u32_f32(a)));
        exponent_field(a) = vcvtq_f32_s32(vshrq_n_s32::<23>(vreinterpretq_s32_f32(a)));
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
