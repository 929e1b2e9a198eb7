//! Products in f64, by the `matrixmultiply` crate.

use super::product::{count, last_offsets, locate};
use super::{Product, Strided, multiply_plain};
use crate::{Pool, SharedSlice};

/// The rows in a task, which packs the right operand anew.
const ROWS: usize = 96;

pub fn multiply_f64(
    pool: Pool,
    product: &Product,
    left: &[f64],
    right: Strided<f64>,
    output: &mut [f64],
) {
    let Product { batch, run, step, columns, .. } = *product;
    let is_large = product.segments == [0] && run * columns >= 256;
    let split = product.rows.split_last().filter(|(inner, _)| is_large && inner.size >= 4);
    let Some((inner, outer)) = split else {
        return multiply_plain(pool, product, left, right, output, |a, b, sum| a * b + sum);
    };
    let (blocks, matrices) = (inner.size.div_ceil(ROWS), count(outer));
    let tasks = count(batch) * matrices * blocks;
    if tasks == 0 {
        return;
    }
    product.check_bounds(left.len(), output.len());
    right.check_bounds(last_offsets(batch)[1], [run, columns]);
    let pool = pool.only_if(output.len().saturating_mul(run) >= 1 << 17);
    let output = SharedSlice::new(output);
    pool.for_each(tasks, |task| {
        let [batch, row] =
            [locate(batch, task / blocks / matrices), locate(outer, task / blocks % matrices)];
        let first = task % blocks * ROWS;
        // SAFETY: the bounds are checked, and each task has its own rows of the output.
        unsafe {
            matrixmultiply::dgemm(
                ROWS.min(inner.size - first),
                run,
                columns,
                1.0,
                left.as_ptr().add(batch[0] + row[0] + first * inner.left),
                inner.left as isize,
                step as isize,
                right.values.as_ptr().add(batch[1]),
                right.row_step as isize,
                right.column_step as isize,
                0.0,
                output.start().add(batch[2] + row[2] + first * inner.output),
                inner.output as isize,
                1,
            );
        }
    });
}
