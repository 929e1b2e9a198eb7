//! The CTC loss and its gradient, by the forward-backward algorithm of Graves and others (2006).

use super::logits::{Logits, NEVER, log_add, static_batch};
use crate::math::cast;
use crate::prelude::*;

macro_rules! loss {
    ($name:literal, $dtype:literal, $attr:literal, $blank:expr) => {
        Op::new(
            concat!(
                $name,
                "(inputs: ",
                $dtype,
                ", labels_indices: int64, labels_values: int32,
                 sequence_length: int32) -> loss: ",
                $dtype,
                ", gradient: ",
                $dtype,
                ";
                 preprocess_collapse_repeated: bool = false; ctc_merge_repeated: bool = true;
                 ignore_longer_outputs_than_inputs: bool = false",
                $attr
            ),
            loss_shape,
            |setup| loss(setup, $blank),
        )
    };
}

pub(super) const OPS: &[Op] = &[
    loss!("CTCLoss", "T", "; T: {float32, float64} = float32", |classes| classes - 1),
    loss!("CTCLossV2", "float32", "", |_| 0),
];

fn loss_shape(infer: &mut Infer) -> Result<()> {
    merge_dims(infer.shape(1).with_rank::<2>()?[0], infer.shape(2).with_rank::<1>()?[0])?;
    let (batch, [steps, _, classes]) = (static_batch(infer, 3)?, infer.shape(0).with_rank()?);
    infer.outputs([PartialShape::new([batch]), PartialShape::new([steps, batch, classes])])
}

/// Each sequence's labels. Blanks may pad them at the end.
fn read_labels(inputs: &[Tensor], logits: &Logits, blank: usize) -> Result<Vec<Vec<usize>>> {
    let ([count], given) = (inputs[2].dims("labels_values")?, inputs[1].shape());
    ensure!(given == [count, 2], "labels_indices must have shape [{count}, 2], not {given:?}");
    let (places, batch) = (inputs[1].values::<i64>().as_chunks::<2>().0, logits.lengths.len());
    ensure!(
        places.is_sorted_by(|a, b| a < b),
        "labels_indices are out of order: use sparse.reorder"
    );
    let mut rows = vec![Vec::new(); batch];
    for (&[row, _], &label) in places.iter().zip(inputs[2].values::<i32>()) {
        let outside = || invalid!("a label is in row {row}, outside a batch of {batch}");
        rows.get_mut(row as usize).ok_or_else(outside)?.push(label as usize);
    }
    for (row, labels) in rows.iter_mut().enumerate() {
        labels.truncate(labels.iter().rposition(|&label| label != blank).map_or(0, |at| at + 1));
        if let Some(&label) =
            labels.iter().find(|&&label| label == blank || label >= logits.classes)
        {
            let (label, classes) = (label as i32, logits.classes);
            return Err(invalid!(
                "label {label} of sequence {row} must be one of {classes} classes, and not the \
                 blank, {blank}"
            ));
        }
    }
    Ok(rows)
}

/// The labels with a blank around each, and the moves that a path may make among them.
struct Lattice {
    states: Vec<usize>,
    merges: bool,
}

impl Lattice {
    /// The odds of coming to `state`, from those of each state one step before or after.
    fn reach(&self, state: usize, odds: &[f64], direction: isize) -> f64 {
        let other =
            |distance| state.checked_add_signed(distance * direction).filter(|&at| at < odds.len());
        let is_blank = state.is_multiple_of(2);
        let differs = |&at: &usize| !self.merges || self.states[at] != self.states[state];
        let stay = (is_blank || self.merges).then_some(state);
        let sources = [stay, other(1), other(2).filter(|_| !is_blank).filter(differs)];
        sources.into_iter().flatten().fold(NEVER, |sum, at| log_add(sum, odds[at]))
    }

    /// The log probability of the labels. `occupied(step, class, chance)` gets each state's share.
    fn solve(&self, frames: &[&[f64]], mut occupied: impl FnMut(usize, usize, f64)) -> Result<f64> {
        let width = self.states.len();
        let mut forward = Tensor::scratch(DType::F64, &[frames.len(), width])?;
        let forward = forward.values_mut::<f64>();
        for (step, frame) in frames.iter().enumerate() {
            let (before, now) = forward.split_at_mut(step * width);
            for (state, &class) in self.states.iter().enumerate() {
                now[state] = frame[class]
                    + match step {
                        0 if state < 2 => 0.0,
                        0 => NEVER,
                        _ => self.reach(state, &before[(step - 1) * width..], -1),
                    };
            }
        }
        let last = &forward[forward.len() - width.min(2)..];
        let total = last.iter().copied().fold(NEVER, log_add);
        let mut rest: Vec<_> =
            (0..width).map(|at| if at + 2 < width { NEVER } else { 0.0 }).collect();
        for (step, frame) in frames.iter().enumerate().rev().filter(|_| total != NEVER) {
            for (state, &class) in self.states.iter().enumerate() {
                occupied(step, class, (forward[step * width + state] + rest[state] - total).exp());
                rest[state] += frame[class];
            }
            rest = (0..width).map(|state| self.reach(state, &rest, 1)).collect();
        }
        Ok(total)
    }
}

fn loss(setup: &Setup, blank_among: fn(usize) -> usize) -> KernelResult {
    let (attrs, dtype) = (setup.attrs, setup.output_dtype(0));
    let (collapses, merges) =
        (attrs.bool("preprocess_collapse_repeated")?, attrs.bool("ctc_merge_repeated")?);
    let skips_longer = attrs.bool("ignore_longer_outputs_than_inputs")?;
    kernel(move |call| {
        let logits = Logits::new(&call.inputs[0], &call.inputs[3])?.normalized()?;
        let blank = blank_among(logits.classes);
        let mut losses = Tensor::zeros(DType::F64, &[logits.lengths.len()])?;
        let mut gradient = Tensor::zeros(DType::F64, call.inputs[0].shape())?;
        let slopes = gradient.values_mut::<f64>();
        for (row, mut labels) in read_labels(call.inputs, &logits, blank)?.into_iter().enumerate() {
            if collapses {
                labels.dedup();
            }
            let (frames, needed): (Vec<_>, _) = (logits.frames(row).collect(), labels.len());
            if frames.is_empty() || (skips_longer && needed > frames.len()) {
                continue;
            }
            ensure!(
                needed <= frames.len(),
                "Not enough time for target transition sequence: sequence {row} has {needed} labels \
                 and {} steps. ignore_longer_outputs_than_inputs=True skips such sequences",
                frames.len()
            );
            for (step, frame) in frames.iter().enumerate() {
                let slopes = slopes[logits.offset(step, row)..].iter_mut();
                slopes.zip(*frame).for_each(|(slope, odds)| *slope = odds.exp());
            }
            let states = labels.iter().flat_map(|&label| [blank, label]).chain([blank]).collect();
            let occupied =
                |step, class: usize, chance| slopes[logits.offset(step, row) + class] -= chance;
            losses.values_mut::<f64>()[row] =
                -Lattice { states, merges }.solve(&frames, occupied)?;
        }
        Ok([cast(losses, dtype)?, cast(gradient, dtype)?])
    })
}
