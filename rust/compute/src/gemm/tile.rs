//! The micro-kernel: a tile of sums stays in registers while it runs along the depth.
//!
//! The left operand is read where it lies, one broadcast value at a time, so it is never packed.

use super::pack::GROUP;
use crate::epilogue::Finish;
use crate::registers::{prefetch, read_up_to, unroll, write_up_to};
use crate::simd::Simd;
use crate::simd::dot::{Dot, DotJob, Vector};
use crate::{Isa, Precision};

/// Where a row starts in the left operand and in the output.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub left: usize,
    pub output: usize,
    pub levels: Levels,
}

impl Row {
    #[inline(always)]
    pub fn new(left: usize, output: usize) -> Self {
        Self { left, output, levels: Levels::default() }
    }
}

/// In int8, a byte of the left operand stands for `(byte - zero) * step`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Levels {
    pub zero: f32,
    pub step: f32,
}

/// What the sums of int8 need to know of their columns. Whole vectors are readable.
#[derive(Clone, Copy)]
pub(crate) struct ColumnLevels {
    /// What one unit of a weight stands for.
    pub steps: *const f32,
    /// The sum of the weights in this block of the depth.
    pub totals: *const f32,
}

impl ColumnLevels {
    pub const NONE: Self = Self { steps: std::ptr::null(), totals: std::ptr::null() };
}

/// A few columns of the right operand, times any number of rows.
pub(crate) struct Strip<'a> {
    pub left: *const f32,
    /// Where each value of this block of the depth lies, from the start of its row. With a table,
    /// one plain loop serves every layout, and the compiler keeps all rows on one index.
    pub offsets: &'a [usize],
    /// Whole vectors are readable here, even past the last column.
    pub right: *const f32,
    pub row_step: usize,
    pub group_step: usize,
    pub columns: usize,
    pub levels: ColumnLevels,
    pub finish: Finish,
    /// The packed strip that comes next, to be fetched from memory meanwhile; or null.
    pub upcoming: *const f32,
}

/// The tiles that suit an instruction set.
#[derive(Clone, Copy)]
pub(crate) struct Tiling {
    isa: Isa,
    precision: Precision,
    pub lanes: usize,
    registers: usize,
    pub bytes: [f32; 2],
}

/// The most rows in a tile that is `vectors` wide. Each row also takes an address register.
const fn tallest(vectors: usize, registers: usize) -> usize {
    let (fitting, limit) = match vectors {
        1 | 2 => ((registers - vectors - 1) / vectors, 8),
        3 | 4 => ((registers - vectors - 1) / vectors, 6),
        _ => (1, 1),
    };
    if fitting < limit { fitting } else { limit }
}

impl Tiling {
    #[inline]
    pub fn new(isa: Isa, precision: Precision) -> Self {
        struct Ask;

        impl DotJob for Ask {
            type Output = (usize, usize, [f32; 2]);

            #[inline(always)]
            fn run<D: Dot>(self, _: D) -> Self::Output {
                (D::Simd::LANES, D::REGISTERS, D::BYTES)
            }
        }
        let (lanes, registers, bytes) = isa.run_in(precision, Ask);
        Self { isa, precision, lanes, registers, bytes }
    }

    #[inline]
    fn vectors(self, columns: usize) -> usize {
        (columns + self.lanes - 1) >> self.lanes.trailing_zeros()
    }

    /// The columns in a strip, for a product with this many rows and columns.
    #[inline]
    pub fn strip_width(self, rows: usize, columns: usize) -> usize {
        let vectors = self.vectors(columns);
        let is_triple = vectors == 5 || (vectors.is_multiple_of(3) && !vectors.is_multiple_of(4));
        let width = match rows {
            // Few rows need more columns to hide the latency of a multiply-add.
            1 if vectors.is_multiple_of(8) => 8,
            _ if vectors == 3 || (self.lanes == GROUP && is_triple) => 3,
            _ if rows <= 2 || self.registers == 32 => 4,
            _ => 2,
        };
        width * self.lanes
    }

    /// The rows in a full tile of a strip.
    #[inline]
    fn tile_height(self, columns: usize) -> usize {
        tallest(self.vectors(columns), self.registers)
    }

    /// Computes a strip in tiles of nearly equal height, so that none is too short to be fast.
    ///
    /// # Safety
    /// Every address that the strip and the rows describe is valid, and the output is the caller's.
    #[inline]
    pub unsafe fn multiply(self, strip: &Strip, rows: &[Row]) {
        let tiles = rows.len().div_ceil(self.tile_height(strip.columns));
        let (height, taller) = (rows.len() / tiles, rows.len() % tiles);
        // The prefetch is spread over the tiles, at most one line a step.
        let (upcoming, pace) = match strip.upcoming.is_null() {
            true => (strip.right, 0),
            false => (strip.upcoming, strip.columns.div_ceil(tiles).min(GROUP)),
        };
        let (first, rest) = rows.split_at(taller * (height + 1));
        if taller > 0 {
            self.run(height + 1, Tiles { strip, rows: first, upcoming, pace });
        }
        let upcoming = upcoming.wrapping_add(taller * pace * strip.offsets.len());
        self.run(height, Tiles { strip, rows: rest, upcoming, pace });
    }

    fn run(self, height: usize, tiles: Tiles) {
        macro_rules! shapes {
            ($($vectors:literal: $($rows:literal)+;)+) => {
                match (self.vectors(tiles.strip.columns), height) {
                    $($(($vectors, $rows) => {
                        self.isa.run_in(self.precision, Shaped::<$rows, $vectors>(&tiles))
                    })+)+
                    shape => unreachable!("no tile of shape {shape:?}"),
                }
            };
        }
        shapes! {
            1: 1 2 3 4 5 6 7 8;
            2: 1 2 3 4 5 6 7 8;
            3: 1 2 3 4 5 6;
            4: 1 2 3 4 5 6;
            8: 1;
        }
    }
}

/// Made only by [`Tiling::multiply`], whose caller vouches for the addresses.
struct Tiles<'a> {
    strip: &'a Strip<'a>,
    rows: &'a [Row],
    upcoming: *const f32,
    pace: usize,
}

struct Shaped<'a, const ROWS: usize, const VECTORS: usize>(&'a Tiles<'a>);

impl<const ROWS: usize, const VECTORS: usize> DotJob for Shaped<'_, ROWS, VECTORS> {
    type Output = ();

    #[inline(always)]
    fn run<D: Dot>(self, d: D) {
        let (s, lanes) = (d.simd(), D::Simd::LANES);
        // Tiles that overflow the registers are never asked for, so they are not compiled.
        if const { ROWS <= tallest(VECTORS, D::REGISTERS) } {
            let Tiles { strip, rows, mut upcoming, pace } = *self.0;
            for rows in rows.as_chunks::<ROWS>().0 {
                // SAFETY: the maker of `Tiles` vouches for the addresses.
                unsafe {
                    let mut sums = accumulate::<D, ROWS, VECTORS>(d, strip, rows, upcoming, pace);
                    if D::PRECISION == Precision::Int8 {
                        sums = rescale(d, sums, strip.levels, rows);
                    }
                    match strip.columns == VECTORS * lanes {
                        true => store(s, sums, strip.finish, rows, lanes),
                        false => store(s, sums, strip.finish, rows, strip.columns % lanes),
                    }
                }
                upcoming = upcoming.wrapping_add(pace * strip.offsets.len());
            }
        } else {
            unreachable!()
        }
    }
}

#[inline(always)]
unsafe fn accumulate<D: Dot, const ROWS: usize, const VECTORS: usize>(
    d: D,
    strip: &Strip,
    rows: &[Row; ROWS],
    mut upcoming: *const f32,
    pace: usize,
) -> [[Vector<D>; VECTORS]; ROWS] {
    let s = d.simd();
    let Strip { left, offsets, mut right, row_step, group_step, ref finish, .. } = *strip;
    let mut starts = [left; ROWS];
    unroll!(row < ROWS => starts[row] = left.wrapping_add(rows[row].left));
    for values in [finish.output.cast_const(), finish.addend] {
        if !values.is_null() {
            unroll!(row < ROWS => unroll!(vector < VECTORS => {
                let column = vector * D::Simd::LANES;
                if column.is_multiple_of(GROUP) {
                    prefetch(values.wrapping_add(rows[row].output).wrapping_add(column))
                }
            }));
        }
    }
    let mut sums = [[s.splat(0.0); VECTORS]; ROWS];
    for &offset in offsets {
        let mut weights = [s.splat(0.0); VECTORS];
        unroll!(vector < VECTORS => {
            let column = vector * D::Simd::LANES;
            let position = (column / GROUP).wrapping_mul(group_step).wrapping_add(column % GROUP);
            // SAFETY: the caller vouches for the right operand.
            weights[vector] = unsafe { s.read(right.wrapping_add(position)) }
        });
        unroll!(row < ROWS => {
            // SAFETY: the caller vouches for the left operand.
            let value = s.splat(unsafe { starts[row].wrapping_add(offset).read_unaligned() });
            unroll!(vector < VECTORS => {
                sums[row][vector] = d.dot(value, weights[vector], sums[row][vector])
            });
            if (ROWS + 1) * VECTORS + ROWS > D::REGISTERS {
                unroll!(vector < VECTORS => sums[row][vector] = s.settled(sums[row][vector]));
            }
        });
        if ROWS > 2 {
            prefetch(upcoming);
            upcoming = upcoming.wrapping_add(pace);
        }
        right = right.wrapping_add(row_step);
    }
    sums
}

/// The floats that sums of bytes stand for.
#[inline(always)]
unsafe fn rescale<D: Dot, const ROWS: usize, const VECTORS: usize>(
    d: D,
    mut sums: [[Vector<D>; VECTORS]; ROWS],
    ColumnLevels { steps, totals }: ColumnLevels,
    rows: &[Row; ROWS],
) -> [[Vector<D>; VECTORS]; ROWS] {
    let s = d.simd();
    unroll!(row < ROWS => {
        let (zero, step) = (s.splat(-rows[row].levels.zero), s.splat(rows[row].levels.step));
        unroll!(vector < VECTORS => {
            let column = vector * D::Simd::LANES;
            // SAFETY: the caller vouches for the levels.
            let (steps, totals) = unsafe { (s.read(steps.add(column)), s.read(totals.add(column))) };
            let units = s.mul_add(zero, totals, d.floats(sums[row][vector]));
            sums[row][vector] = s.settled(s.mul(s.mul(units, steps), step))
        })
    });
    sums
}

#[inline(always)]
unsafe fn store<S: Simd, const ROWS: usize, const VECTORS: usize>(
    s: S,
    mut sums: [[S::Vector; VECTORS]; ROWS],
    Finish { output, bias, addend, bounds }: Finish,
    rows: &[Row; ROWS],
    last_lanes: usize,
) {
    let mut counts = [S::LANES; VECTORS];
    counts[VECTORS - 1] = last_lanes;
    if !bias.is_null() {
        unroll!(vector < VECTORS => {
            let source = bias.wrapping_add(vector * S::LANES);
            // SAFETY: the caller vouches for the bias.
            let bias = unsafe { read_up_to(s, source, counts[vector]) };
            unroll!(row < ROWS => sums[row][vector] = s.add(sums[row][vector], bias))
        });
    }
    if !addend.is_null() {
        unroll!(row < ROWS => unroll!(vector < VECTORS => {
            let source = addend.wrapping_add(rows[row].output).wrapping_add(vector * S::LANES);
            // SAFETY: the caller vouches for the addend.
            let addend = unsafe { read_up_to(s, source, counts[vector]) };
            sums[row][vector] = s.add(sums[row][vector], addend)
        }));
    }
    if let Some([low, high]) = bounds {
        unroll!(row < ROWS => unroll!(vector < VECTORS => {
            sums[row][vector] = s.max(s.splat(low), sums[row][vector])
        }));
        if high < f32::INFINITY {
            unroll!(row < ROWS => unroll!(vector < VECTORS => {
                sums[row][vector] = s.min(s.splat(high), sums[row][vector])
            }));
        }
    }
    unroll!(row < ROWS => unroll!(vector < VECTORS => {
        let target = output.wrapping_add(rows[row].output).wrapping_add(vector * S::LANES);
        // SAFETY: the caller vouches for the output.
        unsafe { write_up_to(s, target, counts[vector], sums[row][vector]) }
    }));
}
