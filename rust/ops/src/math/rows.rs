//! Ops that normalise along the last axis, and the cross-entropy losses built on them.

use tinytf_compute::vecmath::rows::Transform;
use tinytf_compute::vecmath::{Binary, Smooth, Unary};
use tinytf_compute::{Isa, Pool};

use super::COSTLY_TASK;
use super::arithmetic::apply;
use super::broadcast::Walk;
use super::number::{by_type, larger, wide};
use super::reduce::{fold_row, sum};
use super::unary::{map_f32, map_smooth, rewrite_f32};
use crate::prelude::*;

pub(super) const OPS: &[Op] = &[
    Op::new("Softmax(logits: T) -> softmax: T; T: floating", rows_shape, |setup| {
        wide(setup, |call| softmax(call.take(0), false, call.pool))
    }),
    Op::new("LogSoftmax(logits: T) -> logsoftmax: T; T: floating", rows_shape, |setup| {
        wide(setup, |call| softmax(call.take(0), true, call.pool))
    }),
    Op::new(
        "SoftmaxCrossEntropyWithLogits(features: T, labels: T) -> loss: T, backprop: T; T: floating",
        cross_entropy_shape,
        |setup| wide(setup, cross_entropy),
    ),
    Op::new(
        "SparseSoftmaxCrossEntropyWithLogits(features: T, labels: Tlabels) -> loss: T, backprop: T;
         T: floating; Tlabels: index = int64",
        sparse_cross_entropy_shape,
        |setup| wide(setup, sparse_cross_entropy),
    ),
];

fn rows_shape(infer: &mut Infer) -> Result<()> {
    infer.shape(0).skip(1)?;
    shapes::unchanged(infer)
}

/// The size of the last axis.
pub fn row_width(x: &Tensor) -> Result<usize> {
    x.shape().last().copied().ok_or_else(|| invalid!("the input must have at least one axis"))
}

/// Transforms each run of `width` values of an f32 tensor.
pub fn transform_rows(x: Tensor, width: usize, transform: Transform, pool: Pool) -> Result<Tensor> {
    if x.is_empty() {
        return Ok(x);
    }
    let (isa, chunk) = (Isa::current(), COSTLY_TASK.next_multiple_of(width));
    rewrite_f32(x, chunk, pool, &|source, target| transform.apply(isa, source, target, width))
}

fn softmax(x: Tensor, as_logarithm: bool, pool: Pool) -> Result<Tensor> {
    let width = row_width(&x)?;
    if x.dtype() == DType::F32 {
        let transform = if as_logarithm { Transform::LogSoftmax } else { Transform::Softmax };
        return transform_rows(x, width, transform, pool);
    }
    let mut x = x.into_unique()?;
    let (isa, width) = (Isa::current(), width.max(1));
    pool.for_chunks(x.values_mut::<f64>(), COSTLY_TASK.next_multiple_of(width), |_, rows| {
        let mut powers = Vec::new();
        for row in rows.chunks_mut(width) {
            let peak = fold_row(row, larger);
            powers.clear();
            powers.extend(row.iter().map(|x| x - peak));
            Smooth::Exp.apply(isa, &mut powers);
            let total = fold_row(&powers, |a, b| a + b);
            let (logarithm, share) = (total.ln(), total.recip());
            for (x, power) in row.iter_mut().zip(&powers) {
                *x = if as_logarithm { *x - peak - logarithm } else { power * share };
            }
        }
    });
    Ok(x)
}

/// Normalises its input's last axis, which is as long as the scale and the offset.
#[derive(Clone, Debug)]
pub struct LayerNorm {
    pub scale: Tensor,
    pub offset: Tensor,
    pub epsilon: f32,
}

impl Fused for LayerNorm {
    fn name(&self) -> &'static str {
        "_LayerNorm"
    }

    fn shapes(&self, inputs: &[&Fact]) -> Result<Vec<PartialShape>> {
        Ok(vec![inputs[0].shape.clone()])
    }

    fn build(&self, _: &Setup) -> KernelResult {
        let Self { scale, offset, epsilon } = self.clone();
        kernel(move |call| {
            let (x, scale, offset) = (call.take(0), scale.values(), offset.values());
            let width = row_width(&x)?;
            ensure!(width == scale.len(), "rows of {width} do not match {} scales", scale.len());
            transform_rows(x, width, Transform::LayerNorm { scale, offset, epsilon }, call.pool)
        })
    }
}

fn exp(x: Tensor, pool: Pool) -> Result<Tensor> {
    match x.dtype() {
        DType::F32 => map_f32(x, Unary::Exp, pool),
        _ => map_smooth(&mut Call { inputs: &mut [x], pool }, Smooth::Exp),
    }
}

fn cross_entropy_shape(infer: &mut Infer) -> Result<()> {
    let (logits, labels) = (infer.shape(0), infer.shape(1));
    let merged = logits.merge(labels).ok().filter(|shape| shape.with_rank::<2>().is_ok());
    let dims = merged.map_or_else(|| logits.broadcast(labels), Ok)?.with_rank::<2>()?;
    infer.outputs([PartialShape::new([dims[0]]), PartialShape::new(dims)])
}

fn cross_entropy(call: &mut Call) -> Result<[Tensor; 2]> {
    let (logits, labels, pool) = (call.take(0), call.take(1), call.pool);
    let shape = broadcast_shapes(logits.shape(), labels.shape())?;
    ensure!(shape.len() == 2, "logits and labels must broadcast to a matrix, not {shape:?}");
    let zero = Tensor::zeros(logits.dtype(), &[])?;
    let logits = by_type!(logits.dtype(), float, T => {
        Walk::expand::<T>(logits, &shape)
    })?;
    let logarithms = softmax(logits, true, pool)?;
    let weighted = apply(Binary::Mul, logarithms.clone(), labels.clone(), pool)?;
    let loss = apply(Binary::Sub, zero, sum(weighted, &[false, true], pool)?, pool)?;
    Ok([loss.reshape(&shape[..1])?, apply(Binary::Sub, exp(logarithms, pool)?, labels, pool)?])
}

fn sparse_cross_entropy_shape(infer: &mut Infer) -> Result<()> {
    let ([rows, classes], [labels]) = (infer.shape(0).with_rank()?, infer.shape(1).with_rank()?);
    let rows = merge_dims(rows, labels)?;
    infer.outputs([PartialShape::new([rows]), PartialShape::new([rows, classes])])
}

fn sparse_cross_entropy(call: &mut Call) -> Result<[Tensor; 2]> {
    let ([rows, classes], [count]) =
        (call.inputs[0].dims("logits")?, call.inputs[1].dims("labels")?);
    ensure!(rows == count, "there are {count} labels for {rows} rows of logits");
    ensure!(classes > 0, "there must be at least one class");
    let mut positions = Vec::with_capacity(rows);
    for (row, label) in call.inputs[1].to_ints()?.into_iter().enumerate() {
        ensure!(
            (0..classes as i64).contains(&label),
            "the label {label} of row {row} is outside the valid range of [0, {classes})"
        );
        positions.push(row * classes + label as usize);
    }
    let logarithms = softmax(call.take(0), true, call.pool)?;
    by_type!(logarithms.dtype(), float, T => {
        let values = logarithms.values::<T>();
        let loss = Tensor::from_fn(&[rows], |row| 0.0 - values[positions[row]])?;
        let mut backprop = exp(logarithms, call.pool)?;
        let values = backprop.values_mut::<T>();
        positions.iter().for_each(|&position| values[position] -= 1.0);
        Ok([loss, backprop])
    })
}
