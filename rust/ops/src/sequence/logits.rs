//! What the CTC ops read: scores by time, sequence and class, and each sequence's length.

use crate::math::cast;
use crate::prelude::*;

/// The logarithm of a probability of zero.
pub(super) const NEVER: f64 = f64::NEG_INFINITY;

/// The logarithm of the sum of two probabilities, given as logarithms.
pub(super) fn log_add(a: f64, b: f64) -> f64 {
    if a == NEVER { b } else { a.max(b) + (-(a - b).abs()).exp().ln_1p() }
}

pub(super) struct Logits {
    pub classes: usize,
    pub lengths: Vec<usize>,
    values: Tensor,
}

impl Logits {
    pub fn new(inputs: &Tensor, lengths: &Tensor) -> Result<Self> {
        let [steps, batch, classes] = inputs.dims("inputs")?;
        ensure!(classes > 0, "inputs must have at least one class, the blank");
        let given = lengths.shape();
        ensure!(given == [batch], "sequence_length must have shape [{batch}], not {given:?}");
        let checked = |&length: &i32| {
            let fitting = usize::try_from(length).ok().filter(|&length| length <= steps);
            fitting.ok_or_else(|| invalid!("sequence_length {length} is not from 0 to {steps}"))
        };
        let lengths = lengths.values().iter().map(checked).collect::<Result<_>>()?;
        Ok(Self { classes, lengths, values: cast(inputs.clone(), DType::F64)? })
    }

    /// Makes each frame the logarithms of probabilities.
    pub fn normalized(mut self) -> Result<Self> {
        self.values = self.values.into_unique()?;
        for frame in self.values.values_mut::<f64>().chunks_mut(self.classes) {
            let largest = frame.iter().copied().fold(NEVER, f64::max);
            let total = largest + frame.iter().map(|x| (x - largest).exp()).sum::<f64>().ln();
            frame.iter_mut().for_each(|value| *value -= total);
        }
        Ok(self)
    }

    /// Where a frame starts.
    pub fn offset(&self, step: usize, sequence: usize) -> usize {
        (step * self.lengths.len() + sequence) * self.classes
    }

    pub fn frames(&self, sequence: usize) -> impl Iterator<Item = &[f64]> {
        let frame =
            move |step| &self.values.values()[self.offset(step, sequence)..][..self.classes];
        (0..self.lengths[sequence]).map(frame)
    }
}

/// The size of the batch, from the scores and the input that holds the lengths.
pub(super) fn static_batch(infer: &Infer, lengths: usize) -> Result<Dim> {
    merge_dims(infer.shape(0).with_rank::<3>()?[1], infer.shape(lengths).with_rank::<1>()?[0])
}
