//! Ops on bounding boxes: cropping to them, and suppressing those that overlap.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::convert::{from_f32, scalar_f32, to_f32};
use super::resample::Between;
use super::resize::{size_of_output, static_size};
use crate::prelude::*;

pub(super) const OPS: &[Op] = &[
    Op::new(
        "CropAndResize(image: T, boxes: float32, box_ind: int32, crop_size: int32)
         -> crops: float32; T: {uint8, uint16, int8, int16, int32, int64, float16, float32, float64};
         method: {'bilinear', 'nearest'} = 'bilinear'; extrapolation_value: float = 0",
        crops_shape,
        crop_and_resize,
    ),
    Op::new(
        "NonMaxSuppression(boxes: float32, scores: float32, max_output_size: int32)
         -> selected_indices: int32; iou_threshold: float = 0.5",
        selection_shape,
        suppress,
    ),
    Op::new(
        "NonMaxSuppressionV2(boxes: T, scores: T, max_output_size: int32,
         iou_threshold: T_threshold) -> selected_indices: int32;
         T: {float16, float32} = float32; T_threshold: {float16, float32} = float32",
        selection_shape,
        suppress,
    ),
    Op::new(
        "NonMaxSuppressionV3(boxes: T, scores: T, max_output_size: int32,
         iou_threshold: T_threshold, score_threshold: T_threshold) -> selected_indices: int32;
         T: {float16, float32} = float32; T_threshold: {float16, float32} = float32",
        selection_shape,
        suppress,
    ),
    Op::new(
        "NonMaxSuppressionV4(boxes: T, scores: T, max_output_size: int32,
         iou_threshold: T_threshold, score_threshold: T_threshold)
         -> selected_indices: int32, valid_outputs: int32; T: {float16, float32} = float32;
         T_threshold: {float16, float32} = float32; pad_to_max_output_size: bool = false",
        selection_shape,
        suppress,
    ),
    Op::new(
        "NonMaxSuppressionV5(boxes: T, scores: T, max_output_size: int32, iou_threshold: T,
         score_threshold: T, soft_nms_sigma: T)
         -> selected_indices: int32, selected_scores: T, valid_outputs: int32;
         T: {float16, float32} = float32; pad_to_max_output_size: bool = false",
        selection_shape, suppress, ),
    Op::new(
        "CombinedNonMaxSuppression(boxes: float32, scores: float32,
         max_output_size_per_class: int32, max_total_size: int32, iou_threshold: float32,
         score_threshold: float32) -> nmsed_boxes: float32, nmsed_scores: float32,
         nmsed_classes: float32, valid_detections: int32; pad_per_class: bool = false;
         clip_boxes: bool = true",
        detections_shape,
        suppress_by_class,
    ),
];

/// The number of boxes, given a vector that has an element for each.
fn static_count(boxes: &PartialShape, vector: &PartialShape) -> Result<Dim> {
    let [count, corners] = boxes.with_rank()?;
    merge_dims(corners, Some(4))?;
    merge_dims(count, vector.with_rank::<1>()?[0])
}

fn corners<'a>(boxes: &'a Tensor, vector: &Tensor, role: &str) -> Result<&'a [[f32; 4]]> {
    let (ours, theirs) = (boxes.shape(), vector.shape());
    ensure!(
        theirs.len() == 1 && ours == [theirs[0], 4],
        "boxes must have shape [n, 4] and {role} [n], not {ours:?} and {theirs:?}"
    );
    Ok(boxes.values().as_chunks().0)
}

fn crops_shape(infer: &mut Infer) -> Result<()> {
    let [.., channels] = infer.shape(0).with_rank::<4>()?;
    let count = static_count(infer.shape(1), infer.shape(2))?;
    let [height, width] = static_size(infer, 3)?;
    infer.output(PartialShape::new([count, height, width, channels]))
}

/// Where sample `index` of `count`, from `start` to `end`, lies on an axis of `size`, if on it.
fn sample([start, end]: [f32; 2], index: usize, count: usize, size: usize) -> Option<f32> {
    let last = (size - 1) as f32;
    let position = match count {
        1 => 0.5 * (start + end) * last,
        _ => start * last + index as f32 * ((end - start) * last / (count - 1) as f32),
    };
    (0.0..=last).contains(&position).then_some(position)
}

fn crop_and_resize(setup: &Setup) -> KernelResult {
    let is_nearest = setup.attrs.text("method")? == "nearest";
    let outside = setup.attrs.float("extrapolation_value")?;
    kernel(move |call| {
        let [images, boxes, owners, size] = &*call.inputs else { unreachable!() };
        let [batch, height, width, channels] = images.dims("image")?;
        let [rows, columns] = size_of_output(size)?;
        ensure!(height > 0 && width > 0, "image dimensions must be positive");
        let has_none = boxes.is_empty() && owners.is_empty();
        let boxes = if has_none { &[] } else { corners(boxes, owners, "box_ind")? };
        ensure!(boxes.as_flattened().iter().all(|x| x.is_finite()), "boxes must be finite");
        let owners = owners.values::<i32>();
        if let Some(owner) = owners.iter().find(|&&owner| owner as usize >= batch) {
            return Err(status!(OutOfRange, "box_ind {owner} is outside a batch of {batch}"));
        }
        let images = to_f32(images)?;
        let images = images.values::<f32>();
        let mut crops = Tensor::scratch(DType::F32, &[boxes.len(), rows, columns, channels])?;
        let pool = call.pool.only_if(crops.len() >= 1 << 15);
        pool.for_chunks(crops.values_mut::<f32>(), columns * channels, |row, output| {
            let ([y1, x1, y2, x2], owner) = (boxes[row / rows], owners[row / rows] as usize);
            let Some(y) = sample([y1, y2], row % rows, rows, height) else {
                return output.fill(outside);
            };
            let pixel = |y: usize, x: usize| {
                &images[((owner * height + y) * width + x) * channels..][..channels]
            };
            for (column, output) in output.chunks_exact_mut(channels).enumerate() {
                let Some(x) = sample([x1, x2], column, columns, width) else {
                    output.fill(outside);
                    continue;
                };
                if is_nearest {
                    let (y, x) = (Between::at(y.round(), height), Between::at(x.round(), width));
                    output.copy_from_slice(pixel(y.lower, x.lower));
                    continue;
                }
                let (y, x) = (Between::at(y, height), Between::at(x, width));
                let (a, b) = (pixel(y.lower, x.lower), pixel(y.lower, x.upper));
                let (c, d) = (pixel(y.upper, x.lower), pixel(y.upper, x.upper));
                for (i, out) in output.iter_mut().enumerate() {
                    let top = a[i] + (b[i] - a[i]) * x.fraction;
                    let bottom = c[i] + (d[i] - c[i]) * x.fraction;
                    *out = top + (bottom - top) * y.fraction;
                }
            }
        });
        Ok(crops)
    })
}

fn selection_shape(infer: &mut Infer) -> Result<()> {
    static_count(infer.shape(0), infer.shape(1))?;
    for fact in &infer.inputs[2..] {
        fact.shape.with_rank::<0>()?;
    }
    let is_padded = infer.attrs.bool("pad_to_max_output_size").unwrap_or(false);
    let count = infer.int(2).filter(|_| is_padded).map(usize::try_from).transpose();
    let count = count.map_err(|_| invalid!("max_output_size must not be negative"))?;
    infer.output(PartialShape::new([count]))?;
    if let [_, .., valid_outputs] = &mut infer.outputs[..] {
        valid_outputs.shape = PartialShape::scalar();
    }
    Ok(())
}

#[inline(always)]
fn intersection_over_union(first: [f32; 4], second: [f32; 4]) -> f32 {
    let (low, high) =
        (|a: f32, b: f32| if b < a { b } else { a }, |a: f32, b: f32| if b > a { b } else { a });
    let ordered =
        |[y1, x1, y2, x2]: [f32; 4]| [low(y1, y2), low(x1, x2), high(y1, y2), high(x1, x2)];
    let area = |[y1, x1, y2, x2]: [f32; 4]| high(0.0, y2 - y1) * high(0.0, x2 - x1);
    let (a, b) = (ordered(first), ordered(second));
    if area(a) <= 0.0 || area(b) <= 0.0 {
        return 0.0;
    }
    let shared = area([high(a[0], b[0]), high(a[1], b[1]), low(a[2], b[2]), low(a[3], b[3])]);
    shared / (area(a) + area(b) - shared)
}

/// Ordered by score, which is never NaN, and then by earlier index.
#[derive(PartialEq)]
struct Candidate {
    score: f32,
    index: usize,
    /// How many of the selected boxes have already lowered the score.
    compared: usize,
}

impl Eq for Candidate {}

impl Ord for Candidate {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_score = self.score.partial_cmp(&other.score).unwrap_or(Ordering::Equal);
        by_score.then(other.index.cmp(&self.index))
    }
}

impl PartialOrd for Candidate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

struct Suppression {
    limit: usize,
    max_overlap: f32,
    min_score: f32,
    /// If positive, an overlap lowers a score rather than removing the box.
    sigma: f32,
}

impl Suppression {
    fn select(&self, boxes: &[[f32; 4]], scores: &[f32]) -> Vec<Candidate> {
        let candidates = scores.iter().enumerate().filter(|&(_, &score)| score > self.min_score);
        let mut queue: BinaryHeap<_> =
            candidates.map(|(index, &score)| Candidate { score, index, compared: 0 }).collect();
        let mut selected = Vec::<Candidate>::new();
        while selected.len() < self.limit
            && let Some(next) = queue.pop()
        {
            let overlap =
                |kept: &Candidate| intersection_over_union(boxes[next.index], boxes[kept.index]);
            let mut overlaps = selected[next.compared..].iter().rev().map(overlap);
            if self.sigma > 0.0 {
                let scale = -0.5 / self.sigma;
                let score = overlaps.fold(next.score, |score, x| score * (scale * x * x).exp());
                if score == next.score {
                    selected.push(next);
                } else if score > self.min_score {
                    queue.push(Candidate { score, compared: selected.len(), ..next });
                }
            } else if !overlaps.any(|overlap| overlap > self.max_overlap) {
                selected.push(next);
            }
        }
        selected
    }
}

/// Each version adds inputs and outputs to the one before.
fn suppress(setup: &Setup) -> KernelResult {
    let stated_overlap = setup.attrs.float("iou_threshold").unwrap_or_default();
    let is_padded = setup.attrs.bool("pad_to_max_output_size").unwrap_or(false);
    let (output_count, dtype) = (setup.outputs.len(), setup.input_dtype(1));
    kernel(move |call| {
        let optional = |input: usize, role, default| {
            call.inputs.get(input).map_or(Ok(default), |tensor| scalar_f32(tensor, role))
        };
        call.inputs[2].dims::<0>("max_output_size")?;
        let limit = usize::try_from(call.inputs[2].to_int()?)
            .map_err(|_| invalid!("max_output_size must not be negative"))?;
        let max_overlap = optional(3, "iou_threshold", stated_overlap)?;
        let min_score = optional(4, "score_threshold", f32::MIN)?;
        let sigma = optional(5, "soft_nms_sigma", 0.0)?;
        ensure!((0.0..=1.0).contains(&max_overlap), "iou_threshold {max_overlap} is not in [0, 1]");
        ensure!(sigma >= 0.0, "soft_nms_sigma must be at least 0, not {sigma}");
        let (boxes, scores) = (to_f32(&call.inputs[0])?, to_f32(&call.inputs[1])?);
        let selected = Suppression { limit, max_overlap, min_score, sigma }
            .select(corners(&boxes, &scores, "scores")?, scores.values());

        let shape = [if is_padded { limit } else { selected.len() }];
        let indices = Tensor::from_fn(&shape, |i| selected.get(i).map_or(0, |c| c.index as i32))?;
        let mut outputs = vec![indices];
        if output_count == 3 {
            let scores = Tensor::from_fn(&shape, |i| selected.get(i).map_or(0.0, |c| c.score))?;
            outputs.push(from_f32(scores, dtype)?);
        }
        outputs.extend((output_count > 1).then(|| Tensor::scalar(selected.len() as i32)));
        Ok(outputs)
    })
}

fn positive(tensor: &Tensor, role: &str) -> Result<usize> {
    tensor.dims::<0>(role)?;
    let count = tensor.to_int()?;
    ensure!(count > 0, "{role} must be positive, not {count}");
    Ok(count as usize)
}

fn detections_shape(infer: &mut Infer) -> Result<()> {
    let ([batch, count, _, corners], scores) = (infer.shape(0).with_rank()?, infer.shape(1));
    let [batch, _, classes] =
        scores.merge(&PartialShape::new([batch, count, None]))?.with_rank()?;
    merge_dims(corners, Some(4))?;
    let limit = |input, role| infer.value(input).map(|limit| positive(limit, role)).transpose();
    let mut total = limit(3, "max_total_size")?;
    if infer.attrs.bool("pad_per_class")? {
        let known = total.zip(limit(2, "max_output_size_per_class")?).zip(classes);
        total = known.map(|((total, each), classes)| total.min(each.saturating_mul(classes)));
    }
    let (boxes, matrix) =
        (PartialShape::new([batch, total, Some(4)]), PartialShape::new([batch, total]));
    infer.outputs([boxes, matrix.clone(), matrix, PartialShape::new([batch])])
}

/// Suppresses within each class of each image, and keeps an image's best boxes of any class.
fn suppress_by_class(setup: &Setup) -> KernelResult {
    let (pads_per_class, clips) =
        (setup.attrs.bool("pad_per_class")?, setup.attrs.bool("clip_boxes")?);
    kernel(move |call| {
        let [boxes, scores, each, total, max_overlap, min_score] = &*call.inputs else {
            unreachable!()
        };
        let ([batch, count, classes], [_, _, variants, _]) =
            (scores.dims("scores")?, boxes.dims("boxes")?);
        ensure!(
            boxes.shape() == [batch, count, variants, 4] && (variants == 1 || variants == classes),
            "boxes of shape {:?} do not go with scores of shape {:?}",
            boxes.shape(),
            scores.shape()
        );
        let (limit, total) =
            (positive(each, "max_output_size_per_class")?, positive(total, "max_total_size")?);
        let total = if pads_per_class { total.min(limit.saturating_mul(classes)) } else { total };
        let (max_overlap, min_score) =
            (scalar_f32(max_overlap, "iou_threshold")?, scalar_f32(min_score, "score_threshold")?);
        ensure!((0.0..=1.0).contains(&max_overlap), "iou_threshold {max_overlap} is not in [0, 1]");
        let suppression = Suppression { limit, max_overlap, min_score, sigma: 0.0 };

        let mut best_boxes = Tensor::zeros(DType::F32, &[batch, total, 4])?;
        let mut best_scores = Tensor::zeros(DType::F32, &[batch, total])?;
        let mut best_classes = Tensor::zeros(DType::F32, &[batch, total])?;
        let mut valid = Tensor::zeros(DType::I32, &[batch])?;
        let (boxes, scores) = (boxes.values::<f32>().as_chunks::<4>().0, scores.values::<f32>());
        for image in (0..batch).filter(|_| count > 0) {
            let (rows, mut found) = (image * count..(image + 1) * count, Vec::new());
            for class in 0..classes {
                let boxes: Vec<_> =
                    rows.clone().map(|row| boxes[row * variants + class % variants]).collect();
                let scores: Vec<_> =
                    rows.clone().map(|row| scores[row * classes + class]).collect();
                let selected = suppression.select(&boxes, &scores);
                found.extend(selected.iter().map(|kept| (kept.score, boxes[kept.index], class)));
            }
            found.sort_by(|first, second| second.0.total_cmp(&first.0));
            found.truncate(total);
            valid.values_mut()[image] = found.len() as i32;
            for (at, (score, corners, class)) in (image * total..).zip(found) {
                let corners = if clips { corners.map(|x| x.clamp(0.0, 1.0)) } else { corners };
                best_boxes.values_mut()[4 * at..][..4].copy_from_slice(&corners);
                best_scores.values_mut()[at] = score;
                best_classes.values_mut()[at] = class as f32;
            }
        }
        Ok([best_boxes, best_scores, best_classes, valid])
    })
}
