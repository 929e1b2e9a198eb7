//! Products of types that have no tuned kernel.

use super::product::{count, for_each_row, locate};
use super::{Product, Strided};
use crate::{Pool, SharedSlice};

/// Computes a product, with `mul_add(a, b, sum)` as its arithmetic.
pub fn multiply_plain<T: Copy + Default + Send + Sync>(
    pool: Pool,
    product: &Product,
    left: &[T],
    right: Strided<T>,
    output: &mut [T],
    mul_add: impl Fn(T, T, T) -> T + Sync,
) {
    /// Rows that share each row of the right operand while it is in the cache.
    const ROWS: usize = 8;
    let (batch, rows, columns) = (count(product.batch), count(product.rows), product.columns);
    if columns == 0 {
        return;
    }
    let (output, blocks) = (SharedSlice::new(output), rows.div_ceil(ROWS));
    let pool = pool.only_if((batch * rows * columns).saturating_mul(product.depth()) >= 1 << 16);
    pool.for_each(batch * blocks, |task| {
        let [left_start, right_start, output_start] = locate(product.batch, task / blocks);
        let first = task % blocks * ROWS;
        let mut targets = Vec::with_capacity(ROWS);
        for_each_row(product.rows, first..rows.min(first + ROWS), |left, start| {
            let start = output_start + start;
            // SAFETY: the rows of a product do not overlap, and each belongs to one task.
            let sums = unsafe { output.slice(start..start + columns) };
            sums.fill(T::default());
            targets.push((left_start + left, sums));
        });
        let mut next_row = right_start;
        product.for_each_offset(0..product.depth(), |offset| {
            let weights = &right.values[next_row..];
            next_row += right.row_step;
            for (start, sums) in &mut targets {
                let value = left[*start + offset];
                if right.column_step == 1 {
                    for (sum, &weight) in sums.iter_mut().zip(weights) {
                        *sum = mul_add(value, weight, *sum);
                    }
                } else {
                    for (column, sum) in sums.iter_mut().enumerate() {
                        *sum = mul_add(value, weights[column * right.column_step], *sum);
                    }
                }
            }
        });
    });
}
