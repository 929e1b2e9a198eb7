//! Ops that make a tensor from a few scalars.

use num_traits::{AsPrimitive, Float, One};

use super::arguments::*;
use super::runs::filled;
use crate::containers::TensorList;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "Fill(dims: index_type, value: T) -> output: T; index_type: index = int32",
        fill_shape,
        |_| kernel(|call| filled(&sizes(&call.inputs[0], "dims")?, &call.inputs[1])),
    ),
    // Always zeroed, so that it never shows what recycled memory held.
    Op::new(
        "Empty(shape: int32) -> output: dtype; init: bool = false",
        |infer| infer.output(shape_input(infer, 0)?),
        empty,
    ),
    Op::new("ZerosLike(x: T) -> y: T", zeros_like_shape, |_| {
        kernel(|call| zeros_like(&call.inputs[0]))
    }),
    Op::new("OnesLike(x: T) -> y: T; T: {number, bool}", shapes::unchanged, ones_like),
    Op::new(
        "Range(start: Tidx, limit: Tidx, delta: Tidx) -> output: Tidx;
         Tidx: {floating, index, int8, int16, uint16, uint32, uint64} = int32",
        range_shape,
        |_| kernel(|call| range(&call.inputs[0], &call.inputs[1], &call.inputs[2])),
    ),
    Op::new(
        "LinSpace(start: T, stop: T, num: Tidx) -> output: T; T: floating; Tidx: index = int32",
        lin_space_shape,
        |setup| dispatch!(setup.input_dtype(0), float, T => kernel(lin_space::<T>)),
    ),
];

fn fill_shape(infer: &mut Infer) -> Result<()> {
    expect_scalars(infer, &[1])?;
    infer.value(0).map(|dims| sizes(dims, "dims")).transpose()?;
    infer.output(shape_input(infer, 0)?)
}

fn empty(setup: &Setup) -> KernelResult {
    let dtype = setup.output_dtype(0);
    kernel(move |call| Tensor::zeros(dtype, &sizes(&call.inputs[0], "shape")?))
}

fn zeros_like_shape(infer: &mut Infer) -> Result<()> {
    infer.outputs[0] = infer.inputs[0].without_value();
    Ok(())
}

pub(crate) fn zeros_like(input: &Tensor) -> Result<Tensor> {
    match input.dtype() {
        DType::Variant => input.object::<TensorList>()?.zeros_like().map(Tensor::variant),
        dtype => Tensor::zeros(dtype, input.shape()),
    }
}

fn ones_like(setup: &Setup) -> KernelResult {
    let one = match setup.input_dtype(0) {
        DType::Bool => Tensor::scalar(true),
        dtype => dispatch!(dtype, number, T => Ok(Tensor::scalar(T::one())))?,
    };
    kernel(move |call| filled(call.inputs[0].shape(), &one))
}

fn check_direction<T: PartialOrd + Default + std::fmt::Display>(bounds: &[T; 3]) -> Result<()> {
    let ([start, limit, delta], zero) = (bounds, &T::default());
    ensure!(delta != zero, "the delta of a range must not be 0");
    ensure!(
        if delta > zero { start <= limit } else { start >= limit },
        "a delta of {delta} does not lead from {start} to {limit}"
    );
    Ok(())
}

fn integer_bounds(bounds: [&Tensor; 3]) -> Result<[i128; 3]> {
    let read = |bound: &Tensor| match bound.dtype() {
        DType::U64 => bound.item::<u64>().map(i128::from),
        _ => bound.to_int().map(i128::from),
    };
    Ok([read(bounds[0])?, read(bounds[1])?, read(bounds[2])?])
}

fn float_length<T: Scalar + Float + std::fmt::Display>(bounds: [&Tensor; 3]) -> Result<usize> {
    let [start, limit, delta] = [bounds[0].item::<T>()?, bounds[1].item()?, bounds[2].item()?];
    check_direction(&[start, limit, delta])?;
    let length = ((limit - start) / delta).abs().ceil();
    length.to_usize().ok_or_else(|| invalid!("a range of {length} elements is too long"))
}

fn range_length(bounds: [&Tensor; 3]) -> Result<usize> {
    let dtype = bounds[0].dtype();
    if dtype.is_float() {
        return dispatch!(dtype, float, T => float_length::<T>(bounds));
    }
    let bounds @ [start, limit, delta] = integer_bounds(bounds)?;
    check_direction(&bounds)?;
    let distance = u64::try_from(limit.abs_diff(start)).unwrap_or(u64::MAX);
    element_count(&[distance.div_ceil(delta.unsigned_abs() as u64) as usize])
}

fn range_shape(infer: &mut Infer) -> Result<()> {
    expect_scalars(infer, &[0, 1, 2])?;
    let length = match (infer.value(0), infer.value(1), infer.value(2)) {
        (Some(start), Some(limit), Some(delta)) => Some(range_length([start, limit, delta])?),
        _ => None,
    };
    infer.output(PartialShape::new([length]))
}

fn range(start: &Tensor, limit: &Tensor, delta: &Tensor) -> Result<Tensor> {
    let (dtype, shape) = (start.dtype(), [range_length([start, limit, delta])?]);
    if dtype.is_float() {
        return dispatch!(dtype, float, T => {
            let (start, delta) = (start.item::<T>()?, delta.item::<T>()?);
            Tensor::from_fn(&shape, |index| start + AsPrimitive::<T>::as_(index as i64) * delta)
        });
    }
    let (start, delta) = (start.to_int()?, delta.to_int()?);
    let element = |index: usize| start.wrapping_add((index as i64).wrapping_mul(delta));
    dispatch!(dtype, integer, T => Tensor::from_fn::<T>(&shape, |index| element(index).as_()))
}

fn lin_space_shape(infer: &mut Infer) -> Result<()> {
    expect_scalars(infer, &[0, 1])?;
    let count = size_input(infer, 2, "num")?;
    ensure!(count != Some(0), "num must be at least 1");
    infer.output(PartialShape::new([count]))
}

fn lin_space<T: Scalar + Float>(call: &mut Call) -> Result<Tensor>
where
    i64: AsPrimitive<T>,
{
    call.inputs.iter().try_for_each(|input| input.dims::<0>("each input").map(drop))?;
    let (start, stop) = (call.inputs[0].item::<T>()?, call.inputs[1].item::<T>()?);
    let count = call.inputs[2].to_int()?;
    ensure!(count > 0, "num must be at least 1, not {count}");
    let step = (stop - start) / (count - 1).as_();
    Tensor::from_fn(&[count as usize], |index| match index as i64 {
        0 => start,
        index if index == count - 1 => stop,
        index => start + step * index.as_(),
    })
}
