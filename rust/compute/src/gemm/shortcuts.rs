//! Products of two shapes for which packing the right operand would take longer than the sums.

use super::product::{count, locate};
use super::split::SHARED_WORK;
use super::{Axis, Product, Right, Strided, multiply};
use crate::simd::{Simd, SimdJob};
use crate::{Activation, Addend, Epilogue, Isa, Pool, SharedSlice};

/// Computes the product if it has such a shape. Its bounds are checked.
pub(super) fn try_multiply(
    (isa, pool): (Isa, Pool),
    product: &Product,
    left: &[f32],
    right: Strided,
    epilogue: &Epilogue,
    output: &mut [f32],
) -> bool {
    let Product { run: depth, columns, .. } = *product;
    let (batch, rows) = (count(product.batch), count(product.rows));
    let is_bare = epilogue.bias.is_none()
        && matches!(epilogue.addend, Addend::None)
        && epilogue.activation == Activation::None;
    if !is_bare || product.segments != [0] || depth == 0 {
        return false;
    }
    // One row times a transposed matrix is that matrix times one column.
    if rows == 1 && columns >= 16 && depth >= 16 && right.row_step == 1 && right.column_step > 1 {
        let swap = |axis: &Axis| Axis { left: axis.right, right: axis.left, ..*axis };
        let batch: Vec<_> = product.batch.iter().map(swap).collect();
        let rows = [Axis::of_rows(columns, right.column_step, 1)];
        let turned = Product { batch: &batch, ..Product::of_rows(&rows, depth, 1) };
        let column = Strided { values: left, row_step: product.step, column_step: 1 };
        multiply(isa, pool, &turned, right.values, Right::Strided(column), epilogue, output);
        return true;
    }
    let (&[inner], true) = (product.rows, batch > 1 && rows.max(depth).max(columns) <= SIDE) else {
        return false;
    };
    let (output, per_task) = (SharedSlice::new(output), SHARED_WORK / 8 / (rows * depth * SIDE));
    pool.for_each(batch.div_ceil(per_task), |task| {
        let matrices = task * per_task..batch.min((task + 1) * per_task);
        isa.run(Tiny { product, inner, left, right, output: &output, matrices });
    });
    true
}

/// The most rows and columns of a tiny matrix.
const SIDE: usize = 8;

struct Tiny<'a> {
    product: &'a Product<'a>,
    inner: Axis,
    left: &'a [f32],
    right: Strided<'a>,
    output: &'a SharedSlice<'a, f32>,
    matrices: std::ops::Range<usize>,
}

impl SimdJob for Tiny<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Self { product, inner, left, right, output, matrices } = self;
        let Product { run: depth, step, columns, .. } = *product;
        let mut lines = [s.splat(0.0); SIDE];
        for matrix in matrices {
            let [left_start, right_start, output_start] = locate(product.batch, matrix);
            for first in (0..columns).step_by(S::LANES) {
                let width = S::LANES.min(columns - first);
                for (index, line) in lines[..depth].iter_mut().enumerate() {
                    let start = right_start + index * right.row_step + first * right.column_step;
                    *line = if right.column_step == 1 {
                        s.load(&right.values[start..])
                    } else {
                        let at = |column: usize| start + column.min(width - 1) * right.column_step;
                        s.load(&std::array::from_fn::<_, SIDE, _>(|column| {
                            right.values[at(column)]
                        }))
                    };
                }
                for row in 0..inner.size {
                    let (values, mut sums) = (&left[left_start + row * inner.left..], s.splat(0.0));
                    for (index, &line) in lines[..depth].iter().enumerate() {
                        sums = s.mul_add(s.splat(values[index * step]), line, sums);
                    }
                    let start = output_start + row * inner.output + first;
                    // SAFETY: each task has its own matrices of the output.
                    let target = unsafe { output.slice(start..start + width) };
                    // A masked store is slow on some machines.
                    for (column, sum) in s.to_array(sums)[..SIDE].iter().enumerate() {
                        if let Some(out) = target.get_mut(column) {
                            *out = *sum;
                        }
                    }
                }
            }
        }
    }
}
