//! From scores to labels.

use super::beams;
use super::logits::{Logits, static_batch};
use crate::math::cast;
use crate::prelude::*;
use crate::text::sparse_rows;

pub(super) const OPS: &[Op] = &[
    Op::new(
        "CTCGreedyDecoder(inputs: T, sequence_length: int32) -> decoded_indices: int64,
         decoded_values: int64, decoded_shape: int64, log_probability: T;
         merge_repeated: bool = false; blank_index: int = -1; T: {float32, float64} = float32",
        decoded_shape,
        greedy,
    ),
    Op::new(
        "CTCBeamSearchDecoder(inputs: T, sequence_length: int32)
         -> decoded_indices: top_paths * int64, decoded_values: top_paths * int64,
         decoded_shape: top_paths * int64, log_probability: T; beam_width: int; top_paths: int;
         merge_repeated: bool = true; T: {float32, float64} = float32",
        decoded_shape,
        beam_search,
    ),
];

fn decoded_shape(infer: &mut Infer) -> Result<()> {
    let (batch, paths) = (static_batch(infer, 1)?, infer.outputs.len() / 3);
    let parts =
        [&[None, Some(2)][..], &[None], &[Some(2)]].map(|dims| PartialShape::new(dims.to_vec()));
    let parts = parts.into_iter().flat_map(|shape| std::iter::repeat_n(shape, paths));
    infer.outputs(parts.chain([PartialShape::new([batch, Some(paths)])]))
}

/// The outputs, from the labels and score of each sequence's `count` paths.
fn results(paths: &[(Vec<i64>, f64)], count: usize, dtype: DType) -> Result<Vec<Tensor>> {
    let mut parts = [(); 3].map(|()| Vec::new());
    for path in 0..count {
        let rows = || paths.iter().skip(path).step_by(count).map(|(labels, _)| labels);
        let [indices, shape] = sparse_rows(&rows().map(Vec::len).collect::<Vec<_>>())?;
        let values = Tensor::vector(&rows().flatten().copied().collect::<Vec<_>>())?;
        parts.iter_mut().zip([indices, values, shape]).for_each(|(part, made)| part.push(made));
    }
    let scores = Tensor::from_fn(&[paths.len() / count, count], |at| paths[at].1)?;
    Ok(parts.into_iter().flatten().chain([cast(scores, dtype)?]).collect())
}

fn greedy(setup: &Setup) -> KernelResult {
    let (merges, blank) = (setup.attrs.bool("merge_repeated")?, setup.attrs.int("blank_index")?);
    kernel(move |call| {
        let logits = Logits::new(&call.inputs[0], &call.inputs[1])?;
        let classes = logits.classes as i64;
        ensure!(
            (-classes..classes).contains(&blank),
            "blank_index {blank} is not one of {classes} classes"
        );
        let decode = |sequence| {
            let (mut labels, mut cost) = (Vec::new(), 0.0);
            for frame in logits.frames(sequence) {
                let better =
                    |best: usize, at: usize| if frame[at] > frame[best] { at } else { best };
                let best = (1..frame.len()).fold(0, better);
                labels.push(best as i64);
                cost -= frame[best];
            }
            if merges {
                labels.dedup();
            }
            labels.retain(|&label| label != blank.rem_euclid(classes));
            (labels, cost)
        };
        let paths: Vec<_> = (0..logits.lengths.len()).map(decode).collect();
        results(&paths, 1, call.inputs[0].dtype())
    })
}

fn beam_search(setup: &Setup) -> KernelResult {
    let (width, count) = (setup.attrs.size("beam_width")?, setup.attrs.size("top_paths")?);
    ensure!((1..=width).contains(&count), "top_paths {count} is not from 1 to beam_width, {width}");
    let merges = setup.attrs.bool("merge_repeated")?;
    kernel(move |call| {
        let logits = Logits::new(&call.inputs[0], &call.inputs[1])?.normalized()?;
        let mut paths = Vec::new();
        for sequence in 0..logits.lengths.len() {
            let found = beams::search(logits.frames(sequence), width, count)?;
            let len = found.len();
            ensure!(len == count, "sequence {sequence} has only {len} paths, not {count}");
            paths.extend(found);
        }
        paths.iter_mut().filter(|_| merges).for_each(|(labels, _)| labels.dedup());
        results(&paths, count, call.inputs[0].dtype())
    })
}
