//! Greyscale dilation: the largest sum of a value and its weight in each window.

use super::sliding::{Image, Sliding};
use super::widen::{Wide, wide_dtype};
use crate::math::cast;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[Op::new(
    "Dilation2D(input: T, filter: T) -> output: T; T: real; strides: list(int); rates: list(int);
     padding: {'SAME', 'VALID'}",
    shape,
    build,
)];

fn shape(infer: &mut Infer) -> Result<()> {
    let sliding = Sliding::new(infer.attrs, 2)?;
    let (input, [height, width, depth]) =
        (sliding.format.dims(infer.shape(0))?, infer.shape(1).with_rank()?);
    let spatial = sliding.output_dims(input.spatial, [Some(1), height, width])?;
    let channels = merge_dims(input.channels, depth)?;
    if input.spatial.contains(&None) || height.is_none() || width.is_none() {
        return infer.output(PartialShape::unknown());
    }
    infer.output(PartialShape::new(sliding.format.join(Image {
        batch: input.batch,
        spatial,
        channels,
    })))
}

fn build(setup: &Setup) -> KernelResult {
    let (sliding, dtype) = (Sliding::new(setup.attrs, 2)?, setup.input_dtype(0));
    sliding.require_spatial(Code::Unimplemented)?;
    let wide = wide_dtype(dtype);
    kernel(move |call| {
        let sizes = sliding.format.sizes(call.inputs[0].shape(), "the input")?;
        let [height, width, depth] = call.inputs[1].dims("the filter")?;
        ensure!(
            depth == sizes.channels,
            "the input has depth {}, but the filter has {depth}",
            sizes.channels
        );
        let window = sliding.window(&sizes, [1, height, width])?;
        let shape = sliding.format.working_shape(Image::output_of(&window, depth));
        let (input, filter) = (cast(call.take(0), wide)?, cast(call.take(1), wide)?);
        let mut output = Tensor::scratch(wide, &shape)?;
        dispatch!(wide, [f32, f64, i32, i64], T => {
            let (input, filter) = (input.values::<T>(), filter.values::<T>());
            for (pixel, largest) in output.values_mut::<T>().chunks_mut(depth.max(1)).enumerate() {
                largest.fill(T::MIN);
                window.for_each_tap(pixel, |tap, source| {
                    let pairs = input[source * depth..].iter().zip(&filter[tap * depth..]);
                    for (largest, (&value, &weight)) in largest.iter_mut().zip(pairs) {
                        *largest = (*largest).max(value.multiply_add(1 as T, weight));
                    }
                });
            }
            Ok(())
        })?;
        cast(output, dtype)
    })
}
