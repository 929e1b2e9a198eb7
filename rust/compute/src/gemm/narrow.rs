//! Products with so few columns that vectors had better run along the depth.

use super::tile::{Row, Strip};
use crate::Isa;
use crate::floats::Scratch;
use crate::registers::{read_up_to, unroll};
use crate::simd::{Simd, SimdJob};

pub const MAX_COLUMNS: usize = 4;
const ROWS: usize = 3;

/// Computes a strip that starts at `first` in a depth made of runs of adjacent values.
///
/// # Safety
/// As for [`super::tile::Tiling::multiply`].
pub(super) unsafe fn multiply(isa: Isa, strip: &Strip, rows: &[Row], run: usize, first: usize) {
    let depth = strip.offsets.len();
    let mut weights = Scratch::small(strip.columns * depth);
    for (column, weights) in weights.chunks_mut(depth).enumerate() {
        for (row, weight) in weights.iter_mut().enumerate() {
            // SAFETY: the caller vouches for the right operand.
            *weight = unsafe { strip.right.add(row * strip.row_step + column).read() };
        }
    }
    let dots = Dots { strip, rows, weights: &weights, run, first_run: run - first % run };
    match strip.columns {
        1 => isa.run(Shaped::<1>(dots)),
        2 => isa.run(Shaped::<2>(dots)),
        3 => isa.run(Shaped::<3>(dots)),
        _ => isa.run(Shaped::<MAX_COLUMNS>(dots)),
    }
}

struct Dots<'a> {
    strip: &'a Strip<'a>,
    rows: &'a [Row],
    /// One column after another.
    weights: &'a [f32],
    run: usize,
    first_run: usize,
}

struct Shaped<'a, const COLUMNS: usize>(Dots<'a>);

impl<const COLUMNS: usize> SimdJob for Shaped<'_, COLUMNS> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Dots { strip, rows, weights, run, first_run } = self.0;
        let Strip { left, offsets, finish, .. } = *strip;
        for rows in rows.chunks(ROWS) {
            let mut starts = [left; ROWS];
            // A short last tile repeats its last row.
            let last = rows.len() - 1;
            unroll!(row < ROWS => starts[row] = left.wrapping_add(rows[row.min(last)].left));
            let mut sums = [[s.splat(0.0); COLUMNS]; ROWS];
            macro_rules! add {
                ($offset:expr, $done:expr, $count:expr) => {{
                    let mut values = [s.splat(0.0); ROWS];
                    // SAFETY: the caller of `multiply` vouches for the left operand, and each
                    // column of the weights holds the whole depth.
                    unsafe {
                        unroll!(row < ROWS => {
                            values[row] = read_up_to(s, starts[row].wrapping_add($offset), $count)
                        });
                        unroll!(column < COLUMNS => {
                            let start = column * offsets.len() + $done;
                            let w = read_up_to(s, weights.as_ptr().wrapping_add(start), $count);
                            unroll!(row < ROWS => {
                                sums[row][column] = s.mul_add(values[row], w, sums[row][column])
                            })
                        });
                    }
                }};
            }
            let (mut done, mut end) = (0, first_run);
            while let Some(&offset) = offsets.get(done) {
                let len = end.min(offsets.len()) - done;
                let whole = len - len % S::LANES;
                for vector in 0..len / S::LANES {
                    add!(offset + vector * S::LANES, done + vector * S::LANES, S::LANES);
                }
                if whole < len {
                    add!(offset + whole, done + whole, len % S::LANES);
                }
                (done, end) = (end, end + run);
            }
            let mut totals = [[0.0; COLUMNS]; ROWS];
            unroll!(row < ROWS => unroll!(column < COLUMNS => {
                totals[row][column] = s.sum_lanes(sums[row][column])
            }));
            for (row, totals) in rows.iter().zip(totals) {
                for (column, total) in totals.into_iter().enumerate() {
                    // SAFETY: the caller of `multiply` vouches for the epilogue.
                    unsafe { finish.at(row.output, column).store(total) };
                }
            }
        }
    }
}
