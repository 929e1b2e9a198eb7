//! One source for every instruction set: write a [`SimdJob`] over [`Simd`], and [`Isa::run`] it.
//!
//! Everything between `SimdJob::run` and the vector operations must be `#[inline(always)]`, or it
//! is compiled without the target features. Unmarked closures do not qualify. Plain loops inside a job are
//! auto-vectorised for the chosen set.

pub(crate) mod dot;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "aarch64")]
mod neon_dots;
mod scalar;
#[cfg(target_arch = "x86_64")]
mod x86;
#[cfg(target_arch = "x86_64")]
mod x86_dots;

use crate::isa::{Isa, Kind};

/// The most lanes in any vector.
pub const MAX_LANES: usize = 16;

/// Operations on vectors of f32. A value of this type proves that the machine has them.
pub trait Simd: Copy + Send + Sync + 'static {
    type Vector: Copy;
    const LANES: usize;
    /// How many vector registers there are.
    const REGISTERS: usize;
    /// Whether a multiply-add is one instruction.
    const FUSES: bool = true;

    fn splat(self, value: f32) -> Self::Vector;
    /// # Safety
    /// `LANES` values are readable at `source`.
    unsafe fn read(self, source: *const f32) -> Self::Vector;
    /// # Safety
    /// `LANES` values are writable at `target`.
    unsafe fn write(self, target: *mut f32, vector: Self::Vector);
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn div(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a * b + c`, fused where the hardware does that.
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    /// The larger; NaN if `b` is NaN.
    fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The smaller; NaN if `b` is NaN.
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;

    fn sqrt(self, a: Self::Vector) -> Self::Vector;
    /// `then` where `a < b`, and `otherwise` elsewhere, as where either is NaN.
    fn if_less(
        self,
        a: Self::Vector,
        b: Self::Vector,
        then: Self::Vector,
        otherwise: Self::Vector,
    ) -> Self::Vector;
    fn and_bits(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn xor_bits(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The wrapping sum of the bit patterns.
    fn add_bits(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Shifts the lowest bits up into the exponent field.
    fn to_exponent(self, a: Self::Vector) -> Self::Vector;
    /// The sign and exponent fields, read as one signed integer.
    fn exponent_field(self, a: Self::Vector) -> Self::Vector;

    /// The same vector, computed before any later read. Left alone, the compiler reads far ahead,
    /// and spills sums to make room.
    #[inline(always)]
    fn settled(self, vector: Self::Vector) -> Self::Vector {
        vector
    }

    /// The lanes, then zeros.
    #[inline(always)]
    fn to_array(self, vector: Self::Vector) -> [f32; MAX_LANES] {
        let mut lanes = [0.0; MAX_LANES];
        self.store(&mut lanes, vector);
        lanes
    }

    #[inline(always)]
    fn sum_lanes(self, vector: Self::Vector) -> f32 {
        let lanes = self.to_array(vector);
        let mut sums = [0.0; 4];
        for lane in 0..Self::LANES {
            sums[lane % 4] += lanes[lane];
        }
        (sums[0] + sums[2]) + (sums[1] + sums[3])
    }

    /// The largest lane, or any lane if one is NaN.
    #[inline(always)]
    fn max_lanes(self, vector: Self::Vector) -> f32 {
        let lanes = self.to_array(vector);
        let mut largest = lanes[0];
        for &lane in &lanes[1..Self::LANES] {
            largest = if lane > largest { lane } else { largest };
        }
        largest
    }

    /// Reads the first `count` lanes, at most `LANES`; the rest are zero.
    ///
    /// # Safety
    /// `count` values are readable at `source`.
    #[inline(always)]
    unsafe fn read_first(self, source: *const f32, count: usize) -> Self::Vector {
        let mut lanes = [0.0; MAX_LANES];
        // SAFETY: the caller vouches for `source`, and `lanes` holds any vector.
        unsafe {
            source.copy_to_nonoverlapping(lanes.as_mut_ptr(), count);
            self.read(lanes.as_ptr())
        }
    }

    /// Writes the first `count` lanes, at most `LANES`.
    ///
    /// # Safety
    /// `count` values are writable at `target`.
    #[inline(always)]
    unsafe fn write_first(self, target: *mut f32, count: usize, vector: Self::Vector) {
        let mut lanes = [0.0; MAX_LANES];
        // SAFETY: the caller vouches for `target`, and `lanes` holds any vector.
        unsafe {
            self.write(lanes.as_mut_ptr(), vector);
            target.copy_from_nonoverlapping(lanes.as_ptr(), count);
        }
    }

    /// The start of `values` as a vector, padded with zeros.
    #[inline(always)]
    fn load(self, values: &[f32]) -> Self::Vector {
        // SAFETY: each branch reads no more than the slice holds.
        unsafe {
            if values.len() >= Self::LANES {
                self.read(values.as_ptr())
            } else {
                self.read_first(values.as_ptr(), values.len())
            }
        }
    }

    /// Writes as many lanes as `values` has room for.
    #[inline(always)]
    fn store(self, values: &mut [f32], vector: Self::Vector) {
        // SAFETY: each branch writes no more than the slice holds.
        unsafe {
            if values.len() >= Self::LANES {
                self.write(values.as_mut_ptr(), vector)
            } else {
                self.write_first(values.as_mut_ptr(), values.len(), vector)
            }
        }
    }
}

/// Work that is compiled once for each instruction set.
pub trait SimdJob {
    type Output;
    /// Mark the implementation `#[inline(always)]`.
    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

struct Loops<F>(F);

impl<T, F: FnOnce() -> T> SimdJob for Loops<F> {
    type Output = T;

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> T {
        self.0()
    }
}

impl Isa {
    /// Runs plain loops, vectorised for this set. Mark the closure `#[inline(always)]`.
    #[inline]
    pub fn vectorised<T>(self, loops: impl FnOnce() -> T) -> T {
        self.run(Loops(loops))
    }

    #[inline]
    pub fn run<J: SimdJob>(self, job: J) -> J::Output {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: an `Isa` exists only for features that were detected.
            Kind::Avx512 => unsafe { x86::run_avx512(job) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: as above.
            Kind::Avx2 => unsafe { x86::run_avx2(job) },
            #[cfg(target_arch = "aarch64")]
            Kind::Neon => job.run(neon::Neon),
            Kind::Scalar => job.run(scalar::Portable),
        }
    }
}

/// Implements lane-wise operations of [`Simd`] by intrinsics.
macro_rules! by_intrinsic {
    ($($name:ident($($argument:ident),*) = $call:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: Self::Vector),*) -> Self::Vector {
            // SAFETY: `self` proves that the machine has the instruction.
            unsafe { $call }
        }
    )*};
}
use by_intrinsic;
