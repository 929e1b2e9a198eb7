//! AVX-512 and AVX2.

use std::arch::asm;
use std::arch::x86_64::*;

use super::{Simd, SimdJob, by_intrinsic};

#[target_feature(enable = "avx512f,avx512vl,avx512dq,avx512bw,avx2,fma")]
pub(super) fn run_avx512<J: SimdJob>(job: J) -> J::Output {
    job.run(Avx512)
}

#[target_feature(enable = "avx2,fma")]
pub(super) fn run_avx2<J: SimdJob>(job: J) -> J::Output {
    job.run(Avx2)
}

macro_rules! settled {
    ($feature:literal, $class:ident, $vector:ty) => {
        #[inline(always)]
        fn settled(self, vector: $vector) -> $vector {
            #[target_feature(enable = $feature)]
            #[inline]
            fn hold(mut vector: $vector) -> $vector {
                // SAFETY: there is no instruction.
                unsafe { asm!("/* {} */", inout($class) vector, options(nostack, preserves_flags)) };
                vector
            }
            // SAFETY: `self` proves that the machine has the registers.
            unsafe { hold(vector) }
        }
    };
}

#[derive(Clone, Copy)]
pub(super) struct Avx512;

impl Simd for Avx512 {
    type Vector = __m512;
    const LANES: usize = 16;
    const REGISTERS: usize = 32;

    settled!("avx512f", zmm_reg, __m512);

    by_intrinsic! {
        add(a, b) = _mm512_add_ps(a, b);
        sub(a, b) = _mm512_sub_ps(a, b);
        mul(a, b) = _mm512_mul_ps(a, b);
        div(a, b) = _mm512_div_ps(a, b);
        mul_add(a, b, c) = _mm512_fmadd_ps(a, b, c);
        max(a, b) = _mm512_max_ps(a, b);
        min(a, b) = _mm512_min_ps(a, b);
        sqrt(a) = _mm512_sqrt_ps(a);
        if_less(a, b, then, otherwise) =
            _mm512_mask_blend_ps(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(a, b), otherwise, then);
        and_bits(a, b) = _mm512_and_ps(a, b);
        xor_bits(a, b) = _mm512_xor_ps(a, b);
        add_bits(a, b) =
            _mm512_castsi512_ps(_mm512_add_epi32(_mm512_castps_si512(a), _mm512_castps_si512(b)));
        to_exponent(a) = _mm512_castsi512_ps(_mm512_slli_epi32::<23>(_mm512_castps_si512(a)));
        exponent_field(a) = _mm512_cvtepi32_ps(_mm512_srai_epi32::<23>(_mm512_castps_si512(a)));
    }

    #[inline(always)]
    fn sum_lanes(self, vector: __m512) -> f32 {
        // SAFETY: `self` proves that the machine has the instructions.
        unsafe { _mm512_reduce_add_ps(vector) }
    }

    #[inline(always)]
    fn max_lanes(self, vector: __m512) -> f32 {
        // SAFETY: `self` proves that the machine has the instructions.
        unsafe { _mm512_reduce_max_ps(vector) }
    }

    #[inline(always)]
    fn splat(self, value: f32) -> __m512 {
        // SAFETY: `self` proves that the machine has the instruction.
        unsafe { _mm512_set1_ps(value) }
    }

    #[inline(always)]
    unsafe fn read(self, source: *const f32) -> __m512 {
        // SAFETY: the caller vouches for the memory.
        unsafe { _mm512_loadu_ps(source) }
    }

    #[inline(always)]
    unsafe fn write(self, target: *mut f32, vector: __m512) {
        // SAFETY: the caller vouches for the memory.
        unsafe { _mm512_storeu_ps(target, vector) }
    }

    #[inline(always)]
    unsafe fn read_first(self, source: *const f32, count: usize) -> __m512 {
        // SAFETY: masked lanes are not accessed.
        unsafe { _mm512_maskz_loadu_ps(((1u32 << count) - 1) as u16, source) }
    }

    #[inline(always)]
    unsafe fn write_first(self, target: *mut f32, count: usize, vector: __m512) {
        // SAFETY: masked lanes are not accessed.
        unsafe { _mm512_mask_storeu_ps(target, ((1u32 << count) - 1) as u16, vector) }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Avx2;

impl Avx2 {
    #[inline(always)]
    fn first_lanes(self, count: usize) -> __m256i {
        // SAFETY: `self` proves that the machine has the instructions.
        unsafe {
            let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
            _mm256_cmpgt_epi32(_mm256_set1_epi32(count as i32), lanes)
        }
    }
}

impl Simd for Avx2 {
    type Vector = __m256;
    const LANES: usize = 8;
    const REGISTERS: usize = 16;

    settled!("avx", ymm_reg, __m256);

    by_intrinsic! {
        add(a, b) = _mm256_add_ps(a, b);
        sub(a, b) = _mm256_sub_ps(a, b);
        mul(a, b) = _mm256_mul_ps(a, b);
        div(a, b) = _mm256_div_ps(a, b);
        mul_add(a, b, c) = _mm256_fmadd_ps(a, b, c);
        max(a, b) = _mm256_max_ps(a, b);
        min(a, b) = _mm256_min_ps(a, b);
        sqrt(a) = _mm256_sqrt_ps(a);
        if_less(a, b, then, otherwise) =
            _mm256_blendv_ps(otherwise, then, _mm256_cmp_ps::<_CMP_LT_OQ>(a, b));
        and_bits(a, b) = _mm256_and_ps(a, b);
        xor_bits(a, b) = _mm256_xor_ps(a, b);
        add_bits(a, b) =
            _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(a), _mm256_castps_si256(b)));
        to_exponent(a) = _mm256_castsi256_ps(_mm256_slli_epi32::<23>(_mm256_castps_si256(a)));
        exponent_field(a) = _mm256_cvtepi32_ps(_mm256_srai_epi32::<23>(_mm256_castps_si256(a)));
    }

    #[inline(always)]
    fn splat(self, value: f32) -> __m256 {
        // SAFETY: `self` proves that the machine has the instruction.
        unsafe { _mm256_set1_ps(value) }
    }

    #[inline(always)]
    unsafe fn read(self, source: *const f32) -> __m256 {
        // SAFETY: the caller vouches for the memory.
        unsafe { _mm256_loadu_ps(source) }
    }

    #[inline(always)]
    unsafe fn write(self, target: *mut f32, vector: __m256) {
        // SAFETY: the caller vouches for the memory.
        unsafe { _mm256_storeu_ps(target, vector) }
    }

    #[inline(always)]
    unsafe fn read_first(self, source: *const f32, count: usize) -> __m256 {
        // SAFETY: masked lanes are not accessed.
        unsafe { _mm256_maskload_ps(source, self.first_lanes(count)) }
    }

    #[inline(always)]
    unsafe fn write_first(self, target: *mut f32, count: usize, vector: __m256) {
        // SAFETY: masked lanes are not accessed.
        unsafe { _mm256_maskstore_ps(target, self.first_lanes(count), vector) }
    }
}
