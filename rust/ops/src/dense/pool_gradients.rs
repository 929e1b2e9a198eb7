//! The gradients of pooling.

use tinytf_compute::Pooling;

use super::conv_gradients::given_shape;
use super::pooling::{Pooled, Pooler, add_shares, fed_window_shape, pick, shape};
use super::widen::{Wide, wide_dtype};
use crate::math::cast;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "MaxPoolGrad(orig_input: T, orig_output: T, grad: T) -> output: T; ksize: list(int);
         strides: list(int); padding: {'SAME', 'VALID', 'EXPLICIT'};
         explicit_paddings: list(int) = []; data_format: {'NHWC', 'NCHW'} = 'NHWC';
         T: real = float32",
        like_input::<4>,
        |setup| with_attrs(setup, 2, max_gradient),
    ),
    Op::new(
        "MaxPoolGradV2(orig_input: T, orig_output: T, grad: T, ksize: int32, strides: int32)
         -> output: T; padding: {'SAME', 'VALID'}; data_format: {'NHWC', 'NCHW'} = 'NHWC';
         T: real = float32",
        like_input::<4>,
        |setup| with_inputs(setup, max_gradient),
    ),
    Op::new(
        "MaxPool3DGrad(orig_input: TInput, orig_output: TInput, grad: T) -> output: T;
         ksize: list(int); strides: list(int); padding: {'SAME', 'VALID'};
         data_format: {'NDHWC', 'NCDHW'} = 'NDHWC'; T: {float16, bfloat16, float32} = float32;
         TInput: {float16, bfloat16, float32} = float32",
        like_input::<5>,
        |setup| with_attrs(setup, 3, max_gradient),
    ),
    Op::new(
        "MaxPoolGradGrad(orig_input: T, orig_output: T, grad: T) -> output: T; ksize: list(int);
         strides: list(int); padding: {'SAME', 'VALID'}; data_format: {'NHWC', 'NCHW'} = 'NHWC';
         T: real",
        shape::<2>,
        |setup| with_attrs(setup, 2, max_second_gradient),
    ),
    Op::new(
        "MaxPoolGradGradV2(orig_input: T, orig_output: T, grad: T, ksize: int32, strides: int32)
         -> output: T; padding: {'SAME', 'VALID'}; data_format: {'NHWC', 'NCHW'} = 'NHWC'; T: real",
        fed_window_shape,
        |setup| with_inputs(setup, max_second_gradient),
    ),
    Op::new(
        "MaxPool3DGradGrad(orig_input: T, orig_output: T, grad: T) -> output: T; ksize: list(int);
         strides: list(int); padding: {'SAME', 'VALID'}; data_format: {'NDHWC', 'NCDHW'} = 'NDHWC';
         T: real",
        shape::<3>,
        |setup| with_attrs(setup, 3, max_second_gradient),
    ),
    Op::new(
        "MaxPoolGradWithArgmax(input: T, grad: T, argmax: Targmax) -> output: T; ksize: list(int);
         strides: list(int); padding: {'SAME', 'VALID'}; include_batch_in_index: bool = false;
         Targmax: index; T: real",
        like_input::<4>,
        argmax_gradient,
    ),
    Op::new(
        "AvgPoolGrad(orig_input_shape: int32, grad: T) -> output: T; ksize: list(int);
         strides: list(int); padding: {'SAME', 'VALID'}; data_format: {'NHWC', 'NCHW'} = 'NHWC';
         T: floating",
        given_shape::<0, 4>,
        |setup| with_attrs(setup, 2, average_gradient),
    ),
    Op::new(
        "AvgPool3DGrad(orig_input_shape: int32, grad: T) -> output: T; ksize: list(int);
         strides: list(int); padding: {'SAME', 'VALID'}; data_format: {'NDHWC', 'NCDHW'} = 'NDHWC';
         T: floating",
        given_shape::<0, 5>,
        |setup| with_attrs(setup, 3, average_gradient),
    ),
];

type Gradient = fn(&Pooler, &mut Call) -> Result<Tensor>;

fn like_input<const RANK: usize>(infer: &mut Infer) -> Result<()> {
    infer.output(PartialShape::new(infer.shape(0).with_rank::<RANK>()?))
}

fn with_attrs(setup: &Setup, axes: usize, gradient: Gradient) -> KernelResult {
    let pooler = Pooler::from_attrs(setup.attrs, axes)?;
    kernel(move |call| gradient(&pooler, call))
}

fn with_inputs(setup: &Setup, gradient: Gradient) -> KernelResult {
    let attrs = setup.attrs.clone();
    kernel(move |call| gradient(&Pooler::from_inputs(&attrs, &call.inputs[3..])?, call))
}

fn expect_shape(tensor: &Tensor, expected: &[usize], role: &str) -> Result<()> {
    ensure!(
        tensor.shape() == expected,
        "{role} must have shape {expected:?}, not {:?}",
        tensor.shape()
    );
    Ok(())
}

fn output_shape(pooler: &Pooler, pooled: &Pooled) -> Shape {
    pooler.format().join(pooled.output).collect()
}

/// Where the original input has its maxima, and its shape, both with the channels last.
fn original_winners(pooler: &Pooler, call: &mut Call) -> Result<(Tensor, Shape)> {
    let (format, pooled) =
        (pooler.format(), pooler.apply_to(call.inputs[0].shape(), Pooling::Max)?);
    expect_shape(&call.inputs[1], &output_shape(pooler, &pooled), "orig_output")?;
    let input = format.enter(call.take(0), call.pool)?;
    let winners = pooled.winners(&input, &format.working_shape(pooled.output), call.pool)?;
    Ok((winners, Shape::from_slice(input.shape())))
}

/// A tensor of `shape` in which each value of `gradient` is added at its flat position.
fn scatter(gradient: Tensor, positions: &[i64], shape: &[usize]) -> Result<Tensor> {
    let (dtype, wide) = (gradient.dtype(), wide_dtype(gradient.dtype()));
    let (gradient, mut result) = (cast(gradient, wide)?, Tensor::zeros(wide, shape)?);
    dispatch!(wide, [f32, f64, i32, i64], T => {
        let sums = result.values_mut::<T>();
        for (&value, &position) in gradient.values::<T>().iter().zip(positions) {
            let sum = &mut sums[position as usize];
            *sum = value.multiply_add(1 as T, *sum);
        }
        Ok(())
    })?;
    cast(result, dtype)
}

fn max_gradient(pooler: &Pooler, call: &mut Call) -> Result<Tensor> {
    expect_shape(&call.inputs[2], call.inputs[1].shape(), "grad")?;
    let (winners, shape) = original_winners(pooler, call)?;
    let gradient = pooler.format().enter(call.take(2), call.pool)?;
    pooler.format().leave(scatter(gradient, winners.values(), &shape)?, call.pool)
}

fn max_second_gradient(pooler: &Pooler, call: &mut Call) -> Result<Tensor> {
    expect_shape(&call.inputs[2], call.inputs[0].shape(), "grad")?;
    let (winners, _) = original_winners(pooler, call)?;
    let gradient = pooler.format().enter(call.take(2), call.pool)?;
    pooler.format().leave(pick(&gradient, &winners)?, call.pool)
}

fn argmax_gradient(setup: &Setup) -> KernelResult {
    let pooler = Pooler::from_attrs(setup.attrs, 2)?;
    let includes_batch = setup.attrs.bool("include_batch_in_index")?;
    kernel(move |call| {
        let shape = call.inputs[0].dims::<4>("the input")?;
        let output = output_shape(&pooler, &pooler.apply_to(&shape, Pooling::Max)?);
        expect_shape(&call.inputs[1], &output, "grad")?;
        expect_shape(&call.inputs[2], &output, "argmax")?;
        let span = shape[usize::from(!includes_batch)..].iter().product::<usize>() as i64;
        let (mut positions, per_image) =
            (call.inputs[2].to_ints()?, output[1..].iter().product::<usize>());
        for (index, position) in positions.iter_mut().enumerate() {
            ensure!((0..span).contains(position), "argmax {position} is not in [0, {span})");
            *position += if includes_batch { 0 } else { (index / per_image) as i64 * span };
        }
        scatter(call.take(1), &positions, &shape)
    })
}

fn average_gradient(pooler: &Pooler, call: &mut Call) -> Result<Tensor> {
    let (format, shape) = (pooler.format(), call.inputs[0].to_shape()?);
    let pooled = pooler.apply_to(&shape, Pooling::Average)?;
    expect_shape(&call.inputs[1], &output_shape(pooler, &pooled), "grad")?;
    let (dtype, wide) = (call.inputs[1].dtype(), wide_dtype(call.inputs[1].dtype()));
    let gradient = cast(format.enter(call.take(1), call.pool)?, wide)?;
    let mut result =
        Tensor::zeros(wide, &format.working_shape(format.sizes(&shape, "the input")?))?;
    dispatch!(wide, [f32, f64], T => {
        let (sums, gradient) = (result.values_mut::<T>(), gradient.values::<T>());
        pooled.for_each_share(|input, output, count| {
            add_shares(&mut sums[input..], &gradient[output..][..pooled.channels], count as T)
        });
        Ok(())
    })?;
    format.leave(cast(result, dtype)?, call.pool)
}
