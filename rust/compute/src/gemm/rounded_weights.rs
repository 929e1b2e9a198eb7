//! A right operand in bfloat16 or int8. It is packed as a matrix of words, each of which holds
//! adjacent values of one column.

use super::pack::{GROUP, Packed, Strided, block_depth, pack};
use super::tile::ColumnLevels;
use crate::floats::{Floats, OutOfMemory};
use crate::vecmath::to_bfloat16;
use crate::{Isa, Pool, Precision, SharedSlice};

/// Adding this rounds a small float to an integer, and leaves that in the lowest bits.
pub(super) const ROUNDER: f32 = 12_582_912.0;
const LARGEST_WEIGHT: f32 = 127.0;
/// The columns, and the rows, that are read at once.
const TASK_COLUMNS: usize = 4 * GROUP;
const PIECE: usize = 64;
/// Adjacent pixels are alike, so the next tap makes up for this share of a tap's rounding.
const CARRIED: f32 = 0.8;

/// What a packed matrix needs besides its words. Each row here is padded to whole groups.
pub(super) struct Rounding {
    pub precision: Precision,
    /// In values.
    pub depth: usize,
    /// What a unit stands for in the words and in `fine`, then for each block the sum of its units.
    levels: Floats,
    /// The matrix again, row by row in 16 bits, for the left operand's outliers; or nothing.
    fine: Floats,
    padded: usize,
}

impl Rounding {
    pub fn levels(&self, block: usize, column: usize) -> ColumnLevels {
        let row = |index: usize| self.levels[index * self.padded + column..].as_ptr();
        ColumnLevels { steps: row(0), totals: row(2 + block) }
    }

    pub fn fine_steps(&self) -> &[f32] {
        &self.levels[self.padded..2 * self.padded]
    }

    #[inline(always)]
    pub fn fine_row(&self, row: usize) -> &[i16] {
        &bytemuck::cast_slice(&self.fine)[row * self.padded..][..self.padded]
    }
}

/// How the caller multiplies by a rounded matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    /// By [`super::multiply`].
    Rows,
    /// Only by [`super::multiply_patches`], which saves memory. Each tap has so many channels.
    Patches(usize),
}

impl Packed {
    /// The bytes that [`Self::rounded`] takes, at most.
    pub fn bytes_in(precision: Precision, [depth, columns]: [usize; 2]) -> usize {
        let extra = if precision == Precision::Float32 { 0 } else { depth / 2 + depth / 256 + 4 };
        Self::bytes_for([depth.div_ceil(precision.per_word()) + extra, columns])
    }

    /// Packs a matrix in a precision that `isa` has.
    pub fn rounded(
        (isa, precision): (Isa, Precision),
        pool: Pool,
        matrix: Strided,
        [depth, columns]: [usize; 2],
        reading: Reading,
    ) -> Result<Self, OutOfMemory> {
        if precision == Precision::Float32 || depth == 0 {
            return Self::new(isa, pool, matrix, [depth, columns]);
        }
        let (words, padded) =
            (depth.div_ceil(precision.per_word()), columns.next_multiple_of(GROUP));
        let block_depth = block_depth(isa, words);
        let mut values = Floats::zeros(words.saturating_mul(padded))?;
        let mut levels = Floats::zeros((2 + words.div_ceil(block_depth)) * padded)?;
        let (fine_rows, channels) = match reading {
            Reading::Rows => (depth, 0),
            Reading::Patches(channels) => (0, channels),
        };
        let mut fine = Floats::zeros(fine_rows.saturating_mul(padded / 2))?;
        let targets = Targets {
            words: SharedSlice::new(&mut values),
            levels: SharedSlice::new(&mut levels),
            fine: SharedSlice::new(bytemuck::cast_slice_mut(&mut fine)),
            fine_rows,
            channels,
            shape: [words, padded],
            block_depth,
            precision,
        };
        pool.only_if(depth * columns >= 1 << 15).for_each(columns.div_ceil(TASK_COLUMNS), |task| {
            let first = task * TASK_COLUMNS;
            isa.vectorised(
                #[inline(always)]
                || targets.fill(matrix, depth, first..columns.min(first + TASK_COLUMNS)),
            );
        });
        let rounding = Some(Box::new(Rounding { precision, depth, levels, fine, padded }));
        Ok(Self { values, rounding, depth: words, columns, block_depth })
    }
}

struct Targets<'a> {
    words: SharedSlice<'a, f32>,
    levels: SharedSlice<'a, f32>,
    fine: SharedSlice<'a, i16>,
    fine_rows: usize,
    /// The rows from one tap to the next, or 0.
    channels: usize,
    /// The rows of words, and the padded columns.
    shape: [usize; 2],
    block_depth: usize,
    precision: Precision,
}

type Line = [f32; GROUP];

/// Shows `visit` each row of each group of some columns, with the group's number and the row's.
#[inline(always)]
fn for_each_line(
    matrix: Strided,
    depth: usize,
    columns: &std::ops::Range<usize>,
    mut visit: impl FnMut(usize, usize, &Line),
) {
    let mut piece = [0.0; PIECE * TASK_COLUMNS];
    for first in (0..depth).step_by(PIECE) {
        let rows = PIECE.min(depth - first);
        pack(matrix, first..first + rows, columns.clone(), &mut piece);
        let groups = piece.as_chunks().0.chunks(rows).take(columns.len().div_ceil(GROUP));
        for (group, lines) in groups.enumerate() {
            for (row, line) in lines.iter().enumerate() {
                visit(group, first + row, line);
            }
        }
    }
}

impl Targets<'_> {
    /// Writes all that concerns some columns, which no other task has.
    #[inline(always)]
    fn fill(&self, matrix: Strided, depth: usize, columns: std::ops::Range<usize>) {
        let ([words, padded], per_word) = (self.shape, self.precision.per_word());
        // Compared as bits, NaN is the largest magnitude, and so spoils its column's sums.
        let mut peaks = [[0u32; GROUP]; TASK_COLUMNS / GROUP];
        for_each_line(
            matrix,
            depth,
            &columns,
            #[inline(always)]
            |group, _, line| {
                for (peak, value) in peaks[group].iter_mut().zip(line) {
                    *peak = value.abs().to_bits().max(*peak);
                }
            },
        );
        let peaks = peaks.map(|line| line.map(f32::from_bits));
        let inverses =
            peaks.map(|line| line.map(|peak| if peak > 1e-30 { 1.0 / peak } else { 0.0 }));
        let mut owed = vec![[[0.0; GROUP]; TASK_COLUMNS / GROUP]; self.channels];
        for_each_line(
            matrix,
            depth,
            &columns,
            #[inline(always)]
            |group, row, line| {
                let (column, word) = (columns.start + group * GROUP, row / per_word);
                let block = word / self.block_depth;
                let first = block * self.block_depth;
                let height = self.block_depth.min(words - first);
                let start = first * padded + column * height + (word - first) * GROUP;
                let own = |row: usize| row * padded + column..row * padded + column + GROUP;
                // SAFETY: these lie in the task's columns.
                let (packed, totals) = unsafe {
                    (self.words.slice(start..start + GROUP), self.levels.slice(own(2 + block)))
                };
                let (shift, inverses) = (row % per_word * 32 / per_word, &inverses[group]);
                let mut spare = [0.0; GROUP];
                let owed =
                    row.checked_rem(self.channels).map_or(&mut spare, |at| &mut owed[at][group]);
                for lane in 0..GROUP {
                    let (wanted, bits, given);
                    if self.precision == Precision::Int8 {
                        wanted = line[lane] * inverses[lane] * LARGEST_WEIGHT + owed[lane];
                        let units = wanted.clamp(-LARGEST_WEIGHT, LARGEST_WEIGHT) + ROUNDER;
                        (bits, given) = (units.to_bits() & 0xff, units - ROUNDER);
                        totals[lane] += given;
                    } else {
                        wanted = line[lane] + owed[lane];
                        bits = to_bfloat16(wanted).into();
                        given = f32::from_bits(bits << 16);
                    }
                    owed[lane] = if given.is_finite() { CARRIED * (wanted - given) } else { 0.0 };
                    packed[lane] = f32::from_bits(packed[lane].to_bits() | bits << shift);
                }
                if row < self.fine_rows {
                    // SAFETY: as above.
                    let fine = unsafe { self.fine.slice(own(row)) };
                    for lane in 0..GROUP {
                        let units = line[lane] * inverses[lane] * f32::from(i16::MAX) + ROUNDER;
                        fine[lane] = units.to_bits() as i16;
                    }
                }
            },
        );
        for (row, limit) in [LARGEST_WEIGHT, i16::MAX.into()].into_iter().enumerate() {
            // SAFETY: as above.
            let steps = unsafe {
                self.levels.slice(row * padded + columns.start..row * padded + columns.end)
            };
            steps
                .iter_mut()
                .zip(peaks.as_flattened())
                .for_each(|(step, peak)| *step = peak / limit);
        }
    }
}
