//! The arithmetic of a product's tile. Its operands are words of 32 bits, which hold one float32,
//! two bfloat16 or four bytes, so one tile and one packed layout serve every precision.

use super::{Simd, SimdJob};
use crate::{Isa, Precision};

/// A value of this type proves that the machine has the instructions.
pub(crate) trait Dot: Copy {
    type Simd: Simd;
    const PRECISION: Precision;
    /// The vector registers that are left for a tile.
    const REGISTERS: usize = <Self::Simd as Simd>::REGISTERS;
    /// In int8, the least and the largest byte of the left operand.
    const BYTES: [f32; 2] = [0.0, 255.0];

    fn simd(self) -> Self::Simd;
    /// Adds to each lane the products of its word's values.
    fn dot(self, left: Vector<Self>, right: Vector<Self>, sums: Vector<Self>) -> Vector<Self>;

    /// The sums as floats.
    #[inline(always)]
    fn floats(self, sums: Vector<Self>) -> Vector<Self> {
        sums
    }
}

pub(crate) type Vector<D> = <<D as Dot>::Simd as Simd>::Vector;

/// Work that is compiled once for each instruction set and precision.
pub(crate) trait DotJob {
    type Output;
    /// Mark the implementation `#[inline(always)]`.
    fn run<D: Dot>(self, dot: D) -> Self::Output;
}

#[derive(Clone, Copy)]
struct Single<S>(S);

impl<S: Simd> Dot for Single<S> {
    type Simd = S;
    const PRECISION: Precision = Precision::Float32;

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    #[inline(always)]
    fn dot(self, left: S::Vector, right: S::Vector, sums: S::Vector) -> S::Vector {
        self.0.mul_add(left, right, sums)
    }
}

struct InSingle<J>(J);

impl<J: DotJob> SimdJob for InSingle<J> {
    type Output = J::Output;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> J::Output {
        self.0.run(Single(simd))
    }
}

impl Isa {
    /// # Panics
    /// If this set lacks the instructions.
    #[inline]
    pub(crate) fn run_in<J: DotJob>(self, precision: Precision, job: J) -> J::Output {
        assert!(self.gain(precision).is_some());
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `gain` has just detected the features.
        unsafe {
            use super::x86_dots::{run_avx2_bytes, run_bf16, run_vnni};
            match (self.0, precision) {
                (_, Precision::Float32) => {}
                (_, Precision::Bfloat16) => return run_bf16(job),
                (crate::isa::Kind::Avx512, Precision::Int8) => return run_vnni(job),
                (_, Precision::Int8) => return run_avx2_bytes(job),
            }
        }
        #[cfg(target_arch = "aarch64")]
        if precision == Precision::Int8 {
            // SAFETY: `gain` has just detected the feature.
            return unsafe { super::neon_dots::run_signed_bytes(job) };
        }
        self.run(InSingle(job))
    }
}
