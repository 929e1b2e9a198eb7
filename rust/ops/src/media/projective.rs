//! Warping images by projective transforms, as augmentation layers do.

use super::convert::scalar_f32;
use super::resize::{size_of_output, static_size};
use crate::math::cast;
use crate::prelude::*;

macro_rules! transform {
    ($name:literal, $inputs:literal, $attrs:literal) => {
        Op::new(
            concat!(
                $name,
                "(images: dtype, transforms: float32",
                $inputs,
                ") -> transformed_images: dtype; dtype: {uint8, int32, int64, floating};
                 interpolation: string",
                $attrs
            ),
            transformed_shape,
            transform,
        )
    };
}

pub(super) const OPS: &[Op] = &[
    transform!("ImageProjectiveTransform", "", ""),
    transform!(
        "ImageProjectiveTransformV2",
        ", output_shape: int32",
        "; fill_mode: string = 'CONSTANT'"
    ),
    transform!(
        "ImageProjectiveTransformV3",
        ", output_shape: int32, fill_value: float32",
        "; fill_mode: string = 'CONSTANT'"
    ),
];

fn transformed_shape(infer: &mut Infer) -> Result<()> {
    let [batch, height, width, channels] = infer.shape(0).with_rank()?;
    let [height, width] =
        if infer.inputs.len() > 2 { static_size(infer, 2)? } else { [height, width] };
    infer.output(PartialShape::new([batch, height, width, channels]))
}

/// Where a position outside an axis of some size is read from.
type Fold = fn(position: f32, size: f32) -> f32;

fn reflect(position: f32, size: f32) -> f32 {
    let within = position % (2.0 * size);
    match within {
        _ if within < -size => within + 2.0 * size,
        ..0.0 => -within - 1.0,
        _ if within >= size => 2.0 * size - within - 1.0,
        _ => within,
    }
}

/// As in TensorFlow, the turns are counted in steps of one pixel less than the size.
fn wrap(position: f32, size: f32) -> f32 {
    let turns = (position / (size - 1.0)).trunc() - f32::from(position < 0.0);
    position - size * turns
}

fn transform(setup: &Setup) -> KernelResult {
    let is_nearest = match setup.attrs.text("interpolation")? {
        "NEAREST" => true,
        "BILINEAR" => false,
        other => return Err(invalid!("interpolation must be NEAREST or BILINEAR, not '{other}'")),
    };
    let fold: Option<Fold> = match setup.attrs.text("fill_mode").unwrap_or("CONSTANT") {
        "CONSTANT" => None,
        "NEAREST" => Some(|position, _| position),
        "REFLECT" => Some(reflect),
        "WRAP" => Some(wrap),
        other => {
            return Err(invalid!("fill_mode '{other}' is not CONSTANT, NEAREST, REFLECT or WRAP"));
        }
    };
    let placed = move |position: f32, size: usize| {
        let last = (size - 1) as f32;
        match fold {
            Some(_) if size == 1 => 0.0,
            Some(fold) if !(0.0..=last).contains(&position) => {
                fold(position, size as f32).clamp(0.0, last)
            }
            _ => position,
        }
    };
    kernel(move |call| {
        let ([batch, height, width, channels], dtype) =
            (call.inputs[0].dims("images")?, call.inputs[0].dtype());
        let [count, 8] = call.inputs[1].dims("transforms")? else {
            return Err(invalid!("each transform must be 8 numbers"));
        };
        ensure!(count == 1 || count == batch, "there are {count} transforms for {batch} images");
        let [rows, columns] = call.inputs.get(2).map_or(Ok([height, width]), size_of_output)?;
        let fill = call.inputs.get(3).map_or(Ok(0.0), |fill| scalar_f32(fill, "fill_value"))?;
        let fill: f64 = cast(cast(Tensor::scalar(fill), dtype)?, DType::F64)?.item()?;
        let mut output = Tensor::scratch(DType::F64, &[batch, rows, columns, channels])?;
        if output.is_empty() {
            return cast(output, dtype);
        }
        ensure!(height > 0 && width > 0, "an image must not be empty");
        let images = cast(call.inputs[0].clone(), DType::F64)?;
        let (images, transforms) = (images.values::<f64>(), call.inputs[1].values::<f32>());
        let pool = call.pool.only_if(output.len() >= 1 << 14);
        pool.for_chunks(output.values_mut::<f64>(), columns * channels, |line, output| {
            let (image, row) = (line / rows, (line % rows) as f32);
            let t = &transforms[image % count * 8..];
            for (column, pixel) in output.chunks_exact_mut(channels).enumerate() {
                let (column, is_inside) =
                    (column as f32, |at: f32, size| (0.0..size as f32).contains(&at));
                let depth = t[6] * column + t[7] * row + 1.0;
                let x = placed((t[0] * column + t[1] * row + t[2]) / depth, width);
                let y = placed((t[3] * column + t[4] * row + t[5]) / depth, height);
                for (channel, out) in pixel.iter_mut().enumerate() {
                    let read = |y: f32, x: f32| {
                        let (line, inside) =
                            (y as usize, is_inside(y, height) && is_inside(x, width));
                        let at =
                            || ((image * height + line) * width + x as usize) * channels + channel;
                        if inside { images.get(at()).copied().unwrap_or(fill) } else { fill }
                    };
                    // Blending in float32 decides which way an integer image is truncated.
                    let blend = |at: f32, value: &dyn Fn(f32) -> f32| {
                        (at.floor() + 1.0 - at) * value(at.floor())
                            + (at - at.floor()) * value(at.floor() + 1.0)
                    };
                    *out = match is_nearest {
                        _ if depth == 0.0 => fill,
                        true => read(y.round(), x.round()),
                        false => blend(y, &|y| blend(x, &|x| read(y, x) as f32)).into(),
                    };
                }
            }
        });
        cast(output, dtype)
    })
}
