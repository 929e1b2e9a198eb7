//! Element-wise loops over inputs that broadcast.
//!
//! An input is expanded one cache-sized block at a time, so each op compiles only a loop over
//! slices of equal length.

use smallvec::SmallVec;
use tinytf_compute::vecmath::{Binary, Operand};
use tinytf_compute::{Isa, Pool};

use super::TASK;
use crate::prelude::*;

/// Elements in a block. A few blocks fit in the first-level cache.
pub const BLOCK: usize = 1024;
/// Rows shorter than this waste most of a vector, so they are expanded instead.
const SHORT_ROW: usize = 16;

/// Room for an expanded block.
pub type Spare<T> = SmallVec<[T; 8]>;

/// How an input is read in the flat order of a non-empty output: the sizes and strides of the
/// output's axes, innermost first, with like neighbours merged.
pub struct Walk(SmallVec<[(usize, usize); 3]>);

impl Walk {
    pub fn new(input: &[usize], output: &[usize]) -> Self {
        let (mut axes, mut dense) = (SmallVec::<[(usize, usize); 3]>::new(), 1);
        let own_sizes = input.iter().rev().chain(std::iter::repeat(&1));
        for (&size, &own) in output.iter().rev().zip(own_sizes).filter(|&(&size, _)| size != 1) {
            let stride = if own == 1 { 0 } else { dense };
            dense *= own;
            match axes.last_mut() {
                Some(last) if (last.1 == 0) == (stride == 0) => last.0 *= size,
                _ => axes.push((size, stride)),
            }
        }
        if axes.is_empty() {
            axes.push((1, 1));
        }
        Self(axes)
    }

    /// `x`, writable and broadcast to `shape`.
    pub fn expand<T: Element>(x: Tensor, shape: &[usize]) -> Result<Tensor> {
        if x.len() == element_count(shape)? {
            return x.into_unique()?.reshape(shape);
        }
        let mut result = Tensor::scratch(x.dtype(), shape)?;
        Self::new(x.shape(), shape).fill::<T>(x.values(), 0, result.values_mut());
        Ok(result)
    }

    /// Whether the input is a scalar or as large as the output.
    pub fn is_flat(&self) -> bool {
        self.0.len() == 1
    }

    /// The input's offset for an output position, and how much is left of the two inner axes.
    #[inline]
    fn locate(&self, position: usize) -> (usize, usize, usize) {
        if let [(size, stride)] = self.0[..] {
            return (position * stride, size - position, 1);
        }
        let (mut offset, mut left, mut rest) = (0, [0; 2], position);
        for (axis, &(size, stride)) in self.0.iter().enumerate() {
            offset += rest % size * stride;
            if axis < 2 {
                left[axis] = size - rest % size;
            }
            rest /= size;
        }
        (offset, left[0], left[1])
    }

    /// Writes the input's values for the output positions from `start` on.
    pub fn fill<T: Clone>(&self, values: &[T], start: usize, out: &mut [T]) {
        let ((size, stride), len) = (self.0[0], out.len());
        let step = self.0.get(1).map_or(0, |axis| axis.1);
        // One repeated row is written once and then doubled.
        let walked = if self.0.len() == 2 && stride == 1 { size.min(len) } else { len };
        let mut done = 0;
        while done < walked {
            let (mut offset, mut run, mut rows) = self.locate(start + done);
            while rows > 0 && done < walked {
                let piece = &mut out[done..walked.min(done + run)];
                match stride {
                    0 => piece.fill(values[offset].clone()),
                    _ => piece.clone_from_slice(&values[offset..offset + piece.len()]),
                }
                done += piece.len();
                (offset, run, rows) = (offset + step - (size - run) * stride, size, rows - 1);
            }
        }
        while done < len {
            let (known, rest) = out.split_at_mut(done);
            let count = done.min(rest.len());
            rest[..count].clone_from_slice(&known[..count]);
            done += count;
        }
    }

    /// The input's values for `len` output positions, copied only if they are not adjacent.
    pub fn block<'a, T: Element>(
        &self,
        values: &'a [T],
        start: usize,
        len: usize,
        spare: &'a mut Spare<T>,
    ) -> &'a [T] {
        match (self.locate(start), self.0[0].1) {
            ((offset, run, _), 1) if len <= run => &values[offset..offset + len],
            _ => {
                spare.resize(len, T::default());
                self.fill(values, start, spare);
                spare
            }
        }
    }

    /// Like [`Self::block`], for rows of `width`, where repeated values need no copy either.
    #[inline]
    pub fn operand<'a>(
        &self,
        values: &'a [f32],
        (start, len, width): (usize, usize, usize),
        spare: &'a mut Spare<f32>,
    ) -> Operand<'a> {
        let ((size, stride), (offset, run, rows)) = (self.0[0], self.locate(start));
        let step = if len <= run {
            stride * width
        } else if size == width && run == size && len <= rows * width {
            self.0[1].1
        } else {
            return Operand::Rows(self.block(values, start, len, spare), width);
        };
        let values = &values[offset..];
        if stride == 0 { Operand::Splats(values, step) } else { Operand::Rows(values, step) }
    }
}

/// A block length near `target`, and the width of its rows if every block is whole rows.
pub fn blocking<'a>(
    walks: impl Iterator<Item = &'a Walk>,
    target: usize,
) -> (usize, Option<usize>) {
    let narrowest = walks.filter(|walk| !walk.is_flat()).map(|walk| walk.0[0].0).min();
    let width = narrowest.filter(|width| (SHORT_ROW..=2 * target).contains(width));
    (width.map_or(target, |width| (target / width).max(1) * width), width)
}

/// Calls `work(start, block, state)` for each block. Each thread's task has a fresh state.
pub fn for_blocks<T: Send, State: Default>(
    pool: Pool,
    values: &mut [T],
    block: usize,
    work: impl Fn(usize, &mut [T], &mut State) + Sync,
) {
    if values.len() <= block {
        return if !values.is_empty() {
            work(0, values, &mut State::default())
        };
    }
    let task = (TASK / block).max(1) * block;
    pool.only_if(values.len() >= 2 * task).for_chunks(values, task, |index, values| {
        let mut state = State::default();
        for (number, values) in values.chunks_mut(block).enumerate() {
            work(index * task + number * block, values, &mut state);
        }
    });
}

/// `x` as an operand, if it is a scalar or as large as the result.
#[inline]
fn whole(x: &Tensor) -> Operand<'_> {
    if x.rank() == 0 { Operand::Splats(x.values(), 0) } else { Operand::Rows(x.values(), 0) }
}

/// A function of the first two inputs, which are f32. Either is overwritten if it can be.
pub fn combine_f32(call: &mut Call, function: Binary) -> Result<Tensor> {
    let ([left, right, ..], isa) = (&mut *call.inputs, Isa::current()) else { unreachable!() };
    let len = left.len();
    if len <= TASK && (right.rank() == 0 || left.shape().iter().eq(right.shape())) {
        if left.is_unique() {
            function.apply(isa, [Operand::Target, whole(right)], left.values_mut(), len);
            return Ok(std::mem::take(left));
        }
        let mut result = Tensor::scratch(DType::F32, left.shape())?;
        function.apply(isa, [whole(left), whole(right)], result.values_mut(), len);
        return Ok(result);
    }
    let shape = broadcast_shapes(left.shape(), right.shape())?;
    // A walk multiplies sizes, which can overflow even if both inputs are empty.
    element_count(&shape)?;
    let walks = [Walk::new(left.shape(), &shape), Walk::new(right.shape(), &shape)];
    let reused = call.inputs[..2].iter().position(|x| x.shape() == &shape[..] && x.is_unique());
    let mut result = match reused {
        Some(input) => call.take(input),
        None => Tensor::scratch(DType::F32, &shape)?,
    };
    let values = [call.inputs[0].values(), call.inputs[1].values()];
    let (block, width) = blocking(walks.iter(), 4 * BLOCK);
    for_blocks(
        call.pool,
        result.values_mut(),
        block,
        |start, out, spares: &mut [Spare<f32>; 2]| {
            let (width, [first, second]) = (width.unwrap_or(out.len()), spares);
            let operands =
                [(0, first), (1, second)].map(|(input, spare)| match reused == Some(input) {
                    true => Operand::Target,
                    false => walks[input].operand(values[input], (start, out.len(), width), spare),
                });
            function.apply(isa, operands, out, width);
        },
    );
    Ok(result)
}

type Update<'a, T> = &'a (dyn Fn(&mut [T], &[T]) + Sync);

/// Calls `update(first, second)` on blocks of the first two inputs, to turn the first into the result.
pub fn update_blocks<T: Element>(call: &mut Call, update: Update<T>) -> Result<Tensor> {
    let shape = broadcast_shapes(call.inputs[0].shape(), call.inputs[1].shape())?;
    let reused = call.inputs[0].is_unique() && call.inputs[0].shape() == &shape[..];
    let mut result =
        if reused { call.take(0) } else { Tensor::scratch(call.inputs[0].dtype(), &shape)? };
    let source = |x| (Walk::new(Tensor::shape(x), &shape), Tensor::values::<T>(x));
    let (left, right) = ((!reused).then(|| source(&call.inputs[0])), source(&call.inputs[1]));
    for_blocks(call.pool, result.values_mut(), BLOCK, |start, out, spare| {
        if let Some((walk, values)) = &left {
            walk.fill(values, start, out);
        }
        update(out, right.0.block(right.1, start, out.len(), spare));
    });
    Ok(result)
}

/// A function of the first two inputs. The first is overwritten if it can be.
#[inline]
pub fn combine<T: Element>(call: &mut Call, function: impl Fn(T, T) -> T + Sync) -> Result<Tensor> {
    if let [left, right] = &mut *call.inputs
        && left.len() == 1
        && right.rank() == 0
        && left.is_unique()
    {
        let value = &mut left.values_mut::<T>()[0];
        *value = function(value.clone(), right.values::<T>()[0].clone());
        return Ok(std::mem::take(left));
    }
    update_blocks(call, &|left: &mut [T], right: &[T]| {
        for (left, right) in left.iter_mut().zip(right) {
            *left = function(std::mem::take(left), right.clone());
        }
    })
}

type Combine<'a, T, U> = &'a (dyn Fn(&[T], &[T], &mut [U]) + Sync);

/// A new tensor, which `fill(first, second, result)` fills a block at a time. A block of the second
/// input may be longer than the others.
pub fn combine_blocks<T: Element, U: Scalar>(
    pool: Pool,
    inputs: [&Tensor; 2],
    fill: Combine<T, U>,
) -> Result<Tensor> {
    let shape = broadcast_shapes(inputs[0].shape(), inputs[1].shape())?;
    let mut result = Tensor::scratch(U::DTYPE, &shape)?;
    let walks = inputs.map(|x| Walk::new(x.shape(), &shape));
    let values = inputs.map(Tensor::values::<T>);
    for_blocks(
        pool,
        result.values_mut(),
        BLOCK,
        |start, out, [left, right]: &mut [Spare<T>; 2]| {
            let left = walks[0].block(values[0], start, out.len(), left);
            // One value is the same for each block.
            if values[1].len() == 1 && right.len() >= out.len() {
                return fill(left, right, out);
            }
            fill(left, walks[1].block(values[1], start, out.len(), right), out);
        },
    );
    Ok(result)
}

/// Where a relation holds between two tensors.
#[inline]
pub fn relate<T: Element>(
    pool: Pool,
    [left, right]: [&Tensor; 2],
    holds: impl Fn(&T, &T) -> bool + Sync,
) -> Result<Tensor> {
    if left.rank() == 0 && right.rank() == 0 {
        return Ok(Tensor::scalar(holds(&left.values()[0], &right.values()[0])));
    }
    combine_blocks(pool, [left, right], &|left: &[T], right: &[T], out: &mut [bool]| {
        for ((out, left), right) in out.iter_mut().zip(left).zip(right) {
            *out = holds(left, right);
        }
    })
}
