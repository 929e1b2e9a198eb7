//! Levenshtein's distance between sparse sequences.

use crate::prelude::*;
use crate::sparse::groups::{Groups, Key, position_in};

pub(super) const OPS: &[Op] = &[Op::new(
    "EditDistance(hypothesis_indices: int64, hypothesis_values: T, hypothesis_shape: int64,
     truth_indices: int64, truth_values: T, truth_shape: int64) -> output: float32;
     normalize: bool = true",
    distance_shape,
    distance,
)];

fn distance_shape(infer: &mut Infer) -> Result<()> {
    let (Some(first), Some(second)) = (infer.ints(2), infer.ints(5)) else { return Ok(()) };
    ensure!(first.len() == second.len(), "the shapes {first:?} and {second:?} differ in rank");
    let sizes: Vec<_> = first.iter().zip(second).map(|(&a, b)| a.max(b)).collect();
    infer.output(PartialShape::from_signed(&sizes[..sizes.len().saturating_sub(1)])?)
}

fn edits(first: &[(Key, usize)], second: &[(Key, usize)]) -> usize {
    let mut costs: Vec<_> = (0..=second.len()).collect();
    for (done, (left, _)) in first.iter().enumerate() {
        let mut diagonal = std::mem::replace(&mut costs[0], done + 1);
        for (at, (right, _)) in second.iter().enumerate() {
            let cost =
                (diagonal + usize::from(left != right)).min(costs[at].min(costs[at + 1]) + 1);
            diagonal = std::mem::replace(&mut costs[at + 1], cost);
        }
    }
    costs[second.len()]
}

fn distance(setup: &Setup) -> KernelResult {
    let normalizes = setup.attrs.bool("normalize")?;
    kernel(move |call| {
        let guesses = Groups::of_sparse(call.inputs, false)?;
        let truths = Groups::of_sparse(&call.inputs[3..], false)?;
        let (first, second) = (&guesses.shape, &truths.shape);
        ensure!(first.len() == second.len(), "the shapes {first:?} and {second:?} differ in rank");
        let shape: Shape = guesses.outer().iter().zip(second).map(|(&a, &b)| a.max(b)).collect();
        let mut output = Tensor::zeros(DType::F32, &shape)?;
        let unguessed = truths.members.keys().filter(|place| !guesses.members.contains_key(*place));
        for place in guesses.members.keys().chain(unguessed) {
            let truth = truths.at(place);
            let unit = if normalizes { truth.len() as f32 } else { 1.0 };
            output.values_mut()[position_in(&shape, place)] =
                edits(guesses.at(place), truth) as f32 / unit;
        }
        Ok(output)
    })
}
