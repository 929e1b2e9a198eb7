//! Attention as one kernel, whose scores are never held whole.

use tinytf_compute::Isa;
use tinytf_compute::attention::{self, Head};
use tinytf_compute::gemm::Strided;

use super::exhausted;
use crate::prelude::*;

/// `softmax(scale * queries * transpose(keys) + mask) * values`. The inputs are the queries, the
/// keys, the values and perhaps the mask.
#[derive(Clone, Debug)]
pub struct Attention {
    /// For the first three inputs, the axes that are the batch, the positions and the features.
    pub orders: [Vec<usize>; 3],
    pub scale: f32,
}

/// An operand's sizes and steps in the kernel's order. An axis of size 1 has no step.
struct View<'a> {
    values: &'a [f32],
    sizes: Shape,
    steps: Shape,
}

impl<'a> View<'a> {
    /// An axis that is `None` is one that broadcasting adds.
    fn new(tensor: &'a Tensor, order: impl Iterator<Item = Option<usize>>) -> Self {
        let (shape, own) = (tensor.shape(), strides(tensor.shape()));
        let axes = order.map(|axis| axis.filter(|&axis| shape[axis] != 1));
        let (sizes, steps) =
            axes.map(|axis| axis.map_or((1, 0), |axis| (shape[axis], own[axis]))).unzip();
        Self { values: tensor.values(), sizes, steps }
    }

    /// The matrix at a flat position of `batch`.
    fn matrix(&self, batch: &[usize], mut position: usize) -> Strided<'a> {
        let mut start = 0;
        for (size, step) in batch.iter().zip(&self.steps).rev() {
            (start, position) = (start + position % size * step, position / size);
        }
        let (row_step, column_step) = (self.steps[batch.len()], self.steps[batch.len() + 1]);
        Strided { values: &self.values[start..], row_step, column_step }
    }
}

impl Attention {
    /// The shapes of the scores and of the result, from those of the inputs.
    fn shapes_of(&self, inputs: &[PartialShape]) -> Result<[PartialShape; 2]> {
        let rank = self.orders[0].len();
        let [queries, keys, values] = [0, 1, 2].map(|input| {
            let dims: Vec<_> =
                self.orders[input].iter().map(|&axis| inputs[input].dim(axis as isize)).collect();
            (PartialShape::new(dims[..rank - 2].to_vec()), dims[rank - 2], dims[rank - 1])
        });
        let mismatch = |error: Status| error.context("Matrix size-incompatible");
        merge_dims(queries.2, keys.2).map_err(mismatch)?;
        let scores = queries.0.broadcast(&keys.0)?.concat(&PartialShape::new([queries.1, keys.1]));
        let scores = inputs.get(3).map_or(Ok(scores.clone()), |mask| scores.broadcast(mask))?;
        merge_dims(scores.dim(-1), values.1).map_err(mismatch)?;
        let batch = PartialShape::new((0..rank - 2).map(|axis| scores.dim(axis as isize)));
        let result =
            batch.broadcast(&values.0)?.concat(&PartialShape::new([scores.dim(-2), values.2]));
        Ok([scores, result])
    }
}

impl Fused for Attention {
    fn name(&self) -> &'static str {
        "_Attention"
    }

    fn shapes(&self, inputs: &[&Fact]) -> Result<Vec<PartialShape>> {
        let [_, result] =
            self.shapes_of(&inputs.iter().map(|fact| fact.shape.clone()).collect::<Vec<_>>())?;
        Ok(vec![result])
    }

    fn build(&self, setup: &Setup) -> KernelResult {
        Ok(Box::new(Attending(self.clone(), setup.environment.precision)))
    }
}

struct Attending(Attention, tinytf_compute::Precision);

impl Kernel for Attending {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        let (Self(own @ Attention { orders, scale }, precision), inputs) = (self, &*call.inputs);
        let given: Vec<_> = inputs.iter().map(|input| PartialShape::known(input.shape())).collect();
        let [scores, shape] =
            own.shapes_of(&given)?.map(|shape| shape.to_shape().unwrap_or_default());
        let rank = shape.len();
        if scores[rank - 1] == 0 || shape.contains(&0) {
            outputs.push(Tensor::zeros(DType::F32, &shape)?);
            return Ok(());
        }
        let [queries, keys, values] = [0, 1, 2]
            .map(|input| View::new(&inputs[input], orders[input].iter().copied().map(Some)));
        let mask = inputs.get(3).map(|mask| {
            View::new(mask, (0..rank).map(|axis| (axis + mask.rank()).checked_sub(rank)))
        });
        let (mut output, batch) = (Tensor::scratch(DType::F32, &shape)?, &shape[..rank - 2]);
        let head = |position| Head {
            queries: queries.matrix(batch, position),
            keys: keys.matrix(batch, position).transposed(),
            values: values.matrix(batch, position),
            mask: mask.as_ref().map(|mask| mask.matrix(batch, position)),
        };
        let sizes = attention::Attention {
            heads: batch.iter().product(),
            queries: shape[rank - 2],
            keys: scores[rank - 1],
            depth: queries.sizes[rank - 1],
            width: shape[rank - 1],
            scale: *scale,
        };
        let done = sizes.run((Isa::current(), *precision), call.pool, head, output.values_mut());
        done.map(|()| outputs.push(output)).map_err(exhausted)
    }

    fn flops(&self, inputs: &[&[usize]], outputs: &[Tensor]) -> u64 {
        let (orders, width) =
            (&self.0.orders, outputs[0].shape().last().map_or(1, |&width| width.max(1)));
        let size =
            |input: usize, back: usize| inputs[input][orders[input][orders[input].len() - back]];
        (2 * outputs[0].len() / width * size(2, 2) * (size(0, 1) + width)) as u64
    }
}
