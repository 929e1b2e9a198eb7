//! Resizing images, and the gradients of that.

use super::convert::{from_f32, from_f64, to_f32, to_f64};
use super::resample::{self, Alignment, Axis, Taps};
use crate::prelude::*;

/// Positions are computed in float32, which is exact only below this.
const MAX_SIDE: usize = 1 << 24;

macro_rules! aligned {
    ($head:literal, $shape:expr, $build:expr) => {
        Op::new(
            concat!($head, "; align_corners: bool = false; half_pixel_centers: bool = false"),
            $shape,
            $build,
        )
    };
}

pub(super) const OPS: &[Op] = &[
    aligned!(
        "ResizeBilinear(images: T, size: int32) -> resized_images: float32;
         T: {int8, uint8, int16, uint16, int32, int64, floating}",
        resized_shape,
        bilinear
    ),
    aligned!(
        "ResizeNearestNeighbor(images: T, size: int32) -> resized_images: T;
         T: {int8, uint8, int16, uint16, int32, int64, floating}",
        resized_shape,
        nearest
    ),
    aligned!(
        "ResizeBicubic(images: T, size: int32) -> resized_images: float32;
         T: {int8, uint8, int16, uint16, int32, int64, floating}",
        resized_shape,
        |setup| filtered(setup, Axis::cubic_taps)
    ),
    Op::new(
        "ResizeArea(images: T, size: int32) -> resized_images: float32;
         T: {int8, uint8, int16, uint16, int32, int64, floating}; align_corners: bool = false",
        resized_shape,
        |setup| filtered(setup, Axis::area_taps),
    ),
    aligned!(
        "ResizeBilinearGrad(grads: float32, original_image: T) -> output: T; T: floating",
        original_shape,
        |setup| filtered_gradient(setup, Axis::linear_taps)
    ),
    aligned!(
        "ResizeBicubicGrad(grads: float32, original_image: T) -> output: T; T: {float32, float64}",
        original_shape,
        |setup| filtered_gradient(setup, Axis::cubic_taps)
    ),
    aligned!(
        "ResizeNearestNeighborGrad(grads: T, size: int32) -> output: T;
         T: {uint8, int8, int32, floating}",
        resized_shape,
        nearest_gradient
    ),
];

/// What is known of the height and width that an input holds.
pub(super) fn static_size(infer: &Infer, input: usize) -> Result<[Dim; 2]> {
    merge_dims(infer.shape(input).with_rank::<1>()?[0], Some(2))?;
    Ok(match infer.ints(input).as_deref() {
        Some(&[height, width]) => [height, width].map(|size| usize::try_from(size).ok()),
        _ => [None; 2],
    })
}

/// The height and width that a tensor holds.
pub(super) fn size_of_output(size: &Tensor) -> Result<[usize; 2]> {
    ensure!(
        size.shape() == [2],
        "the size must be [height, width], not of shape {:?}",
        size.shape()
    );
    let size = size.values::<i32>();
    ensure!(size[0] > 0 && size[1] > 0, "output dimensions must be positive, not {size:?}");
    Ok([size[0] as usize, size[1] as usize])
}

pub(super) fn resized_shape(infer: &mut Infer) -> Result<()> {
    let ([batch, _, _, channels], [height, width]) =
        (infer.shape(0).with_rank()?, static_size(infer, 1)?);
    infer.output(PartialShape::new([batch, height, width, channels]))
}

fn original_shape(infer: &mut Infer) -> Result<()> {
    infer.output(infer.shape(1).clone())
}

fn alignment(setup: &Setup) -> Result<Alignment> {
    let centers = setup.attrs.bool("half_pixel_centers").unwrap_or(false);
    match (setup.attrs.bool("align_corners")?, centers) {
        (true, true) => Err(invalid!("align_corners and half_pixel_centers cannot both be true")),
        (true, false) => Ok(Alignment::Corners),
        (false, true) => Ok(Alignment::Centers),
        (false, false) => Ok(Alignment::Origins),
    }
}

fn axes(from: [usize; 2], to: [usize; 2], alignment: Alignment) -> Result<[Axis; 2]> {
    ensure!(
        from.iter().chain(&to).all(|side| (1..MAX_SIDE).contains(side)),
        "cannot resize {from:?} to {to:?}: each side must be from 1 to {}",
        MAX_SIDE - 1
    );
    Ok([0, 1].map(|axis| Axis { from: from[axis], to: to[axis], alignment }))
}

/// The axes and output shape of a forward op.
fn geometry(call: &Call, alignment: Alignment) -> Result<([Axis; 2], [usize; 4])> {
    let [batch, height, width, channels] = call.inputs[0].dims("images")?;
    let size = size_of_output(&call.inputs[1])?;
    ensure!(channels > 0, "images must have at least one channel");
    Ok((axes([height, width], size, alignment)?, [batch, size[0], size[1], channels]))
}

fn bilinear(setup: &Setup) -> KernelResult {
    let alignment = alignment(setup)?;
    kernel(move |call| {
        let ((axes, shape), images) = (geometry(call, alignment)?, &call.inputs[0]);
        if images.shape() == shape {
            return to_f32(images);
        }
        let mut output = Tensor::scratch(DType::F32, &shape)?;
        match images.dtype() {
            _ if output.is_empty() => {}
            DType::U8 => resample::bilinear::<u8>(call.pool, images, axes, &mut output),
            _ => resample::bilinear::<f32>(call.pool, &to_f32(images)?, axes, &mut output),
        }
        Ok(output)
    })
}

fn nearest(setup: &Setup) -> KernelResult {
    let alignment = alignment(setup)?;
    kernel(move |call| {
        let (axes, shape) = geometry(call, alignment)?;
        let mut output = Tensor::scratch(call.inputs[0].dtype(), &shape)?;
        if !output.is_empty() {
            resample::nearest(call.pool, &call.inputs[0], axes, &mut output);
        }
        Ok(output)
    })
}

fn filtered(setup: &Setup, taps: fn(Axis) -> Taps) -> KernelResult {
    let alignment = alignment(setup)?;
    kernel(move |call| {
        let (axes, shape) = geometry(call, alignment)?;
        let mut output = Tensor::zeros(DType::F32, &shape)?;
        if !output.is_empty() {
            resample::filter(call.pool, &to_f32(&call.inputs[0])?, axes.map(taps), &mut output);
        }
        Ok(output)
    })
}

fn filtered_gradient(setup: &Setup, taps: fn(Axis) -> Taps) -> KernelResult {
    let alignment = alignment(setup)?;
    kernel(move |call| {
        let (grads, original) = (&call.inputs[0], &call.inputs[1]);
        let [batch, height, width, channels] = grads.dims("grads")?;
        let [images, rows, columns, depth] = original.dims("original_image")?;
        ensure!(
            (images, depth) == (batch, channels),
            "grads of shape {:?} do not fit an original_image of shape {:?}",
            grads.shape(),
            original.shape()
        );
        let mut output = Tensor::zeros(DType::F32, &[batch, rows, columns, channels])?;
        if !output.is_empty() {
            let axes = axes([rows, columns], [height, width], alignment)?;
            let taps = axes.map(|axis| resample::transposed(&taps(axis), axis.from));
            resample::filter(call.pool, grads, taps, &mut output);
        }
        from_f32(output, original.dtype())
    })
}

fn nearest_gradient(setup: &Setup) -> KernelResult {
    let alignment = alignment(setup)?;
    kernel(move |call| {
        let (grads, size) = (&call.inputs[0], size_of_output(&call.inputs[1])?);
        let [batch, height, width, channels] = grads.dims("grads")?;
        let shape = [batch, size[0], size[1], channels];
        let mut sums = Tensor::zeros(DType::F64, &shape)?;
        if !grads.is_empty() {
            let [rows, columns] = axes(size, [height, width], alignment)?.map(Axis::nearest);
            let sums = sums.values_mut::<f64>();
            for (index, pixel) in to_f64(grads)?.chunks_exact(channels).enumerate() {
                let row = index / width / height * size[0] + rows[index / width % height];
                let sums = &mut sums[(row * size[1] + columns[index % width]) * channels..];
                sums.iter_mut().zip(pixel).for_each(|(sum, value)| *sum += value);
            }
        }
        from_f64(grads.dtype(), &shape, sums.values())
    })
}
