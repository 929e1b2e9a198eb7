//! Random crops that keep enough of some object, as Inception's training takes them.

use super::distributions::unit_f32;
use super::philox::Words;
use super::source::{Source, expect_seed};
use crate::prelude::*;

macro_rules! crop {
    ($name:literal, $inputs:literal, $attrs:literal, $shape:expr, $build:expr) => {
        Op::new(
            concat!(
                $name,
                "(image_size: T, bounding_boxes: float32",
                $inputs,
                ") -> begin: T, size: T, bboxes: float32; T: {uint8, int8, int16, int32, int64}; ",
                $attrs,
                "; aspect_ratio_range: list(float) = [0.75, 1.33];
                 area_range: list(float) = [0.05, 1]; max_attempts: int = 100;
                 use_image_if_no_bounding_boxes: bool = false"
            ),
            $shape,
            $build,
        )
    };
}

pub(crate) const OPS: &[Op] = &[
    crop!(
        "SampleDistortedBoundingBox",
        "",
        "seed: int = 0; seed2: int = 0; min_object_covered: float = 0.1",
        crop_shape,
        |setup| sample(setup, Source::stream(setup)?)
    )
    .stateful(),
    crop!(
        "SampleDistortedBoundingBoxV2",
        ", min_object_covered: float32",
        "seed: int = 0; seed2: int = 0",
        crop_shape,
        |setup| sample(setup, Source::stream(setup)?)
    )
    .stateful(),
    crop!(
        "StatelessSampleDistortedBoundingBox",
        ", min_object_covered: float32, seed: Tseed",
        "Tseed: index",
        |infer| expect_seed(infer, 3).and_then(|()| crop_shape(infer)),
        |setup| sample(setup, Source::Seed(3))
    ),
];

const MAX_ATTEMPTS: usize = 1 << 20;

/// Top, left, bottom and right, in pixels.
type Rectangle = [i64; 4];

fn area([top, left, bottom, right]: Rectangle) -> f32 {
    (bottom - top).max(0) as f32 * (right - left).max(0) as f32
}

fn crop_shape(infer: &mut Infer) -> Result<()> {
    infer.shape(0).merge(&PartialShape::known(&[3]))?;
    merge_dims(infer.shape(1).with_rank::<3>()?[2], Some(4))?;
    infer.outputs([&[3][..], &[3], &[1, 1, 4]].map(PartialShape::known))
}

/// A number below `limit`, or 0, with words rejected so that each is as likely.
fn below(limit: i64, words: &mut Words) -> i64 {
    let Ok(limit @ 1..) = u32::try_from(limit) else { return 0 };
    let rejected = if limit.is_power_of_two() { 0 } else { u32::MAX % limit + 1 };
    let word = std::iter::repeat_with(|| words.draw()).find(|&word| word >= rejected);
    (word.unwrap_or_default() % limit).into()
}

/// One try at a crop whose width is `ratio` times its height, and whose share of the area is given.
fn attempt(
    [height, width]: [i64; 2],
    ratio: f32,
    shares: [f32; 2],
    words: &mut Words,
) -> Option<Rectangle> {
    let nearest = |value: f32| i64::from(value.round_ties_even() as i32);
    let width_for = |rows: i64| nearest(rows as f32 * ratio);
    let [least, most] = shares.map(|share| share * width as f32 * height as f32);
    let [shortest, mut tallest] = [least, most].map(|area| nearest((area / ratio).sqrt()));
    if width_for(tallest) > width {
        tallest = ((width as f64 + 0.5 - 1e-7) / f64::from(ratio)) as i64;
        tallest -= i64::from(width_for(tallest) > width);
    }
    let tallest = tallest.min(height);
    let mut rows =
        if shortest < tallest { shortest + below(tallest - shortest + 1, words) } else { tallest };
    let covered = |rows| (rows * width_for(rows)) as f32;
    rows += i64::from(covered(rows) < least);
    rows -= i64::from(covered(rows) > most);
    let columns = width_for(rows);
    let fits = (1..=height).contains(&rows) && (1..=width).contains(&columns);
    (fits && (least..=most).contains(&covered(rows))).then(|| {
        let (top, left) = (below(height - rows, words), below(width - columns, words));
        [top, left, top + rows, left + columns]
    })
}

fn bounds(attrs: &Attrs, name: &str, limit: f32) -> Result<[f32; 2]> {
    let values = attrs.floats(name)?;
    match values[..] {
        [low, high] if [low, high].iter().all(|&end| end > 0.0 && end <= limit) => Ok([low, high]),
        _ => Err(invalid!("{name} must be two numbers over 0 and at most {limit}, not {values:?}")),
    }
}

fn sample(setup: &Setup, source: Source) -> KernelResult {
    let (attrs, dtype) = (setup.attrs, setup.output_dtype(0));
    let (ratios, shares) =
        (bounds(attrs, "aspect_ratio_range", f32::INFINITY)?, bounds(attrs, "area_range", 1.0)?);
    let (attempts, takes_image) =
        (attrs.size("max_attempts")?, attrs.bool("use_image_if_no_bounding_boxes")?);
    ensure!(
        (1..=MAX_ATTEMPTS).contains(&attempts),
        "max_attempts must be from 1 to {MAX_ATTEMPTS}"
    );
    let stated = attrs.float("min_object_covered").unwrap_or_default();
    kernel(move |call| {
        let size = call.inputs[0].to_ints()?;
        let &[height @ 1..=0x7fff_ffff, width @ 1..=0x7fff_ffff, _] = &size[..] else {
            return Err(invalid!(
                "image_size must be a positive height and width and a depth, not {size:?}"
            ));
        };
        let needed = call.inputs.get(2).map_or(Ok(stated), Tensor::item)?;
        ensure!(needed >= 0.0, "min_object_covered must be at least 0, not {needed}");
        let (boxes, shape) = (call.inputs[1].values::<f32>(), call.inputs[1].shape());
        ensure!(boxes.is_empty() || shape.last() == Some(&4), "boxes cannot have shape {shape:?}");
        ensure!(boxes.iter().all(|x| (0.0..=1.0).contains(x)), "the boxes must lie in [0, 1]");
        ensure!(
            takes_image || !boxes.is_empty(),
            "give a box, or set use_image_if_no_bounding_boxes"
        );
        let sides = [height, width, height, width].map(|side| side as f32);
        let boxes =
            if boxes.is_empty() { &[[0.0, 0.0, 1.0, 1.0]] } else { boxes.as_chunks::<4>().0 };
        let shows = |crop: &Rectangle, corners: &[f32; 4]| {
            let object: Rectangle = std::array::from_fn(|at| (corners[at] * sides[at]) as i64);
            let shared = std::array::from_fn(|at| {
                if at < 2 { crop[at].max(object[at]) } else { crop[at].min(object[at]) }
            });
            area(object) >= 1.0 && area(shared) / area(object) >= needed
        };
        let words = &mut source.reserve(call.inputs, attempts as u64)?.words();
        let found = (0..attempts).find_map(|_| {
            let ratio = unit_f32(words.draw()) * (ratios[1] - ratios[0]) + ratios[0];
            let crop = attempt([height, width], ratio, shares, words);
            crop.filter(|crop| boxes.iter().any(|corners| shows(crop, corners)))
        });
        let crop @ [top, left, bottom, right] = found.unwrap_or([0, 0, height, width]);
        let vector = |values: [i64; 3]| crate::math::cast(Tensor::vector(&values)?, dtype);
        let fractions = Tensor::from_fn(&[1, 1, 4], |at| crop[at] as f32 / sides[at])?;
        Ok([vector([top, left, 0])?, vector([bottom - top, right - left, -1])?, fractions])
    })
}
