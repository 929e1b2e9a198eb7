//! Matrix products of floats, with the bias, residual and activation applied on the way out.

mod narrow;
mod pack;
mod plain;
mod product;
mod rounded_rows;
mod rounded_weights;
mod shortcuts;
mod split;
pub(crate) mod tile;
mod vector;
mod wide;

use std::mem::MaybeUninit;
use std::ops::Range;

pub use narrow::MAX_COLUMNS as NARROW_COLUMNS;
pub(crate) use pack::GROUP;
use pack::MAX_BLOCK_DEPTH;
pub use pack::{Packed, Strided};
pub use plain::multiply_plain;
pub use product::{Axis, Product};
use product::{count, for_each_row, last_offsets, locate};
use rounded_rows::Records;
pub(crate) use rounded_rows::multiply_patches;
pub use rounded_weights::Reading;
use split::{Cut, MAX_ROWS, SHARED_WORK, Split};
use tile::{ColumnLevels, Row, Strip, Tiling};
pub use vector::multiply_row;
pub use wide::multiply_wide;

use crate::epilogue::{Epilogue, Finish};
use crate::floats::Scratch;
use crate::simd::{Simd, SimdJob};
use crate::{Activation, Isa, Pool, Precision};

/// Up to this many rows read the right operand too few times to repay packing it.
const UNPACKED_ROWS: usize = 18;

/// The offsets of a block of adjacent values.
static ADJACENT: [usize; MAX_BLOCK_DEPTH] = {
    let (mut offsets, mut index) = ([0; MAX_BLOCK_DEPTH], 0);
    while index < MAX_BLOCK_DEPTH {
        offsets[index] = index;
        index += 1;
    }
    offsets
};

/// The right operand. A packed one serves the whole batch.
#[derive(Clone, Copy)]
pub enum Right<'a> {
    Packed(&'a Packed),
    Strided(Strided<'a>),
}

/// Computes a product. The result does not depend on the pool.
///
/// # Panics
/// If an operand is too short for `product`.
pub fn multiply(
    isa: Isa,
    pool: Pool,
    product: &Product,
    left: &[f32],
    right: Right,
    epilogue: &Epilogue,
    output: &mut [f32],
) {
    match right {
        Right::Packed(weights) if weights.rounding.is_some() => {
            if count(product.batch) * count(product.rows) * product.columns > 0 {
                assert!(weights.shape() == [product.depth(), product.columns]);
                rounded_rows::multiply_rows((isa, pool), product, left, weights, epilogue, output);
            }
        }
        _ => multiply_words(isa, pool, product, (left, None), right, epilogue, output),
    }
}

/// A product whose depth and left offsets count words. A rounded left operand has `records`.
fn multiply_words(
    isa: Isa,
    pool: Pool,
    product: &Product,
    (left, records): (&[f32], Option<Records>),
    right: Right,
    epilogue: &Epilogue,
    output: &mut [f32],
) {
    let (batch, rows, columns) = (count(product.batch), count(product.rows), product.columns);
    if batch * rows * columns == 0 {
        return;
    }
    product.check_bounds(left.len(), output.len());
    let (right_start, shape) = (last_offsets(product.batch)[1], [product.depth(), columns]);
    let (block_depth, precision) = match right {
        Right::Packed(packed) => {
            assert!([packed.depth, packed.columns] == shape && right_start == 0);
            (packed.block_depth, packed.precision())
        }
        Right::Strided(matrix) => {
            matrix.check_bounds(right_start, shape);
            if shortcuts::try_multiply((isa, pool), product, left, matrix, epilogue, output) {
                return;
            }
            (pack::block_depth(isa, product.depth()), Precision::Float32)
        }
    };
    if let Right::Strided(matrix) = right
        && batch == 1
        && rows > 2 * MAX_ROWS
        && shape[0] * columns >= 1 << 16
        && let Ok(packed) = Packed::new(isa, pool, matrix, shape)
    {
        // So many tasks would each pack it that packing it once is cheaper.
        return multiply(isa, pool, product, left, Right::Packed(&packed), epilogue, output);
    }
    let tiling = Tiling::new(isa, precision);
    // With few rows, reading the weights takes as long as a few multiply-adds would.
    let work = (rows.max(4) * columns.max(GROUP)).saturating_mul(product.depth());
    let pool = pool.only_if(work.saturating_mul(batch) >= SHARED_WORK);
    let threads = pool.threads();
    let batch_is_enough = batch.is_multiple_of(threads) || batch >= 4 * threads;
    let split = Split::new(
        Cut::new(rows, 1),
        Cut::new(columns, tiling.strip_width(rows, columns)),
        if batch_is_enough { 1 } else { threads },
        work,
        matches!(right, Right::Strided(_)),
    );
    let (finish, activation) =
        (Finish::new(epilogue, columns, output), epilogue.split_activation().1);
    let is_narrow = columns <= NARROW_COLUMNS
        && records.is_none()
        && product.step == 1
        && match (rows, columns) {
            (1, 1) => product.depth() > 0,
            _ => {
                product.run >= 4 * columns && product.depth() >= 16 * columns && rows >= 4 * columns
            }
        };
    let job = Job {
        isa,
        tiling,
        product,
        left,
        records,
        right,
        finish,
        activation,
        block_depth,
        is_narrow,
    };
    // Tiny matrices go several to a task.
    let (tasks, matrices) = (split.tasks(), (SHARED_WORK / 8 / work.max(1)).max(1));
    pool.for_each(batch.div_ceil(matrices) * tasks, |task| {
        let ([rows, columns], first) = (split.task(task % tasks), task / tasks * matrices);
        for matrix in first..batch.min(first + matrices) {
            job.run(matrix, rows.clone(), columns.clone());
        }
    });
}

/// A product whose bounds are checked.
struct Job<'a> {
    isa: Isa,
    tiling: Tiling,
    product: &'a Product<'a>,
    left: &'a [f32],
    records: Option<Records<'a>>,
    right: Right<'a>,
    finish: Finish,
    activation: Activation,
    block_depth: usize,
    is_narrow: bool,
}

/// A list on the stack, which costs nothing until it is filled.
struct Table<T, const CAPACITY: usize> {
    items: [MaybeUninit<T>; CAPACITY],
    len: usize,
}

impl<T: Copy, const CAPACITY: usize> Table<T, CAPACITY> {
    #[inline(always)]
    fn new() -> Self {
        Self { items: [const { MaybeUninit::uninit() }; CAPACITY], len: 0 }
    }

    #[inline(always)]
    fn push(&mut self, item: T) {
        self.items[self.len].write(item);
        self.len += 1;
    }

    fn as_slice(&self) -> &[T] {
        // SAFETY: the first `len` items are written.
        unsafe { std::slice::from_raw_parts(self.items.as_ptr().cast(), self.len) }
    }
}

impl Job<'_> {
    fn run(&self, batch: usize, row_range: Range<usize>, columns: Range<usize>) {
        let [left_start, right_start, output_start] = locate(self.product.batch, batch);
        let mut rows = Table::<Row, MAX_ROWS>::new();
        let (mut finish, mut has_outliers) = (self.finish, false);
        for_each_row(self.product.rows, row_range, |left, output| {
            let (left, output) = (left_start + left, output_start + output);
            let Some(records) = &self.records else { return rows.push(Row::new(left, output)) };
            let (row, is_uneven) = records.row(left, output);
            has_outliers |= is_uneven;
            rows.push(row);
        });
        let (rows, total, mut first) = (rows.as_slice(), self.product.depth(), 0);
        if has_outliers
            && let (Some(records), Right::Packed(Packed { rounding: Some(weights), .. })) =
                (self.records, self.right)
        {
            self.isa.vectorised(
                #[inline(always)]
                // SAFETY: `check_bounds` covers every address, and tasks do not overlap.
                || unsafe { records.start_sums(weights, rows, columns.clone(), finish) },
            );
            finish.addend = finish.output;
        }
        loop {
            let end = total.min(first + self.block_depth);
            self.run_block(rows, first..end, columns.clone(), right_start, finish);
            if end == total {
                break;
            }
            first = end;
        }
        if self.activation != Activation::None {
            let output = self.finish.output.wrapping_add(columns.start);
            self.isa.run(Activate {
                activation: self.activation,
                output,
                rows,
                len: columns.len(),
            });
        }
    }

    /// Adds one block of the depth to the sums, a strip at a time.
    fn run_block(
        &self,
        rows: &[Row],
        depth: Range<usize>,
        columns: Range<usize>,
        right_start: usize,
        finish: Finish,
    ) {
        let (product, is_last) = (self.product, depth.end == self.product.depth());
        let mut table = Table::<usize, MAX_BLOCK_DEPTH>::new();
        let (left, offsets) = if product.segments == [0] && product.step == 1 {
            (self.left.as_ptr().wrapping_add(depth.start), &ADJACENT[..depth.len()])
        } else {
            product.for_each_offset(depth.clone(), |offset| table.push(offset));
            (self.left.as_ptr(), table.as_slice())
        };
        let mut finish = Finish { bounds: finish.bounds.filter(|_| is_last), ..finish };
        if depth.start > 0 {
            (finish.bias, finish.addend) = (std::ptr::null(), finish.output);
        }
        let width = self.tiling.strip_width(rows.len(), columns.len());
        let (mut column, mut scratch) = (columns.start, None);
        while column < columns.end {
            let end = columns.end.min(column + width);
            let mut strip = Strip {
                left,
                offsets,
                right: std::ptr::null(),
                row_step: GROUP,
                group_step: depth.len() * GROUP,
                columns: end - column,
                levels: ColumnLevels::NONE,
                finish: finish.at(0, column),
                upcoming: std::ptr::null(),
            };
            match self.right {
                Right::Packed(packed) => {
                    strip.right = packed.address(depth.start, column);
                    if let Some(rounding) = &packed.rounding {
                        strip.levels = rounding.levels(depth.start / self.block_depth, column);
                    }
                    strip.upcoming = match end < columns.end {
                        true => packed.address(depth.start, end),
                        false if is_last && end == packed.columns => packed.address(0, 0),
                        false if is_last => packed.address(0, end),
                        false => packed.address(depth.end, columns.start),
                    };
                }
                Right::Strided(_) if depth.is_empty() => {}
                Right::Strided(matrix) => {
                    let matrix = Strided { values: &matrix.values[right_start..], ..matrix };
                    let is_whole = matrix.column_step == 1 && strip.columns.is_multiple_of(GROUP);
                    let is_cheap = rows.len() <= UNPACKED_ROWS || matrix.row_step <= width;
                    let is_readable = matrix.column_step == 1 || strip.columns == 1;
                    if (is_whole && is_cheap) || (self.is_narrow && is_readable) {
                        strip.right =
                            matrix.values[depth.start * matrix.row_step + column..].as_ptr();
                        (strip.row_step, strip.group_step) = (matrix.row_step, GROUP);
                    } else {
                        let len = self.block_depth * width.next_multiple_of(GROUP);
                        let packed = scratch.get_or_insert_with(|| Scratch::small(len));
                        pack::pack(matrix, depth.clone(), column..end, packed);
                        strip.right = packed.as_ptr();
                    }
                }
            }
            // SAFETY: `check_bounds` covers every address, and tasks do not overlap.
            unsafe {
                match self.is_narrow {
                    true => narrow::multiply(self.isa, &strip, rows, product.run, depth.start),
                    false => self.tiling.multiply(&strip, rows),
                }
            }
            column = end;
        }
    }
}

/// Applies an activation to the part of the output that a task has just written.
pub(crate) struct Activate<'a> {
    pub activation: Activation,
    pub output: *mut f32,
    pub rows: &'a [Row],
    pub len: usize,
}

impl SimdJob for Activate<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        for row in self.rows {
            // SAFETY: this part of the row belongs to the task.
            let row =
                unsafe { std::slice::from_raw_parts_mut(self.output.add(row.output), self.len) };
            for values in row.chunks_mut(S::LANES) {
                s.store(values, self.activation.apply(s, s.load(values)));
            }
        }
    }
}
