//! Conversions between float32 and narrower types, written for vectors.

/// The integer part of a float, or the least integer if that does not fit, as x86 has it.
pub trait Truncate<Integer> {
    fn truncate(self) -> Integer;
}

macro_rules! truncations {
    ($($float:ty => $integer:ty),+) => {$(
        impl Truncate<$integer> for $float {
            #[inline(always)]
            fn truncate(self) -> $integer {
                let least = <$integer>::MIN as $float;
                // SAFETY: either is in range.
                unsafe { if self.abs() < -least { self } else { least }.to_int_unchecked() }
            }
        }
    )+};
}
truncations!(f32 => i32, f32 => i64, f64 => i32, f64 => i64);

/// The bits of the nearest bfloat16.
#[inline(always)]
pub fn to_bfloat16(value: f32) -> u16 {
    let bits = value.to_bits();
    let nearest = bits.wrapping_add(0x7fff + (bits >> 16 & 1));
    (if value.is_nan() { bits | 0x40_0000 } else { nearest } >> 16) as u16
}

/// Converts as many values as whole vectors hold, if the machine can, and returns how many.
macro_rules! by_vectors {
    ($(#[$doc:meta])* $name:ident($from:ty => $to:ty) |$source:ident, $target:ident| $step:expr) => {
        $(#[$doc])*
        pub fn $name(_source: &[$from], _target: &mut [$to]) -> usize {
            #[cfg(target_arch = "x86_64")]
            if is_x86_feature_detected!("f16c") {
                use std::arch::x86_64::*;
                #[target_feature(enable = "f16c")]
                fn run(source: &[[$from; 8]], target: &mut [[$to; 8]]) -> usize {
                    for ($source, $target) in source.iter().zip(&mut *target) {
                        // SAFETY: each side holds one vector.
                        unsafe { $step }
                    }
                    8 * source.len().min(target.len())
                }
                // SAFETY: the feature was detected.
                return unsafe { run(_source.as_chunks().0, _target.as_chunks_mut().0) };
            }
            0
        }
    };
}

by_vectors! {
    /// Converts the first few of some float16, and returns how many. The rest is the caller's.
    widen_halves(u16 => f32) |from, to| {
        _mm256_storeu_ps(to.as_mut_ptr(), _mm256_cvtph_ps(_mm_loadu_si128(from.as_ptr().cast())))
    }
}

by_vectors! {
    /// The reverse of [`widen_halves`].
    narrow_to_halves(f32 => u16) |from, to| {
        let halves = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(_mm256_loadu_ps(from.as_ptr()));
        _mm_storeu_si128(to.as_mut_ptr().cast(), halves)
    }
}
