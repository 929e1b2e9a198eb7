//! Products with so few columns that vectors had better run along the depth.

use super::tile::{Row, Strip};
use crate::Isa;
use crate::floats::Scratch;
use crate::registers::{read_up_to, unroll};
use crate::simd::{Simd, SimdJob};

pub(super) const MAX_COLUMNS: usize = 4;
const ROWS: usize = 3;

/// Computes a strip whose left operand has a step of 1.
///
/// # Safety
/// As for [`super::tile::Tiling::multiply`].
pub(super) unsafe fn multiply(isa: Isa, strip: &Strip, rows: &[Row]) {
    let depth = strip.left.depth;
    let mut weights = Scratch::small(strip.columns * depth);
    for (column, weights) in weights.chunks_mut(depth).enumerate() {
        for (row, weight) in weights.iter_mut().enumerate() {
            // SAFETY: the caller vouches for the right operand.
            *weight = unsafe { strip.right.add(row * strip.row_step + column).read() };
        }
    }
    let weights = &weights[..];
    match strip.columns {
        1 => isa.run(Dots::<1> { strip, rows, weights }),
        2 => isa.run(Dots::<2> { strip, rows, weights }),
        3 => isa.run(Dots::<3> { strip, rows, weights }),
        _ => isa.run(Dots::<MAX_COLUMNS> { strip, rows, weights }),
    }
}

struct Dots<'a, const COLUMNS: usize> {
    strip: &'a Strip<'a>,
    rows: &'a [Row],
    /// One column after another.
    weights: &'a [f32],
}

impl<const COLUMNS: usize> SimdJob for Dots<'_, COLUMNS> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let (left, finish) = (&self.strip.left, self.strip.finish);
        for rows in self.rows.chunks(ROWS) {
            let mut starts = [left.start; ROWS];
            unroll!(row < ROWS => starts[row] = left.start.wrapping_add(rows[row.min(rows.len() - 1)].left));
            let mut sums = [[s.splat(0.0); COLUMNS]; ROWS];
            let (mut done, mut skip) = (0, left.skip);
            for &segment in left.segments {
                let (mut offset, end) = (segment + skip, left.depth.min(done + left.run - skip));
                while done < end {
                    let (count, mut values) = (S::LANES.min(end - done), [s.splat(0.0); ROWS]);
                    // SAFETY: the caller of `multiply` vouches for the left operand, and each
                    // column of the weights holds the whole depth.
                    unsafe {
                        unroll!(row < ROWS => values[row] = read_up_to(s, starts[row].wrapping_add(offset), count));
                        unroll!(column < COLUMNS => {
                            let source = self.weights.as_ptr().wrapping_add(column * left.depth + done);
                            let weight = read_up_to(s, source, count);
                            unroll!(row < ROWS => sums[row][column] = s.mul_add(values[row], weight, sums[row][column]))
                        });
                    }
                    (done, offset) = (done + count, offset + count);
                }
                if done == left.depth {
                    break;
                }
                skip = 0;
            }
            let mut totals = [[0.0; COLUMNS]; ROWS];
            unroll!(row < ROWS => unroll!(column < COLUMNS => totals[row][column] = s.sum_lanes(sums[row][column])));
            for (row, totals) in rows.iter().zip(totals) {
                for (column, total) in totals.into_iter().enumerate() {
                    // SAFETY: the caller of `multiply` vouches for the epilogue.
                    unsafe { finish.at(row.output, column).store(total) };
                }
            }
        }
    }
}
