//! One row times a packed matrix. Reading the weights takes all the time, so they are read in as
//! few streams as will hide the latency of a multiply-add, with nothing to set up.

use super::{GROUP, Packed};
use crate::Isa;
use crate::registers::{prefetch, unroll};
use crate::simd::{Simd, SimdJob};

/// The rows of the matrix that go to separate sums.
const WAYS: usize = 4;

/// Values to fetch from another core's cache while a product runs.
#[derive(Clone, Copy)]
pub struct Upcoming {
    start: *const f32,
    len: usize,
}

impl Upcoming {
    #[inline]
    pub fn new(values: &[f32]) -> Self {
        Self::at(values.as_ptr(), values.len())
    }

    #[inline]
    pub(crate) fn at(start: *const f32, len: usize) -> Self {
        Self { start, len }
    }
}

/// Sets `output` to `row * matrix`; or, given an addend, to `(row * matrix + output) + addend`.
pub fn multiply_row(
    isa: Isa,
    row: &[f32],
    matrix: &Packed,
    addend: Option<&[f32]>,
    upcoming: &[Upcoming],
    output: &mut [f32],
) {
    assert!(matrix.shape() == [row.len(), output.len()]);
    isa.run(RowProduct { row, matrix, addend, upcoming, output });
}

struct RowProduct<'a> {
    row: &'a [f32],
    matrix: &'a Packed,
    addend: Option<&'a [f32]>,
    upcoming: &'a [Upcoming],
    output: &'a mut [f32],
}

impl SimdJob for RowProduct<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Self { row, matrix, addend, upcoming, output } = self;
        let columns = output.len();
        // Late enough for another core to have written them, and early enough to arrive.
        let fetch_at = columns * 5 / 8 / (2 * S::LANES) * (2 * S::LANES);
        for first in (0..columns).step_by(2 * S::LANES) {
            if first == fetch_at {
                for &Upcoming { start, len } in upcoming {
                    (0..len).step_by(GROUP).for_each(|value| prefetch(start.wrapping_add(value)));
                }
            }
            // An odd vector at the end is simply computed twice.
            let second = if first + S::LANES < columns { first + S::LANES } else { first };
            let mut sums = [[s.splat(0.0); 2]; WAYS];
            for start in (0..row.len()).step_by(matrix.block_depth) {
                let mut weights = [matrix.address(start, first), matrix.address(start, second)];
                let block = &row[start..row.len().min(start + matrix.block_depth)];
                let (whole, rest) = block.as_chunks::<WAYS>();
                macro_rules! accumulate {
                    ($sums:expr, $value:expr) => {
                        unroll!(vector < 2 => {
                            // SAFETY: a group has a whole line for each row of its block.
                            let weight = unsafe { s.read(weights[vector]) };
                            $sums[vector] = s.mul_add(s.splat($value), weight, $sums[vector]);
                            weights[vector] = weights[vector].wrapping_add(GROUP)
                        })
                    };
                }
                for values in whole {
                    unroll!(way < WAYS => accumulate!(sums[way], values[way]));
                }
                for &value in rest {
                    accumulate!(sums[0], value);
                }
            }
            unroll!(vector < 2 => if vector == 0 || second > first {
                let column = first + vector * S::LANES;
                let [a, b, c, d] = &sums;
                let mut sum = s.add(s.add(a[vector], b[vector]), s.add(c[vector], d[vector]));
                if let Some(addend) = addend {
                    sum = s.add(s.add(sum, s.load(&output[column..])), s.load(&addend[column..]));
                }
                s.store(&mut output[column..], sum);
            });
        }
    }
}
