//! The right operand, laid out in the order that tiles read it.
//!
//! Rows are cut into blocks, and columns into groups of one cache line. A block holds its groups
//! one after another, and a group holds its rows.

use std::ops::Range;

use super::rounded_weights::Rounding;
use crate::floats::{Floats, OutOfMemory};
use crate::registers::prefetch;
use crate::{Isa, Pool, Precision, SharedSlice};

/// The columns in a group.
pub(crate) const GROUP: usize = 16;
pub(super) const MAX_BLOCK_DEPTH: usize = 640;

/// A matrix in any layout.
#[derive(Clone, Copy)]
pub struct Strided<'a, T = f32> {
    pub values: &'a [T],
    pub row_step: usize,
    pub column_step: usize,
}

impl<'a, T> Strided<'a, T> {
    pub fn row_major(values: &'a [T], columns: usize) -> Self {
        Self { values, row_step: columns, column_step: 1 }
    }

    /// Panics unless a matrix of this shape at `start` lies within the values.
    #[inline]
    pub(super) fn check_bounds(&self, start: usize, [rows, columns]: [usize; 2]) {
        if rows > 0 && columns > 0 {
            let last = (rows - 1) * self.row_step + (columns - 1) * self.column_step;
            assert!(start + last < self.values.len());
        }
    }

    pub fn transposed(self) -> Self {
        Self { values: self.values, row_step: self.column_step, column_step: self.row_step }
    }
}

/// A right operand that was packed ahead of time, for one instruction set.
pub struct Packed {
    pub(super) values: Floats,
    /// Present unless the words are float32.
    pub(super) rounding: Option<Box<Rounding>>,
    /// In words.
    pub(super) depth: usize,
    pub(super) columns: usize,
    pub(super) block_depth: usize,
}

/// The rows in a block. Wide tiles stream a block's strip from L2, and a longer block spares them
/// passes over the output; the strip of narrow tiles is to stay in L1.
pub(super) fn block_depth(isa: Isa, depth: usize) -> usize {
    let lanes = super::Tiling::new(isa, crate::Precision::Float32).lanes;
    let limit = if lanes == GROUP { MAX_BLOCK_DEPTH } else { MAX_BLOCK_DEPTH / 2 };
    if depth <= limit { depth.max(1) } else { depth.div_ceil(depth.div_ceil(limit)) }
}

impl Packed {
    pub fn new(
        isa: Isa,
        pool: Pool,
        matrix: Strided,
        [depth, columns]: [usize; 2],
    ) -> Result<Self, OutOfMemory> {
        const TASK_COLUMNS: usize = 8 * GROUP;
        let (block_depth, padded) = (block_depth(isa, depth), columns.next_multiple_of(GROUP));
        let mut values = Floats::zeros(depth.saturating_mul(padded))?;
        let (shared, parts) = (SharedSlice::new(&mut values), columns.div_ceil(TASK_COLUMNS));
        let pool = pool.only_if(depth * columns >= 1 << 15);
        pool.for_each(depth.div_ceil(block_depth) * parts, |task| {
            let (row, column) = (task / parts * block_depth, task % parts * TASK_COLUMNS);
            let rows = row..depth.min(row + block_depth);
            let [start, end] = [column, padded.min(column + TASK_COLUMNS)]
                .map(|column| row * padded + column * rows.len());
            // SAFETY: each task has its own groups of its own block.
            let target = unsafe { shared.slice(start..end) };
            pack(matrix, rows, column..columns.min(column + TASK_COLUMNS), target);
        });
        Ok(Self { values, rounding: None, depth, columns, block_depth })
    }

    /// The bytes that a matrix of this shape takes when packed.
    pub fn bytes_for([depth, columns]: [usize; 2]) -> usize {
        depth.saturating_mul(columns.next_multiple_of(GROUP) * size_of::<f32>())
    }

    /// The rows and columns of the matrix.
    pub fn shape(&self) -> [usize; 2] {
        [self.rounding.as_ref().map_or(self.depth, |rounding| rounding.depth), self.columns]
    }

    pub fn precision(&self) -> Precision {
        self.rounding.as_ref().map_or(Precision::Float32, |rounding| rounding.precision)
    }

    /// Where `column` starts in the block that starts at `row`. Past the end, only an address.
    #[inline]
    pub(super) fn address(&self, row: usize, column: usize) -> *const f32 {
        let rows = self.block_depth.min(self.depth - row);
        let group = row * self.columns.next_multiple_of(GROUP) + column / GROUP * GROUP * rows;
        self.values.as_ptr().wrapping_add(group + column % GROUP)
    }
}

/// Copies a part of `matrix` to `target` as one block, with zeros to fill the last group.
pub(super) fn pack(matrix: Strided, rows: Range<usize>, columns: Range<usize>, target: &mut [f32]) {
    let Strided { values, row_step, column_step } = matrix;
    if rows.is_empty() {
        return;
    }
    let values = &values[rows.start * row_step + columns.start * column_step..];
    let (depth, lines) = (rows.len(), target.as_chunks_mut::<GROUP>().0);
    let mut whole_groups = 0;
    if column_step == 1 {
        whole_groups = columns.len() / GROUP;
        for row in 0..depth {
            let source = values[row * row_step..][..whole_groups * GROUP].as_chunks().0;
            for (group, line) in source.iter().enumerate() {
                lines[group * depth + row] = *line;
                // Rows are often too far apart for the hardware to see a stream.
                prefetch(line.as_ptr().wrapping_add(8 * row_step));
            }
        }
    }
    for group in whole_groups..columns.len().div_ceil(GROUP) {
        let width = GROUP.min(columns.len() - group * GROUP);
        let (source, lines) = (&values[group * GROUP * column_step..], &mut lines[group * depth..]);
        let is_transposed = row_step == 1 && width == GROUP;
        let done =
            if is_transposed { transpose(source, column_step, &mut lines[..depth]) } else { 0 };
        for (row, line) in lines.iter_mut().enumerate().take(depth).skip(done) {
            *line = [0.0; GROUP];
            for (column, value) in line[..width].iter_mut().enumerate() {
                *value = source[row * row_step + column * column_step];
            }
        }
    }
}

/// Fills most of `lines` from a group whose columns are contiguous, and returns how many.
#[cfg(target_arch = "x86_64")]
fn transpose(source: &[f32], column_step: usize, lines: &mut [[f32; GROUP]]) -> usize {
    use std::arch::x86_64::{_MM_TRANSPOSE4_PS, _mm_loadu_ps, _mm_storeu_ps};
    assert!((GROUP - 1) * column_step + lines.len() <= source.len());
    // Four columns at a time, since more of them at a large stride would evict each other.
    for column in (0..GROUP).step_by(4) {
        for (index, block) in lines.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            // SAFETY: SSE is part of x86-64, and the assertion covers the reads.
            unsafe {
                let start = source.as_ptr().add(column * column_step + 4 * index);
                let [mut a, mut b, mut c, mut d] =
                    [0, 1, 2, 3].map(|next| _mm_loadu_ps(start.add(next * column_step)));
                _MM_TRANSPOSE4_PS(&mut a, &mut b, &mut c, &mut d);
                for (line, vector) in block.iter_mut().zip([a, b, c, d]) {
                    _mm_storeu_ps(line.as_mut_ptr().add(column), vector);
                }
            }
        }
    }
    lines.len() / 4 * 4
}

#[cfg(not(target_arch = "x86_64"))]
fn transpose(_: &[f32], _: usize, _: &mut [[f32; GROUP]]) -> usize {
    0
}
