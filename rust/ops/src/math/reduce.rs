//! Reductions over any set of axes.
//!
//! A long axis is cut into pieces of a fixed length, whose results are reduced in turn. So sums
//! stay accurate, and the order of operations does not depend on the thread count.

use smallvec::SmallVec;
use tinytf_compute::vecmath::rows::Statistic;
use tinytf_compute::vecmath::{Binary, Unary};
use tinytf_compute::{Isa, Pool};

use super::arithmetic::{apply, channels_first};
use super::broadcast::Walk;
use super::number::{Number, by_type, larger, limit, smaller, wide, widen};
use super::{TASK, cast, unary};
use crate::prelude::*;

/// The length of a piece whose values are not adjacent.
const COLUMN_PIECE: usize = 128;
/// About how many values of a narrow dtype are widened at once.
const SLAB: usize = 1 << 18;

macro_rules! reduction {
    ($name:literal, $dtype:literal, $attrs:literal, $shape:expr, $build:expr) => {
        Op::new(
            concat!(
                $name,
                "(input: ",
                $dtype,
                ", reduction_indices as axis: Tidx) -> output: ",
                $dtype,
                "; keep_dims: bool = false; ",
                $attrs,
                "Tidx: index = int32"
            ),
            $shape,
            $build,
        )
    };
}

pub(super) const OPS: &[Op] = &[
    reduction!("Sum", "T", "T: number; ", |infer| integer_shape(infer, i64::checked_add), |s| {
        over_axes(s, sum)
    }),
    reduction!("Prod", "T", "T: number; ", |infer| integer_shape(infer, i64::checked_mul), |s| {
        over_axes(s, product)
    }),
    reduction!("Mean", "T", "T: number; ", reduced_shape, |setup| over_axes(setup, mean)),
    reduction!("EuclideanNorm", "T", "T: number; ", reduced_shape, |setup| over_axes(setup, norm)),
    reduction!("Max", "T", "T: real; ", reduced_shape, |setup| extreme(setup, Statistic::Max)),
    reduction!("Min", "T", "T: real; ", reduced_shape, |setup| extreme(setup, Statistic::Min)),
    reduction!("All", "bool", "", reduced_shape, |setup| {
        over_axes(setup, |x, axes, pool| fold(x, axes, pool, true, |a, b| a & b))
    }),
    reduction!("Any", "bool", "", reduced_shape, |setup| {
        over_axes(setup, |x, axes, pool| fold(x, axes, pool, false, |a, b| a | b))
    }),
    Op::new("L2Loss(t: T) -> output: T; T: floating", shapes::scalar, |s| wide(s, l2_loss)),
    Op::new(
        "BiasAddGrad(out_backprop: T) -> output: T; T: number;
         data_format: {'NHWC', 'NCHW'} = 'NHWC'",
        bias_gradient_shape,
        bias_gradient,
    ),
];

/// For each axis, whether it is reduced.
type Mask = SmallVec<[bool; 8]>;

fn reduced_shape(infer: &mut Infer) -> Result<()> {
    let (keep, axes) = (infer.attrs.bool("keep_dims")?, infer.shape(1));
    ensure!(axes.rank().is_none_or(|rank| rank <= 1), "Shape must be at most rank 1 but is {axes}");
    let Some(dims) = infer.shape(0).dims() else { return Ok(()) };
    let Some(axes) = infer.ints(1) else {
        return if keep { infer.output(PartialShape::of_rank(dims.len())) } else { Ok(()) };
    };
    let mut mask = Mask::from_elem(false, dims.len());
    for axis in axes {
        mask[resolve_axis(axis, dims.len())?] = true;
    }
    let sizes = dims.iter().zip(mask).filter(|&(_, reduced)| keep || !reduced);
    infer
        .output(PartialShape::new(sizes.map(|(&dim, reduced)| if reduced { Some(1) } else { dim })))
}

/// Also works out the result, if it is one number and all that goes into it is known.
fn integer_shape(infer: &mut Infer, exact: fn(i64, i64) -> Option<i64>) -> Result<()> {
    reduced_shape(infer)?;
    let output = &mut infer.outputs[0];
    if matches!(output.dtype, DType::I32 | DType::I64)
        && output.shape.element_count() == Some(1)
        && infer.inputs[1].shape.element_count() == Some(1)
        && let Some(ints) = infer.inputs[0].ints()
    {
        output.set_ints(vec![ints.into_iter().reduce(|a, b| exact(a?, b?)).flatten()]);
    }
    Ok(())
}

/// A kernel from a function that keeps each reduced axis, with size 1, and may widen the dtype.
fn over_axes(
    setup: &Setup,
    reduce: impl Fn(Tensor, &[bool], Pool) -> Result<Tensor> + Send + Sync + 'static,
) -> KernelResult {
    fn mask(axes: &Tensor, rank: usize) -> Result<Mask> {
        let mut mask = Mask::from_elem(false, rank);
        dispatch!(axes.dtype(), [i32, i64], T => axes.values::<T>().iter().try_for_each(|&axis| {
            #[allow(clippy::useless_conversion)]
            let position = resolve_axis(axis.into(), rank)?;
            ensure!(!std::mem::replace(&mut mask[position], true), "axis {axis} is given twice");
            Ok(())
        }))?;
        Ok(mask)
    }
    let (keep, dtype) = (setup.attrs.bool("keep_dims")?, setup.output_dtype(0));
    kernel(move |call| {
        let mask = mask(&call.inputs[1], call.inputs[0].rank())?;
        let result = reduce(call.take(0), &mask, call.pool)?;
        let sizes = result.shape().iter().zip(&mask).filter(|&(_, &reduced)| keep || !reduced);
        let shape: Shape = sizes.map(|(&size, _)| size).collect();
        cast(result, dtype)?.reshape(&shape)
    })
}

/// Reduces a matrix, given its values and the distance between its rows.
type Reducer<'a, T> = &'a (dyn Fn(&[T], usize, &mut [T]) + Sync);

fn piece_len(count: usize, inner: usize) -> usize {
    count.min(if inner == 1 { TASK } else { COLUMN_PIECE })
}

/// Turns `[outer, count, inner]` values into one result for each piece of the middle axis.
fn reduce_pieces<T: Scalar>(
    values: &[T],
    [count, inner]: [usize; 2],
    [of_rows, of_columns]: [Reducer<T>; 2],
    pool: Pool,
) -> Result<Tensor> {
    let piece = piece_len(count, inner);
    let pieces = count.div_ceil(piece);
    let mut result = Tensor::scratch(T::DTYPE, &[values.len() / count * pieces])?;
    let chunk = (TASK / piece).next_multiple_of(if inner <= 256 { inner } else { 256 });
    pool.only_if(values.len() >= 2 * TASK).for_chunks(result.values_mut(), chunk, |index, out| {
        let (mut position, mut out) = (index * chunk, out);
        if inner == 1 && pieces == 1 {
            return of_rows(&values[position * count..][..out.len() * count], count, out);
        }
        while !out.is_empty() {
            let (row, column) = (position / inner, position % inner);
            let (first, len) = (row % pieces * piece, out.len().min(inner - column));
            let (start, rows) = (row / pieces * count + first, piece.min(count - first));
            let values = &values[start * inner + column..(start + rows) * inner];
            let (results, rest) = out.split_at_mut(len);
            if inner == 1 {
                of_rows(values, rows, results)
            } else {
                of_columns(values, inner, results)
            }
            (position, out) = (position + len, rest);
        }
    });
    Ok(result)
}

/// [`reduce_pieces`] of a narrower dtype than `T`, which is never widened as a whole.
fn reduce_narrow_pieces<T: Scalar>(
    x: &Tensor,
    [count, inner]: [usize; 2],
    reducers: [Reducer<T>; 2],
    pool: Pool,
) -> Result<Tensor> {
    let (matrix, piece) = (count * inner, piece_len(count, inner));
    let mut result = Tensor::scratch(T::DTYPE, &[x.len() / count * count.div_ceil(piece)])?;
    // A slab is some whole matrices, or else some pieces of one.
    let (group, slab) = match matrix <= SLAB {
        true => (x.len(), SLAB.next_multiple_of(matrix)),
        false => (matrix, SLAB.next_multiple_of(piece * inner)),
    };
    let mut done = 0;
    for first in (0..x.len()).step_by(group) {
        for start in (0..group).step_by(slab) {
            let part = cast(x.view(first + start, &[slab.min(group - start)])?, T::DTYPE)?;
            let rows = count.min(part.len() / inner);
            let fewer = reduce_pieces(part.values(), [rows, inner], reducers, pool)?;
            result.values_mut::<T>()[done..][..fewer.len()].clone_from_slice(fewer.values());
            done += fewer.len();
        }
    }
    Ok(result)
}

fn reduce<T: Scalar>(
    mut x: Tensor,
    mask: &[bool],
    pool: Pool,
    identity: T,
    reducers: [Reducer<T>; 2],
) -> Result<Tensor> {
    let sizes = Shape::from_slice(x.shape());
    let shape: Shape =
        sizes.iter().zip(mask).map(|(&size, &reduced)| if reduced { 1 } else { size }).collect();
    if x.is_empty() {
        return Walk::expand::<T>(Tensor::scalar(identity), &shape);
    }
    // Each run of reduced axes is one pass, innermost first.
    let (mut count, mut inner) = (1, 1);
    let axes = sizes.iter().zip(mask).rev().filter(|&(&size, _)| size > 1);
    for (&size, &reduced) in axes.chain([(&1, &false)]) {
        if reduced {
            count *= size;
            continue;
        }
        while count > 1 {
            let fewer = match x.dtype() == T::DTYPE {
                true => reduce_pieces(x.values(), [count, inner], reducers, pool)?,
                false => reduce_narrow_pieces(&x, [count, inner], reducers, pool)?,
            };
            (count, x) = (fewer.len() / (x.len() / count), fewer);
        }
        inner *= size;
    }
    cast(x, T::DTYPE)?.reshape(&shape)
}

/// Combines the values of a row that is not empty. Several chains hide the latency of each step.
#[inline]
pub fn fold_row<T: Copy>(row: &[T], combine: impl Fn(T, T) -> T) -> T {
    let in_turn =
        |start: T, rest: &[T]| rest.iter().fold(start, |total, &value| combine(total, value));
    // The compiler does the same for narrow integers and bools, with more chains.
    let (true, ([first, groups @ ..], rest)) = (size_of::<T>() >= 8, row.as_chunks::<16>()) else {
        return in_turn(row[0], &row[1..]);
    };
    let mut totals = *first;
    for group in groups {
        totals.iter_mut().zip(group).for_each(|(total, &value)| *total = combine(*total, value));
    }
    in_turn(in_turn(totals[0], &totals[1..]), rest)
}

fn fold<T: Scalar + Copy>(
    x: Tensor,
    mask: &[bool],
    pool: Pool,
    identity: T,
    combine: impl Fn(T, T) -> T + Sync,
) -> Result<Tensor> {
    let of_rows = |values: &[T], width: usize, out: &mut [T]| {
        for (out, row) in out.iter_mut().zip(values.chunks(width)) {
            *out = fold_row(row, &combine);
        }
    };
    let of_columns = |values: &[T], stride: usize, out: &mut [T]| {
        out.copy_from_slice(&values[..out.len()]);
        for row in values.chunks(stride).skip(1) {
            out.iter_mut().zip(row).for_each(|(total, &value)| *total = combine(*total, value));
        }
    };
    reduce(x, mask, pool, identity, [&of_rows, &of_columns])
}

fn fold_f32(x: Tensor, mask: &[bool], pool: Pool, empty: f32, kind: Statistic) -> Result<Tensor> {
    let isa = Isa::current();
    let of_rows = |values: &[f32], width, out: &mut [f32]| kind.of_rows(isa, values, width, out);
    let of_columns =
        |values: &[f32], step, out: &mut [f32]| kind.of_columns(isa, values, step, out);
    reduce(x, mask, pool, empty, [&of_rows, &of_columns])
}

/// The sum over the axes that `mask` marks, which keep size 1.
pub fn sum(x: Tensor, mask: &[bool], pool: Pool) -> Result<Tensor> {
    sum_as(widen(x.dtype()), x, mask, pool)
}

fn sum_as(dtype: DType, x: Tensor, mask: &[bool], pool: Pool) -> Result<Tensor> {
    match dtype {
        DType::F32 => fold_f32(x, mask, pool, 0.0, Statistic::Sum),
        dtype => dispatch!(dtype, [i32, i64, u64, f64, c128], T => {
            fold(x, mask, pool, T::default(), T::plus)
        }),
    }
}

fn product(x: Tensor, mask: &[bool], pool: Pool) -> Result<Tensor> {
    by_type!(widen(x.dtype()), number, T => fold(x, mask, pool, T::of(1.0), T::times))
}

/// Like [`sum`]. Integers are added in 64 bits, and their mean of nothing is 0.
pub fn mean(x: Tensor, mask: &[bool], pool: Pool) -> Result<Tensor> {
    let dtype = widen(x.dtype());
    let sizes = x.shape().iter().zip(mask).filter(|&(_, &reduced)| reduced);
    let count = sizes.map(|(size, _)| size).product::<usize>().max(dtype.is_integer().into());
    let total = sum_as(if dtype == DType::I32 { DType::I64 } else { dtype }, x, mask, pool)?;
    let count = cast(Tensor::scalar(count as i64), total.dtype())?;
    cast(apply(Binary::Div, total, count, pool)?, dtype)
}

fn norm(x: Tensor, mask: &[bool], pool: Pool) -> Result<Tensor> {
    let dtype = widen(x.dtype());
    let (x, zero) = (cast(x, dtype)?, Tensor::zeros(dtype, &[])?);
    let squares = match dtype {
        DType::C128 => apply(Binary::SquaredDifference, x, zero, pool)?,
        _ => unary::square(&mut Call { inputs: &mut [x], pool })?,
    };
    let total = sum(squares, mask, pool)?;
    if dtype == DType::F32 {
        return unary::map_f32(total, Unary::Sqrt, pool);
    }
    cast(unary::map(&mut Call { inputs: &mut [cast(total, DType::F64)?], pool }, f64::sqrt)?, dtype)
}

fn extreme(setup: &Setup, kind: Statistic) -> KernelResult {
    let (dtype, is_min) = (setup.input_dtype(0), kind == Statistic::Min);
    let infinity = if is_min { f32::INFINITY } else { f32::NEG_INFINITY };
    let empty = if dtype == DType::F64 {
        Tensor::scalar(f64::from(infinity))
    } else {
        limit(dtype, is_min)?
    };
    over_axes(setup, move |x, mask, pool| match widen(x.dtype()) {
        DType::F32 => fold_f32(x, mask, pool, infinity, kind),
        dtype => dispatch!(dtype, [i32, i64, u64, f64], T => match is_min {
            true => fold(x, mask, pool, empty.item()?, smaller::<T>),
            false => fold(x, mask, pool, empty.item()?, larger::<T>),
        }),
    })
}

fn l2_loss(call: &mut Call) -> Result<Tensor> {
    let squares = unary::square(call)?;
    let (mask, half) = (vec![true; squares.rank()], cast(Tensor::scalar(0.5f32), squares.dtype())?);
    apply(Binary::Mul, sum(squares, &mask, call.pool)?.reshape(&[])?, half, call.pool)
}

fn bias_gradient_shape(infer: &mut Infer) -> Result<()> {
    let (axis, least_rank) = if channels_first(infer.attrs) { (1, 3) } else { (-1, 2) };
    infer.shape(0).skip(least_rank)?;
    infer.output(PartialShape::new([infer.shape(0).dim(axis)]))
}

fn bias_gradient(setup: &Setup) -> KernelResult {
    let first = channels_first(setup.attrs);
    wide(setup, move |call| {
        let shape = call.inputs[0].shape();
        ensure!(shape.len() >= 2, "the gradient must have at least rank 2, not shape {shape:?}");
        let channels = if first { 1 } else { shape.len() - 1 };
        let mask: Mask = (0..shape.len()).map(|axis| axis != channels).collect();
        let count = shape[channels];
        sum(call.take(0), &mask, call.pool)?.reshape(&[count])
    })
}
