//! One row times a packed matrix. Reading the weights takes all the time, so they are read in as
//! few streams as will hide the latency of a multiply-add, with nothing to set up.

use super::{Axis, GROUP, Packed, Product, Right, multiply};
use crate::registers::unroll;
use crate::simd::{Simd, SimdJob};
use crate::{Addend, Epilogue, Isa, Pool};

/// The rows of the matrix that go to separate sums.
const WAYS: usize = 4;

/// Adds `row * matrix` to `output`. A caller that repeats this counts its `turn`s: odd ones take the
/// columns from the right, and so start on those that are still in the cache.
pub fn multiply_row(isa: Isa, row: &[f32], matrix: &Packed, output: &mut [f32], turn: usize) {
    assert!(matrix.shape() == [row.len(), output.len()]);
    if matrix.rounding.is_some() {
        let rows = [Axis::of_rows(1, 0, 0)];
        let product = Product::of_rows(&rows, row.len(), output.len());
        let epilogue = Epilogue { addend: Addend::Output, ..Epilogue::default() };
        return multiply(
            isa,
            Pool::INLINE,
            &product,
            row,
            Right::Packed(matrix),
            &epilogue,
            output,
        );
    }
    isa.run(RowProduct { row, matrix, output, is_backwards: turn % 2 == 1 });
}

struct RowProduct<'a> {
    row: &'a [f32],
    matrix: &'a Packed,
    output: &'a mut [f32],
    is_backwards: bool,
}

impl SimdJob for RowProduct<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Self { row, matrix, output, is_backwards } = self;
        let columns = output.len();
        let pairs = columns.div_ceil(2 * S::LANES);
        for pair in 0..pairs {
            let first = 2 * S::LANES * if is_backwards { pairs - 1 - pair } else { pair };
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
                let sum = s.add(s.add(a[vector], b[vector]), s.add(c[vector], d[vector]));
                let sum = s.add(sum, s.load(&output[column..]));
                s.store(&mut output[column..], sum);
            });
        }
    }
}
