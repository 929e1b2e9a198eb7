//! Products of f64 and of complex numbers, by the `gemm` crate.

use num_traits::Num;

use super::product::{count, last_offsets, locate};
use super::{Product, Strided, multiply_plain};
use crate::{Pool, SharedSlice};

/// The rows in a task, which packs the right operand anew.
const ROWS: usize = 256;

/// # Panics
/// If `T` is no float or complex number, or an operand is too short for `product`.
pub fn multiply_wide<T: Num + Copy + Default + Send + Sync + 'static>(
    pool: Pool,
    product: &Product,
    left: &[T],
    right: Strided<T>,
    output: &mut [T],
) {
    let Product { batch, run, step, columns, .. } = *product;
    let is_large = product.segments == [0] && run * columns >= 256;
    let split = product
        .rows
        .split_last()
        .filter(|(inner, _)| is_large && (inner.size >= 4 || right.column_step != 1));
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
        let [first, end] = [0, 1].map(|next| inner.size * (task % blocks + next) / blocks);
        // SAFETY: the bounds are checked, and each task has its own rows of the output.
        unsafe {
            gemm::gemm(
                end - first,
                columns,
                run,
                output.start().add(batch[2] + row[2] + first * inner.output),
                1,
                inner.output as isize,
                false,
                left.as_ptr().add(batch[0] + row[0] + first * inner.left),
                step as isize,
                inner.left as isize,
                right.values.as_ptr().add(batch[1]),
                right.column_step as isize,
                right.row_step as isize,
                T::zero(),
                T::one(),
                false,
                false,
                false,
                gemm::Parallelism::None,
            );
        }
    });
}
