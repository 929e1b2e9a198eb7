//! Ops that rebuild each axis from a few pieces of itself: pads and rolls.

use smallvec::SmallVec;
use tinytf_compute::Pool;

use super::arguments::*;
use super::number::Number;
use super::runs::{ABSENT, copy_run, task_rows};
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "Pad(input: T, paddings: Tpaddings) -> output: T; Tpaddings: index = int32",
        pad_shape,
        |_| kernel(pad_op),
    ),
    Op::new(
        "PadV2(input: T, paddings: Tpaddings, constant_values: T) -> output: T;
         Tpaddings: index = int32",
        pad_shape,
        |_| kernel(pad_op),
    ),
    Op::new(
        "MirrorPad(input: T, paddings: Tpaddings) -> output: T; Tpaddings: index = int32;
         mode: {'REFLECT', 'SYMMETRIC'}",
        pad_shape,
        mirror_pad,
    ),
    Op::new(
        "MirrorPadGrad(input: T, paddings: Tpaddings) -> output: T; Tpaddings: index = int32;
         mode: {'REFLECT', 'SYMMETRIC'}",
        |infer| padded_shape(infer, unpadded),
        mirror_pad_gradient,
    ),
    Op::new(
        "Roll(input: T, shift: Tshift, axis: Taxis) -> output: T; Tshift: index; Taxis: index",
        roll_shape,
        |_| kernel(roll),
    ),
];

/// How much goes before and after each axis.
pub(crate) type Margins = SmallVec<[[usize; 2]; 6]>;

/// `len` consecutive indices of the source from `first` on, or fill if that is [`ABSENT`].
#[derive(Clone, Copy)]
struct Piece {
    first: usize,
    len: usize,
    backwards: bool,
}

impl Piece {
    fn forwards(first: usize, len: usize) -> Self {
        Self { first, len, backwards: false }
    }
}

/// The source's index for an index of the result.
#[inline]
fn locate(pieces: &[Piece; 3], mut index: usize) -> usize {
    for &Piece { first, len, backwards } in pieces {
        if index < len {
            return if backwards { first - index } else { first.saturating_add(index) };
        }
        index -= len;
    }
    ABSENT
}

#[derive(Clone, Copy)]
struct Level {
    pieces: [Piece; 3],
    source_stride: usize,
    target_stride: usize,
}

/// Fills `target`, which starts at index `first` of the first level.
fn fill_level<T: Element>(
    levels: &[Level],
    first: usize,
    source: &[T],
    target: &mut [T],
    fill: &T,
) {
    let (level, inner) = levels.split_first().expect("there is a level");
    if inner.is_empty() {
        let (run_len, mut rest) = (level.target_stride, target);
        for piece in level.pieces.iter().filter(|piece| piece.len > 0) {
            let part;
            (part, rest) = rest.split_at_mut(piece.len * run_len);
            match *piece {
                Piece { first: ABSENT, .. } => part.fill(fill.clone()),
                Piece { first, backwards: false, .. } => copy_run(part, &source[first * run_len..]),
                Piece { first, .. } => (part.chunks_exact_mut(run_len).enumerate())
                    .for_each(|(index, run)| copy_run(run, &source[(first - index) * run_len..])),
            }
        }
        return;
    }
    for (index, block) in target.chunks_exact_mut(level.target_stride).enumerate() {
        match locate(&level.pieces, first + index) {
            ABSENT => block.fill(fill.clone()),
            from => fill_level(inner, 0, &source[from * level.source_stride..], block, fill),
        }
    }
}

fn assemble(
    input: &Tensor,
    axes: &[[Piece; 3]],
    fill: Option<&Tensor>,
    pool: Pool,
) -> Result<Tensor> {
    let size =
        |pieces: &[Piece; 3]| pieces.iter().fold(0, |sum, piece| piece.len.saturating_add(sum));
    let (given, shape): (_, Shape) = (input.shape(), axes.iter().map(size).collect());
    let is_changed = |axis: usize| shape[axis] != given[axis] || axes[axis][1].len != given[axis];
    let Some(last) = (0..shape.len()).rfind(|&axis| is_changed(axis)) else {
        return Ok(input.clone());
    };
    let mut output = Tensor::scratch(input.dtype(), &shape)?;
    if output.is_empty() {
        return Ok(output);
    }
    let (from, to) = (strides(given), strides(&shape));
    let levels: SmallVec<[Level; 4]> = (0..=last)
        .filter(|&axis| shape[axis] > 1 || is_changed(axis))
        .map(|axis| Level {
            pieces: axes[axis],
            source_stride: from[axis],
            target_stride: to[axis],
        })
        .collect();
    by_width!(input.dtype(), T => {
        let fill = fill.and_then(|fill| fill.values::<T>().first().cloned()).unwrap_or_default();
        let (source, target) = (input.values::<T>(), output.values_mut::<T>());
        let stride = levels[0].target_stride;
        let rows = if levels.len() == 1 { target.len() } else { task_rows(target, stride) };
        pool.for_chunks(target, rows.saturating_mul(stride), |task, chunk| {
            fill_level(&levels, task * rows, source, chunk, &fill)
        });
        Ok(output)
    })
}

/// Reads a matrix with two sizes for each of `rank` axes.
pub(crate) fn margins(matrix: &Tensor, rank: usize, role: &str) -> Result<Margins> {
    let shape = matrix.shape();
    ensure!(shape == [rank, 2], "{role} must have shape [{rank}, 2], not {shape:?}");
    let pair = |pair: &[i64]| Ok([to_size(pair[0], role)?, to_size(pair[1], role)?]);
    ints(matrix)?.chunks_exact(2).map(pair).collect()
}

pub(crate) fn padded(size: Dim, [before, after]: [usize; 2]) -> Result<Dim> {
    Ok(add_dims(size, before.checked_add(after)))
}

pub(crate) fn unpadded(size: Dim, margin @ [before, after]: [usize; 2]) -> Result<Dim> {
    let shrink = |size: usize| {
        let rest = size.checked_sub(before.saturating_add(after));
        rest.ok_or_else(|| invalid!("cannot take margins {margin:?} from a size of {size}"))
    };
    size.map(shrink).transpose()
}

fn padded_shape(infer: &mut Infer, resize: fn(Dim, [usize; 2]) -> Result<Dim>) -> Result<()> {
    let [rows, columns] = infer.shape(1).with_rank()?;
    merge_dims(columns, Some(2))?;
    let Some(rank) = rows.or(infer.shape(0).rank()) else { return Ok(()) };
    let dims = dims_of_rank(infer.shape(0), rank)?;
    let Some(matrix) = infer.value(1) else { return infer.output(PartialShape::of_rank(rank)) };
    let sizes = dims.into_iter().zip(margins(matrix, rank, "paddings")?);
    let sizes = sizes.map(|(size, margin)| resize(size, margin)).collect::<Result<Vec<_>>>()?;
    infer.output(PartialShape::new(sizes))
}

fn pad_shape(infer: &mut Infer) -> Result<()> {
    padded_shape(infer, padded)
}

/// Surrounds `input` with the scalar `fill`, or with zeros.
pub(crate) fn pad(
    input: &Tensor,
    margins: &[[usize; 2]],
    fill: Option<&Tensor>,
    pool: Pool,
) -> Result<Tensor> {
    let pieces = |(&size, &[before, after]): (&usize, &[usize; 2])| {
        [Piece::forwards(ABSENT, before), Piece::forwards(0, size), Piece::forwards(ABSENT, after)]
    };
    let axes: SmallVec<[_; 4]> = input.shape().iter().zip(margins).map(pieces).collect();
    assemble(input, &axes, fill, pool)
}

fn pad_op(call: &mut Call) -> Result<Tensor> {
    let (input, fill) = (&call.inputs[0], call.inputs.get(2));
    fill.map(|fill| fill.dims::<0>("constant_values")).transpose()?;
    pad(input, &margins(&call.inputs[1], input.rank(), "paddings")?, fill, call.pool)
}

/// How many elements at the edge a mirror leaves out.
fn skipped_edge(setup: &Setup) -> Result<usize> {
    Ok((setup.attrs.text("mode")? == "REFLECT").into())
}

fn mirrored(size: usize, margin @ [before, after]: [usize; 2], edge: usize) -> Result<[Piece; 3]> {
    ensure!(
        before.max(after) + edge <= size,
        "paddings {margin:?} are too wide to mirror an axis of size {size}"
    );
    let front = Piece { first: (before + edge).saturating_sub(1), len: before, backwards: true };
    let back = Piece { first: size.saturating_sub(1 + edge), len: after, backwards: true };
    Ok([front, Piece::forwards(0, size), back])
}

fn mirror_pad(setup: &Setup) -> KernelResult {
    let edge = skipped_edge(setup)?;
    kernel(move |call| {
        let input = &call.inputs[0];
        let axes = input.shape().iter().zip(margins(&call.inputs[1], input.rank(), "paddings")?);
        let axes = axes.map(|(&size, margin)| mirrored(size, margin, edge));
        assemble(input, &axes.collect::<Result<SmallVec<[_; 4]>>>()?, None, call.pool)
    })
}

/// Adds each run of `source` to the run of `target` that `pieces` copied it from.
fn fold_runs<T: Number>(source: &[T], target: &mut [T], pieces: &[Piece; 3], run_len: usize) {
    let (size, padded) = (pieces[1].len, pieces.iter().map(|piece| piece.len).sum::<usize>());
    for (index, run) in source.chunks_exact(run_len.max(1)).enumerate() {
        let start = (index / padded * size + locate(pieces, index % padded)) * run_len;
        target[start..].iter_mut().zip(run).for_each(|(sum, &value)| *sum = sum.plus(value));
    }
}

fn mirror_pad_gradient(setup: &Setup) -> KernelResult {
    let (edge, dtype) = (skipped_edge(setup)?, setup.input_dtype(0));
    kernel(move |call| {
        let mut folded = call.take(0);
        for (axis, margin) in
            margins(&call.inputs[1], folded.rank(), "paddings")?.into_iter().enumerate()
        {
            let mut shape = Shape::from_slice(folded.shape());
            shape[axis] = unpadded(Some(shape[axis]), margin)?.unwrap_or_default();
            let pieces = mirrored(shape[axis], margin, edge)?;
            if margin != [0, 0] {
                let (mut sums, run_len) =
                    (Tensor::zeros(dtype, &shape)?, product(&shape[axis + 1..]));
                folded = dispatch!(dtype, number, T => {
                    fold_runs::<T>(folded.values(), sums.values_mut(), &pieces, run_len);
                    Ok(sums)
                })?;
            }
        }
        Ok(folded)
    })
}

fn roll_shape(infer: &mut Infer) -> Result<()> {
    dims_from_rank(infer.shape(0), 1)?;
    let shifts = infer.shape(1).merge(infer.shape(2))?;
    ensure!(
        shifts.rank().is_none_or(|rank| rank <= 1),
        "shift and axis must be scalars or vectors"
    );
    shapes::unchanged(infer)
}

fn roll(call: &mut Call) -> Result<Tensor> {
    let [input, shifts, axes] = &*call.inputs else { unreachable!() };
    ensure!(input.rank() > 0, "a scalar cannot be rolled");
    ensure!(
        shifts.rank() <= 1 && shifts.shape() == axes.shape(),
        "shift and axis must be scalars or vectors of one length, not {:?} and {:?}",
        shifts.shape(),
        axes.shape()
    );
    let (shape, mut moved) = (input.shape(), Shape::from_elem(0, input.rank()));
    for (shift, axis) in ints(shifts)?.into_iter().zip(ints(axes)?) {
        let axis = resolve_axis(axis, shape.len())?;
        let size = shape[axis].max(1);
        moved[axis] = (moved[axis] + shift.rem_euclid(size as i64) as usize) % size;
    }
    let pieces = |(&size, &by): (&usize, &usize)| {
        [Piece::forwards(size - by, by), Piece::forwards(0, size - by), Piece::forwards(0, 0)]
    };
    let axes: SmallVec<[_; 4]> = shape.iter().zip(&moved).map(pieces).collect();
    assemble(input, &axes, None, call.pool)
}
