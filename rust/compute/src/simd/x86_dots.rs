//! Products of bfloat16 and of bytes, with AVX-512 and AVX2.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::dot::{Dot, DotJob};
use super::x86::{Avx2, Avx512};
use crate::Precision;

#[target_feature(enable = "avx512f,avx512vl,avx512dq,avx512bw,avx512bf16,avx2,fma")]
pub(super) fn run_bf16<J: DotJob>(job: J) -> J::Output {
    job.run(Bf16)
}

#[target_feature(enable = "avx512f,avx512vl,avx512dq,avx512bw,avx512vnni,avx2,fma")]
pub(super) fn run_vnni<J: DotJob>(job: J) -> J::Output {
    job.run(Vnni)
}

#[target_feature(enable = "avx2,fma")]
pub(super) fn run_avx2_bytes<J: DotJob>(job: J) -> J::Output {
    job.run(Avx2Bytes)
}

#[derive(Clone, Copy)]
struct Bf16;

impl Dot for Bf16 {
    type Simd = Avx512;
    const PRECISION: Precision = Precision::Bfloat16;

    #[inline(always)]
    fn simd(self) -> Avx512 {
        Avx512
    }

    #[inline(always)]
    fn dot(self, left: __m512, right: __m512, sums: __m512) -> __m512 {
        // SAFETY: `self` proves that the machine has the instruction, and any bits are a vector.
        unsafe {
            let left = transmute::<__m512, __m512bh>(left);
            _mm512_dpbf16_ps(sums, left, transmute::<__m512, __m512bh>(right))
        }
    }
}

#[derive(Clone, Copy)]
struct Vnni;

impl Dot for Vnni {
    type Simd = Avx512;
    const PRECISION: Precision = Precision::Int8;

    #[inline(always)]
    fn simd(self) -> Avx512 {
        Avx512
    }

    #[inline(always)]
    fn dot(self, left: __m512, right: __m512, sums: __m512) -> __m512 {
        // SAFETY: `self` proves that the machine has the instruction.
        unsafe {
            let (left, right) = (_mm512_castps_si512(left), _mm512_castps_si512(right));
            _mm512_castsi512_ps(_mm512_dpbusd_epi32(_mm512_castps_si512(sums), left, right))
        }
    }

    #[inline(always)]
    fn floats(self, sums: __m512) -> __m512 {
        // SAFETY: `self` proves that the machine has the instruction.
        unsafe { _mm512_cvtepi32_ps(_mm512_castps_si512(sums)) }
    }
}

#[derive(Clone, Copy)]
struct Avx2Bytes;

impl Dot for Avx2Bytes {
    type Simd = Avx2;
    const PRECISION: Precision = Precision::Int8;
    /// One register holds the ones, and one the pairs.
    const REGISTERS: usize = 14;
    /// The sum of two products must fit in 16 bits.
    const BYTES: [f32; 2] = [0.0, 128.0];

    #[inline(always)]
    fn simd(self) -> Avx2 {
        Avx2
    }

    #[inline(always)]
    fn dot(self, left: __m256, right: __m256, sums: __m256) -> __m256 {
        // SAFETY: `self` proves that the machine has the instructions.
        unsafe {
            let pairs = _mm256_maddubs_epi16(_mm256_castps_si256(left), _mm256_castps_si256(right));
            let fours = _mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
            _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(sums), fours))
        }
    }

    #[inline(always)]
    fn floats(self, sums: __m256) -> __m256 {
        // SAFETY: `self` proves that the machine has the instruction.
        unsafe { _mm256_cvtepi32_ps(_mm256_castps_si256(sums)) }
    }
}
