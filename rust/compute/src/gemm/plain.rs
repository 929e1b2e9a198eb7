//! Products of types that have no tuned kernel.

use super::product::{count, for_each_row, locate};
use super::{Product, Strided};
use crate::{Isa, Pool, SharedSlice};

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
        let mut offsets = Vec::with_capacity(product.depth());
        product.for_each_offset(0..product.depth(), |offset| offsets.push(offset));
        Isa::current().vectorised(
            #[inline(always)]
            || {
                // Four steps of the depth share each visit to the sums.
                let (fours, rest) = if right.column_step == 1 {
                    offsets.as_chunks::<4>()
                } else {
                    (&[][..], &offsets[..])
                };
                let row = |index: usize| &right.values[right_start + index * right.row_step..];
                for (index, offsets) in fours.iter().enumerate() {
                    let [a, b, c, d] = [0, 1, 2, 3].map(|next| &row(4 * index + next)[..columns]);
                    for (start, sums) in &mut targets {
                        let (values, sums) =
                            (offsets.map(|offset| left[*start + offset]), &mut sums[..columns]);
                        for at in 0..columns {
                            let sum =
                                mul_add(values[1], b[at], mul_add(values[0], a[at], sums[at]));
                            sums[at] = mul_add(values[3], d[at], mul_add(values[2], c[at], sum));
                        }
                    }
                }
                for (index, offset) in (4 * fours.len()..).zip(rest) {
                    let weights = row(index);
                    for (start, sums) in &mut targets {
                        let value = left[*start + offset];
                        for (column, sum) in sums.iter_mut().enumerate() {
                            *sum = mul_add(value, weights[column * right.column_step], *sum);
                        }
                    }
                }
            },
        );
    });
}
