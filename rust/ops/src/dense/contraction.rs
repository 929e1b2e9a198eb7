//! The sum of products of two tensors with labelled axes, as one strided matrix product.

use smallvec::SmallVec;
use tinytf_compute::gemm::{self, Axis, Packed, Product, Right, Strided, multiply, multiply_plain};
use tinytf_compute::{Epilogue, Isa, Pool};

use super::widen::Wide;
use crate::array::window::Window;
use crate::prelude::*;

/// Names an index. Axes with the same label move together.
pub(super) type Label = u16;
pub(super) type Labels = SmallVec<[Label; 8]>;

#[derive(Clone, Copy)]
pub(super) enum Values<'a> {
    Tensor(&'a Tensor),
    /// Its summed axes come first, and the others end the output.
    Packed(&'a Packed),
}

/// An operand that is not empty. An axis of size 1 broadcasts; other sizes of a label agree.
#[derive(Clone, Copy)]
pub(super) struct Operand<'a> {
    pub values: Values<'a>,
    pub shape: &'a [usize],
    pub labels: &'a [Label],
}

impl<'a> Operand<'a> {
    pub fn new(tensor: &'a Tensor, labels: &'a [Label]) -> Self {
        Self { values: Values::Tensor(tensor), shape: tensor.shape(), labels }
    }

    pub fn size(&self, label: Label) -> usize {
        self.labels.iter().position(|&own| own == label).map_or(1, |axis| self.shape[axis])
    }

    fn step(&self, label: Label) -> usize {
        step(self.shape, self.labels, label)
    }

    /// The elements with their axes in the order of `labels`, which are distinct.
    pub fn arranged(&self, labels: &[Label], pool: Pool) -> Result<Tensor> {
        let shape: Shape = labels.iter().map(|&label| self.size(label)).collect();
        let axes = labels.iter().zip(&shape).map(|(&label, &n)| (n, self.step(label) as isize));
        Window::new(0, axes).read(self.tensor(), &shape, pool)
    }

    fn tensor(&self) -> &'a Tensor {
        match self.values {
            Values::Tensor(tensor) => tensor,
            Values::Packed(_) => unreachable!("packed weights are in place on the right"),
        }
    }
}

/// How far a step of an index moves; along the diagonal if its label is repeated.
fn step(shape: &[usize], labels: &[Label], label: Label) -> usize {
    let (mut total, mut stride) = (0, 1);
    for (&size, &own) in shape.iter().zip(labels).rev() {
        total += if own == label && size > 1 { stride } else { 0 };
        stride *= size;
    }
    total
}

pub(super) fn distinct(labels: impl IntoIterator<Item = Label>) -> Labels {
    let mut seen = Labels::new();
    for label in labels {
        if !seen.contains(&label) {
            seen.push(label);
        }
    }
    seen
}

/// Sums the products of two operands over every label that `labels` lacks.
pub(super) fn contract(
    [mut left, mut right]: [Operand; 2],
    labels: &[Label],
    dtype: DType,
    pool: Pool,
) -> Result<Tensor> {
    let size = move |label| left.size(label).max(right.size(label));
    let shape: Shape = labels.iter().map(|&label| size(label)).collect();
    element_count(&shape)?;
    let kept = distinct(labels.iter().copied().filter(|&label| size(label) > 1));
    let has_diagonal = kept.len() < shape.iter().filter(|&&size| size > 1).count();

    // The columns are the last axes of the output, and must belong to the right operand alone.
    let is_shared = move |label| left.size(label) > 1 && right.size(label) > 1;
    match kept.iter().rposition(|&label| !is_shared(label)) {
        Some(free) if free + 1 < kept.len() && !has_diagonal => {
            let mut order = kept.clone();
            order[free..].rotate_left(1);
            let result = contract([left, right], &order, dtype, pool)?;
            return Operand::new(&result, &order).arranged(labels, pool);
        }
        Some(free) if left.size(kept[free]) > 1 => std::mem::swap(&mut left, &mut right),
        _ => {}
    }
    let axis = |&label: &Label| Axis {
        size: size(label),
        left: left.step(label),
        right: right.step(label),
        output: step(&shape, labels, label),
    };
    let all = left.labels.iter().chain(right.labels).copied();
    let mut summed = distinct(all.filter(|&label| !labels.contains(&label) && size(label) > 1));
    summed.sort_by_key(|&label| std::cmp::Reverse(right.step(label)));
    let mut depth: SmallVec<[Axis; 4]> = summed.iter().map(axis).collect();
    if depth.windows(2).any(|pair| pair[0].right != pair[1].right * pair[1].size) {
        let order = distinct(summed.iter().chain(right.labels).copied());
        let copy = right.arranged(&order, pool)?;
        return contract([left, Operand::new(&copy, &order)], labels, dtype, pool);
    }

    let mut outer: SmallVec<[Axis; 6]> = kept.iter().map(axis).collect();
    let (mut columns, column_step) = (1, outer.last().map_or(1, |axis| axis.right));
    while let Some(&Axis { size, left: 0, right, output }) = outer.last()
        && (right, output) == (columns * column_step, columns)
    {
        columns *= size;
        outer.pop();
    }
    let (rows, batch): (SmallVec<[Axis; 4]>, _) =
        outer.into_iter().partition(|axis| axis.right == 0);
    let inner = depth.pop().unwrap_or(Axis { size: 1, left: 1, right: 1, output: 0 });
    let (mut run, mut segments) = (inner.size, SmallVec::<[usize; 1]>::from_elem(0, 1));
    while let Some(axis) = depth.last().filter(|axis| axis.left == run * inner.left) {
        run *= axis.size;
        depth.pop();
    }
    for axis in depth {
        let along = |&start: &usize| (0..axis.size).map(move |index| start + index * axis.left);
        segments = segments.iter().flat_map(along).collect();
    }

    let product =
        Product { batch: &batch, rows: &rows, segments: &segments, run, step: inner.left, columns };
    let mut output = if has_diagonal { Tensor::zeros } else { Tensor::scratch }(dtype, &shape)?;
    let left = left.tensor();
    match right.values {
        Values::Tensor(right) => {
            multiply_wide(pool, &product, left, (right, [inner.right, column_step]), &mut output)?;
        }
        Values::Packed(packed) => {
            let (right, epilogue) = (Right::Packed(packed), &Epilogue::default());
            multiply(
                Isa::current(),
                pool,
                &product,
                left.values(),
                right,
                epilogue,
                output.values_mut(),
            );
        }
    }
    Ok(output)
}

/// A product in any wide dtype. The right operand comes with its row and column steps.
pub(super) fn multiply_wide(
    pool: Pool,
    product: &Product,
    left: &Tensor,
    (right, [row_step, column_step]): (&Tensor, [usize; 2]),
    output: &mut Tensor,
) -> Result<()> {
    if output.dtype() == DType::F32 {
        let right = Right::Strided(Strided { values: right.values(), row_step, column_step });
        let epilogue = &Epilogue::default();
        multiply(
            Isa::current(),
            pool,
            product,
            left.values(),
            right,
            epilogue,
            output.values_mut(),
        );
        return Ok(());
    }
    if !output.dtype().is_integer() {
        return dispatch!(output.dtype(), [f64, c64, c128], T => {
            let right = Strided { values: right.values(), row_step, column_step };
            gemm::multiply_wide::<T>(pool, product, left.values(), right, output.values_mut());
            Ok(())
        });
    }
    dispatch!(output.dtype(), [i32, i64], T => {
        let right = Strided { values: right.values(), row_step, column_step };
        multiply_plain(pool, product, left.values(), right, output.values_mut(), T::multiply_add);
        Ok(())
    })
}
