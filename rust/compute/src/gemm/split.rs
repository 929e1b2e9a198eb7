//! How a product is cut into tasks. The cut never changes the order of any sum.

use std::ops::Range;

use super::GROUP;

/// The most rows in a task: their block of the left operand is to stay in L2.
pub(super) const MAX_ROWS: usize = 240;
/// The fewest rows whose products hide the time that weights take to come from memory.
const STREAMING_ROWS: usize = 48;
/// So many weights leave half of a small L2 cache for the rows.
const CACHED_WEIGHTS: usize = 1 << 16;
/// The most columns in a task, whose sums are revisited for each block of the depth.
const MAX_COLUMNS: usize = 1024;
/// The fewest multiply-adds, about 4 us of them, that repay sharing the work.
pub(super) const SHARED_WORK: usize = 1 << 18;

/// One axis of the output, cut into blocks of whole units.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    len: usize,
    unit: usize,
    units: usize,
    blocks: usize,
}

impl Cut {
    pub fn new(len: usize, unit: usize) -> Self {
        Self { len, unit, units: len.div_ceil(unit), blocks: 1 }
    }

    /// About `wanted` blocks, none longer than `limit`, in a multiple of `step` if possible.
    fn into_blocks(self, wanted: usize, limit: usize, step: usize) -> Self {
        let fewest = self.units.div_ceil(limit / self.unit);
        Self { blocks: wanted.max(fewest).next_multiple_of(step).min(self.units), ..self }
    }

    #[inline]
    fn block(&self, index: usize) -> Range<usize> {
        let [start, end] = [index, index + 1].map(|i| self.units * i / self.blocks * self.unit);
        start..end.min(self.len)
    }
}

/// The tasks of one matrix product. The pool gives each thread a contiguous share of them.
pub(super) struct Split {
    rows: Cut,
    columns: Cut,
    /// Whether a thread's share is some columns rather than some rows.
    by_columns: bool,
}

impl Split {
    /// `work` counts multiply-adds. If `repacks`, each task packs its part of the right operand,
    /// so tasks had better be tall.
    #[inline]
    pub fn new(rows: Cut, columns: Cut, threads: usize, work: usize, repacks: bool) -> Self {
        if threads == 1 && rows.len <= MAX_ROWS / 2 && columns.len <= MAX_COLUMNS {
            return Self { rows, columns, by_columns: false };
        }
        // A few tasks for each thread let one make up for another that started late.
        let wanted = if threads == 1 { 1 } else { threads * ((work / threads) >> 19).clamp(1, 8) };
        // Threads that share out the rows find them in their own cache from layer to layer. But
        // each reads all the weights, which few rows, or packing them first, would not repay.
        let has_few_rows = repacks || rows.len < threads * STREAMING_ROWS;
        let by_columns = has_few_rows && columns.len > rows.len && columns.units > 1;
        if by_columns {
            // A few strips that do not share out evenly give way to narrower ones.
            let is_ragged = !columns.units.is_multiple_of(threads) && columns.units < 4 * threads;
            let columns = match is_ragged && columns.len >= 3 * GROUP * threads {
                true => Cut::new(columns.len, GROUP).into_blocks(threads, MAX_COLUMNS, threads),
                false => columns.into_blocks(wanted, MAX_COLUMNS, threads),
            };
            let is_uneven = !columns.blocks.is_multiple_of(threads) && columns.blocks < 4 * threads;
            let rows = rows.into_blocks(if is_uneven { threads } else { 1 }, MAX_ROWS, 1);
            return Self { rows, columns, by_columns };
        }
        let rows = match repacks {
            true => rows.into_blocks(threads, MAX_ROWS, threads),
            false => {
                // Weights that stay in L2 allow short tasks, which even out a slower core.
                let is_cached = work / rows.len <= CACHED_WEIGHTS;
                let fewest_rows = if is_cached { STREAMING_ROWS / 2 } else { 2 * STREAMING_ROWS };
                rows.into_blocks(wanted.min(rows.len / fewest_rows), MAX_ROWS / 2, threads)
            }
        };
        let columns = columns.into_blocks(wanted / rows.blocks, MAX_COLUMNS, 1);
        Self { rows, columns, by_columns }
    }

    pub fn tasks(&self) -> usize {
        self.rows.blocks * self.columns.blocks
    }

    /// The rows and columns of a task.
    #[inline]
    pub fn task(&self, index: usize) -> [Range<usize>; 2] {
        let (row, column) = match self.by_columns {
            true => (index % self.rows.blocks, index / self.rows.blocks),
            false => (index / self.columns.blocks, index % self.columns.blocks),
        };
        [self.rows.block(row), self.columns.block(column)]
    }
}
