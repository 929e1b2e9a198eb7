//! Tools for kernels that keep an array of vectors in registers.

use crate::simd::Simd;

/// Repeats `body` with `index` set to each number below the constant `count`, at most 8. A loop
/// that the compiler chose not to unroll would move the arrays that it indexes to memory.
macro_rules! unroll {
    ($index:ident < $count:expr => $body:expr) => {
        unroll!(@ $index, $count, $body, 0 1 2 3 4 5 6 7)
    };
    (@ $index:ident, $count:expr, $body:expr, $($number:literal)+) => {{$(
        if const { $number < $count } {
            let $index: usize = const { if $number < $count { $number } else { 0 } };
            $body;
        }
    )+}};
}
pub(crate) use unroll;

/// Reads a vector, or `count` values if they are fewer.
///
/// # Safety
/// That many values are readable at `source`.
#[inline(always)]
pub(crate) unsafe fn read_up_to<S: Simd>(s: S, source: *const f32, count: usize) -> S::Vector {
    // SAFETY: the caller vouches for the memory.
    unsafe { if count >= S::LANES { s.read(source) } else { s.read_first(source, count) } }
}

/// Writes a vector, or `count` values if they are fewer.
///
/// # Safety
/// That many values are writable at `target`.
#[inline(always)]
pub(crate) unsafe fn write_up_to<S: Simd>(s: S, target: *mut f32, count: usize, x: S::Vector) {
    // SAFETY: the caller vouches for the memory.
    unsafe { if count >= S::LANES { s.write(target, x) } else { s.write_first(target, count, x) } }
}

/// Asks for a cache line to be brought into L2. Any address will do.
#[inline(always)]
pub(crate) fn prefetch(_address: *const f32) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}
