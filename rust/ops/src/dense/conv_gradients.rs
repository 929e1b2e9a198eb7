//! The gradients of convolution. That of the input is also the transposed convolution.

use tinytf_compute::Isa;
use tinytf_compute::conv::{Convolution, TransposedFilter, Unknown, filter_gradient};

use super::conv::{Geometry, Kind, Prepared, flops, plain};
use super::exhausted;
use super::sliding::{Format, Image};
use super::widen::{constant_weights, widened};
use crate::array::arguments::shape_input;
use crate::math::cast;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "Conv2DBackpropInput(input_sizes: int32, filter: T, out_backprop: T) -> output: T;
         T: {floating, int32}; strides: list(int); use_cudnn_on_gpu: bool = true;
         padding: {'SAME', 'VALID', 'EXPLICIT'}; explicit_paddings: list(int) = [];
         data_format: {'NHWC', 'NCHW'} = 'NHWC'; dilations: list(int) = [1, 1, 1, 1]",
        transposed_shape,
        |setup| input_gradient(setup, Kind::Planar),
    ),
    Op::new(
        "DepthwiseConv2dNativeBackpropInput(input_sizes: int32, filter: T, out_backprop: T)
         -> output: T; T: floating; strides: list(int); padding: {'SAME', 'VALID', 'EXPLICIT'};
         explicit_paddings: list(int) = []; data_format: {'NHWC', 'NCHW'} = 'NHWC';
         dilations: list(int) = [1, 1, 1, 1]",
        given_shape::<0, 4>,
        |setup| input_gradient(setup, Kind::Depthwise),
    ),
    Op::new(
        "Conv3DBackpropInputV2(input_sizes: Tshape, filter: T, out_backprop: T) -> output: T;
         T: floating; strides: list(int); padding: {'SAME', 'VALID'};
         data_format: {'NDHWC', 'NCDHW'} = 'NDHWC'; dilations: list(int) = [1, 1, 1, 1, 1];
         Tshape: index = int32",
        given_shape::<0, 5>,
        |setup| input_gradient(setup, Kind::Volumetric),
    ),
    Op::new(
        "Conv2DBackpropFilter(input: T, filter_sizes: int32, out_backprop: T) -> output: T;
         T: floating; strides: list(int); use_cudnn_on_gpu: bool = true;
         padding: {'SAME', 'VALID', 'EXPLICIT'}; explicit_paddings: list(int) = [];
         data_format: {'NHWC', 'NCHW'} = 'NHWC'; dilations: list(int) = [1, 1, 1, 1]",
        given_shape::<1, 4>,
        |setup| FilterGradient::build(setup, Kind::Planar),
    ),
    Op::new(
        "DepthwiseConv2dNativeBackpropFilter(input: T, filter_sizes: int32, out_backprop: T)
         -> output: T; T: floating; strides: list(int); padding: {'SAME', 'VALID', 'EXPLICIT'};
         explicit_paddings: list(int) = []; data_format: {'NHWC', 'NCHW'} = 'NHWC';
         dilations: list(int) = [1, 1, 1, 1]",
        given_shape::<1, 4>,
        |setup| FilterGradient::build(setup, Kind::Depthwise),
    ),
    Op::new(
        "Conv3DBackpropFilterV2(input: T, filter_sizes: int32, out_backprop: T) -> output: T;
         T: floating; strides: list(int); padding: {'SAME', 'VALID'};
         data_format: {'NDHWC', 'NCDHW'} = 'NDHWC'; dilations: list(int) = [1, 1, 1, 1, 1]",
        given_shape::<1, 5>,
        |setup| FilterGradient::build(setup, Kind::Volumetric),
    ),
];

/// The output's shape is the value of an input.
pub(super) fn given_shape<const INPUT: usize, const RANK: usize>(infer: &mut Infer) -> Result<()> {
    infer.output(PartialShape::new(shape_input(infer, INPUT)?.with_rank::<RANK>()?))
}

/// The sizes may be just the height and the width.
fn transposed_shape(infer: &mut Infer) -> Result<()> {
    let (format, sizes) = (Format::new(infer.attrs, 2)?, shape_input(infer, 0)?);
    let [_, _, inputs, outputs] = infer.shape(1).with_rank()?;
    let Image { batch, channels, .. } = format.dims(infer.shape(2))?;
    let hint = "the filter is [height, width, channels of the result, channels of out_backprop]";
    merge_dims(channels, outputs).map_err(|error| error.note(hint))?;
    let image = match sizes.dims() {
        Some(&[height, width]) => {
            Image { batch, spatial: [Some(1), height, width], channels: inputs }
        }
        _ => {
            let stated = format.dims(&sizes)?;
            Image { batch: batch.or(stated.batch), ..stated }
        }
    };
    infer.output(PartialShape::new(format.join(image)))
}

/// The gradient of the output, checked and with its channels last.
fn output_gradient(call: &mut Call, format: Format, conv: &Convolution) -> Result<Tensor> {
    let expected: Shape = format.join(Image::output_of(&conv.window, conv.outputs)).collect();
    let given = call.inputs[2].shape();
    ensure!(
        *given == *expected,
        "out_backprop has shape {given:?}, but the convolution gives {expected:?}"
    );
    format.enter(call.take(2), call.pool)
}

struct InputGradient {
    geometry: Geometry,
    prepared: Option<Prepared<TransposedFilter>>,
}

fn input_gradient(setup: &Setup, kind: Kind) -> KernelResult {
    let (geometry, mut prepared) = (Geometry::new(setup.attrs, kind, Code::InvalidArgument)?, None);
    if let Some(weights) = &constant_weights(setup, 1)?
        && let Some(typical) = geometry.typical(&setup.outputs[0].shape, weights.shape())
    {
        let pack = || {
            TransposedFilter::new(Isa::current(), setup.pool, &typical, weights.values())
                .map_err(exhausted)
        };
        let bytes = TransposedFilter::bytes_for(Isa::current(), &typical);
        let filter = setup.environment.weights.share([weights], typical, bytes, pack)?;
        prepared = Some(Prepared { filter, groups: typical.groups, shape: weights.shape().into() });
    }
    widened(setup, 1..3, InputGradient { geometry, prepared })
}

impl InputGradient {
    fn compute(&self, call: &mut Call) -> Result<Tensor> {
        let (format, pool) = (self.geometry.sliding.format, call.pool);
        let (sizes, filter) = (call.inputs[0].to_shape()?, call.take(1));
        let input = match (&sizes[..], filter.shape()) {
            (&[height, width], &[_, _, channels, _]) if self.geometry.kind == Kind::Planar => {
                let batch = format.sizes(call.inputs[2].shape(), "out_backprop")?.batch;
                Image { batch, spatial: [1, height, width], channels }
            }
            _ => format.sizes(&sizes, "input_sizes")?,
        };
        let shape = format.working_shape(input);
        let has_batch = call.inputs[2].shape().first() == Some(&input.batch);
        if filter.is_empty() && call.inputs[2].is_empty() && has_batch {
            return format.leave(Tensor::zeros(filter.dtype(), &shape)?, pool);
        }
        let conv = self.geometry.convolution(&input, filter.shape())?;
        let gradient = output_gradient(call, format, &conv)?;
        if filter.dtype() != DType::F32 {
            return format
                .leave(plain(pool, &conv, Unknown::Input, [&filter, &gradient], &shape)?, pool);
        }
        let (mut result, fresh);
        let transposed = match &self.prepared {
            Some(prepared) if prepared.groups == conv.groups => &**prepared.filter,
            _ => {
                fresh = TransposedFilter::new(Isa::current(), pool, &conv, filter.values())
                    .map_err(exhausted)?;
                &fresh
            }
        };
        result = Tensor::scratch(DType::F32, &shape)?;
        transposed
            .input_gradient(pool, &conv, gradient.values(), result.values_mut())
            .map_err(exhausted)?;
        format.leave(result, pool)
    }
}

impl Kernel for InputGradient {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        outputs.push(self.compute(call)?);
        Ok(())
    }

    fn flops(&self, inputs: &[&[usize]], _: &[Tensor]) -> u64 {
        flops(inputs[1], inputs[2].iter().product(), self.geometry.kind)
    }
}

struct FilterGradient(Geometry);

impl FilterGradient {
    fn build(setup: &Setup, kind: Kind) -> KernelResult {
        widened(setup, 2..3, Self(Geometry::new(setup.attrs, kind, Code::InvalidArgument)?))
    }

    fn compute(&self, call: &mut Call) -> Result<Tensor> {
        let (format, pool, dtype) = (self.0.sliding.format, call.pool, call.inputs[2].dtype());
        let (sizes, shape) =
            (format.sizes(call.inputs[0].shape(), "the input")?, call.inputs[1].to_shape()?);
        if shape.contains(&0) && shape.len() == format.axes + 2 {
            return Tensor::zeros(dtype, &shape);
        }
        let conv = self.0.convolution(&sizes, &shape)?;
        let gradient = output_gradient(call, format, &conv)?;
        let input = format.enter(cast(call.take(0), dtype)?, pool)?;
        if dtype != DType::F32 {
            return plain(pool, &conv, Unknown::Filter, [&input, &gradient], &shape);
        }
        let mut result = Tensor::scratch(dtype, &shape)?;
        filter_gradient(
            Isa::current(),
            pool,
            &conv,
            input.values(),
            gradient.values(),
            result.values_mut(),
        )
        .map_err(exhausted)?;
        Ok(result)
    }
}

impl Kernel for FilterGradient {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        outputs.push(self.compute(call)?);
        Ok(())
    }

    fn flops(&self, inputs: &[&[usize]], outputs: &[Tensor]) -> u64 {
        flops(outputs[0].shape(), inputs[2].iter().product(), self.0.kind)
    }
}
