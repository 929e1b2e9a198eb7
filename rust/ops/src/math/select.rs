//! Choosing each element from one of two tensors.

use super::arithmetic::ensure_same_shape;
use super::broadcast::{BLOCK, Spare, Walk, for_blocks};
use crate::prelude::*;

pub(super) const OPS: &[Op] = &[
    Op::new("Select(condition: bool, t as x: T, e as y: T) -> output: T", rows_shape, |_| {
        kernel(select_rows)
    }),
    Op::new("SelectV2(condition: bool, t: T, e: T) -> output: T", select_shape, |_| kernel(select)),
];

fn keep_common_content(infer: &mut Infer) {
    if infer.inputs[1].content == infer.inputs[2].content {
        infer.outputs[0].content = infer.inputs[1].content.clone();
    }
}

fn select_shape(infer: &mut Infer) -> Result<()> {
    keep_common_content(infer);
    infer.output(infer.shape(1).broadcast(infer.shape(2))?.broadcast(infer.shape(0))?)
}

fn rows_shape(infer: &mut Infer) -> Result<()> {
    keep_common_content(infer);
    let (condition, data) = (infer.shape(0), infer.shape(1).merge(infer.shape(2))?);
    let shape = match (condition.rank(), data.rank()) {
        (None | Some(0), _) | (_, None) => data,
        (Some(1), Some(1..)) => {
            merge_dims(condition.dim(0), data.dim(0))?;
            data
        }
        _ => data.merge(condition)?,
    };
    infer.output(shape)
}

/// The older op, whose condition is a scalar, one value for each row, or of the full shape.
fn select_rows(call: &mut Call) -> Result<Tensor> {
    let (condition, data) = (&call.inputs[0], &call.inputs[1]);
    ensure_same_shape(data, &call.inputs[2])?;
    if condition.rank() == 1 && data.rank() > 1 {
        let (count, shape) = (condition.len(), data.shape());
        ensure!(count == shape[0], "{count} conditions do not match the rows of shape {shape:?}");
        let mut column = Shape::from_elem(1, shape.len());
        column[0] = count;
        call.inputs[0] = call.take(0).reshape(&column)?;
    } else if condition.rank() > 0 {
        ensure_same_shape(condition, data)?;
    }
    select(call)
}

fn select(call: &mut Call) -> Result<Tensor> {
    let [condition, then, otherwise] = &*call.inputs else { unreachable!() };
    let shape = broadcast_shapes(then.shape(), otherwise.shape())?;
    let shape = broadcast_shapes(&shape, condition.shape())?;
    if let &[holds] = condition.values::<bool>() {
        let chosen = if holds { 1 } else { 2 };
        if call.inputs[chosen].len() == element_count(&shape)? {
            return call.take(chosen).reshape(&shape);
        }
    }
    by_width!(then.dtype(), T => blend::<T>(call, &shape))
}

fn blend<T: Element>(call: &mut Call, shape: &[usize]) -> Result<Tensor> {
    // The branch that is overwritten, and so is kept where the condition equals `kept_if`.
    let kept_if = call.inputs[1].shape() == shape && call.inputs[1].is_unique();
    let (kept, other) = if kept_if { (1, 2) } else { (2, 1) };
    let mut result = Walk::expand::<T>(call.take(kept), shape)?;
    let (condition, other) = (&call.inputs[0], &call.inputs[other]);
    let walks = [condition, other].map(|x| Walk::new(x.shape(), shape));
    let (conditions, others) = (condition.values::<bool>(), other.values::<T>());
    let work = |start, out: &mut [T], spares: &mut (Spare<bool>, Spare<T>)| {
        let conditions = walks[0].block(conditions, start, out.len(), &mut spares.0);
        let others = walks[1].block(others, start, out.len(), &mut spares.1);
        for ((out, &holds), other) in out.iter_mut().zip(conditions).zip(others) {
            *out = std::hint::select_unpredictable(holds == kept_if, out.clone(), other.clone());
        }
    };
    for_blocks(call.pool, result.values_mut(), BLOCK, work);
    Ok(result)
}
