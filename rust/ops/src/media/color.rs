//! Colour spaces and adjustments.

use super::convert::{scalar_f32, to_f32};
use crate::math::cast_on;
use crate::prelude::*;

type Pixel = [f64; 3];

pub(super) const OPS: &[Op] = &[
    Op::new("RGBToHSV(images: T) -> output: T; T: floating = float32", color_shape, |_| {
        convert_space(to_hsv)
    }),
    Op::new("HSVToRGB(images: T) -> output: T; T: floating = float32", color_shape, |_| {
        convert_space(to_rgb)
    }),
    Op::new(
        "AdjustHue(images: T, delta: float32) -> output: T; T: {float16, float32} = float32",
        adjusted_shape,
        adjust_hue,
    ),
    Op::new(
        "AdjustSaturation(images: T, scale: float32) -> output: T; T: {float16, float32} = float32",
        adjusted_shape,
        adjust_saturation,
    ),
    Op::new(
        "AdjustContrastv2(images: T, contrast_factor: float32) -> output: T;
         T: {float16, float32} = float32",
        |infer| infer.shape(1).with_rank::<0>().and_then(|[]| adjusted_shape(infer)),
        adjust_contrast,
    ),
];

fn color_shape(infer: &mut Infer) -> Result<()> {
    let Some(dims) = infer.shape(0).dims() else { return Ok(()) };
    let (&channels, outer) =
        dims.split_last().ok_or_else(|| invalid!("images cannot be scalars"))?;
    let channels = merge_dims(channels, Some(3))?;
    infer.output(PartialShape::new(outer.iter().copied().chain([channels])))
}

fn adjusted_shape(infer: &mut Infer) -> Result<()> {
    infer.shape(0).skip(3)?;
    shapes::unchanged(infer)
}

fn map_pixels(
    call: &Call,
    min_rank: usize,
    change: impl Fn(Pixel) -> Pixel + Sync,
) -> Result<Tensor> {
    let (images, shape) = (&call.inputs[0], call.inputs[0].shape());
    ensure!(
        shape.len() >= min_rank && shape.last() == Some(&3),
        "images must have at least rank {min_rank} and 3 channels, not shape {shape:?}"
    );
    let mut values = cast_on(call.pool, images.clone(), DType::F64)?.into_unique()?;
    call.pool.for_chunks(values.values_mut::<f64>().as_chunks_mut().0, 4096, |_, pixels| {
        pixels.iter_mut().for_each(|pixel| *pixel = change(*pixel));
    });
    cast_on(call.pool, values, images.dtype())
}

/// The hue, in turns, and the least and greatest component.
fn hue_and_bounds([r, g, b]: Pixel) -> Pixel {
    let (low, high) = (r.min(g).min(b), r.max(g).max(b));
    let sixths = match high - low {
        0.0 => 0.0,
        range if high == r => (g - b) / range,
        range if high == g => (b - r) / range + 2.0,
        range => (r - g) / range + 4.0,
    };
    [sixths / 6.0 + if sixths < 0.0 { 1.0 } else { 0.0 }, low, high]
}

/// The pixel of this hue whose components span `low` to `high`.
fn from_hue_and_bounds([hue, low, high]: Pixel) -> Pixel {
    let distance = |sixths: f64| (hue * 6.0 - sixths).abs();
    [distance(3.0) - 1.0, 2.0 - distance(2.0), 2.0 - distance(4.0)]
        .map(|share| low + (high - low) * share.clamp(0.0, 1.0))
}

fn to_hsv(pixel: Pixel) -> Pixel {
    let [hue, low, high] = hue_and_bounds(pixel);
    [hue, if high > 0.0 { (high - low) / high } else { 0.0 }, high]
}

fn to_rgb([hue, saturation, value]: Pixel) -> Pixel {
    from_hue_and_bounds([hue, (1.0 - saturation) * value, value])
}

fn convert_space(convert: impl Fn(Pixel) -> Pixel + Send + Sync + 'static) -> KernelResult {
    kernel(move |call| match call.inputs[0].shape().last() {
        None | Some(3) => map_pixels(call, 1, &convert),
        Some(count) => Err(status!(FailedPrecondition, "images must have 3 channels, not {count}")),
    })
}

fn adjust_hue(_: &Setup) -> KernelResult {
    kernel(|call| {
        let delta = f64::from(scalar_f32(&call.inputs[1], "delta")?);
        map_pixels(call, 3, |pixel| {
            let [hue, low, high] = hue_and_bounds(pixel);
            from_hue_and_bounds([(hue + delta).rem_euclid(1.0), low, high])
        })
    })
}

fn adjust_saturation(_: &Setup) -> KernelResult {
    kernel(|call| {
        let scale = f64::from(scalar_f32(&call.inputs[1], "scale")?);
        map_pixels(call, 3, |pixel| {
            let [hue, saturation, value] = to_hsv(pixel);
            to_rgb([hue, (saturation * scale).clamp(0.0, 1.0), value])
        })
    })
}

fn adjust_contrast(_: &Setup) -> KernelResult {
    kernel(|call| {
        let images = &call.inputs[0];
        let factor = scalar_f32(&call.inputs[1], "contrast_factor")?;
        let &[.., height, width, channels] = images.shape() else {
            return Err(invalid!("images must have at least rank 3, not {:?}", images.shape()));
        };
        let mut result = to_f32(images)?.into_unique()?;
        let image_len = (height * width * channels).max(1);
        call.pool.for_chunks(result.values_mut::<f32>(), image_len, |_, image| {
            // Runs of several pixels fill the vectors, however few the channels are.
            let mut totals = vec![0.0; image.len().min(32 * channels)];
            for run in image.chunks(totals.len()) {
                totals.iter_mut().zip(run).for_each(|(total, &value)| *total += f64::from(value));
            }
            let total = |channel: usize| totals[channel..].iter().step_by(channels).sum::<f64>();
            let means =
                (0..channels).map(|channel| (total(channel) / (height * width) as f64) as f32);
            let means = means.collect::<Vec<_>>().repeat(totals.len() / channels);
            for run in image.chunks_mut(means.len()) {
                run.iter_mut().zip(&means).for_each(|(x, mean)| *x = (*x - mean) * factor + mean);
            }
        });
        cast_on(call.pool, result, images.dtype())
    })
}
