//! Convolution.

use tinytf_compute::conv::{Convolution, Filter, Link, Unknown, convolve_patches, convolve_plain};
use tinytf_compute::{Epilogue, Isa, Pool, Precision};

use super::fusion::Fusion;
use super::sliding::{Image, Sliding};
use super::widen::{Wide, constant_weights, widened};
use super::{exhausted, scaled};
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "Conv2D(input: T, filter: T) -> output: T; T: {floating, int32}; strides: list(int);
         use_cudnn_on_gpu: bool = true; padding: {'SAME', 'VALID', 'EXPLICIT'};
         explicit_paddings: list(int) = []; data_format: {'NHWC', 'NCHW'} = 'NHWC';
         dilations: list(int) = [1, 1, 1, 1]",
        |infer| shape(infer, Kind::Planar),
        |setup| build(setup, Kind::Planar),
    ),
    Op::new(
        "DepthwiseConv2dNative(input: T, filter: T) -> output: T; T: floating; strides: list(int);
         padding: {'SAME', 'VALID', 'EXPLICIT'}; explicit_paddings: list(int) = [];
         data_format: {'NHWC', 'NCHW'} = 'NHWC'; dilations: list(int) = [1, 1, 1, 1]",
        |infer| shape(infer, Kind::Depthwise),
        |setup| build(setup, Kind::Depthwise),
    ),
    Op::new(
        "Conv3D(input: T, filter: T) -> output: T; T: floating; strides: list(int);
         padding: {'SAME', 'VALID'}; data_format: {'NDHWC', 'NCDHW'} = 'NDHWC';
         dilations: list(int) = [1, 1, 1, 1, 1]",
        |infer| shape(infer, Kind::Volumetric),
        |setup| build(setup, Kind::Volumetric),
    ),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Planar,
    /// The filter is `[height, width, channels, multiplier]`.
    Depthwise,
    Volumetric,
}

impl Kind {
    pub fn axes(self) -> usize {
        if self == Self::Volumetric { 3 } else { 2 }
    }
}

fn shape(infer: &mut Infer, kind: Kind) -> Result<()> {
    let geometry = Geometry { kind, sliding: Sliding::new(infer.attrs, kind.axes())? };
    infer.output(geometry.output_shape(infer.shape(0), infer.shape(1))?)
}

fn count_groups(channels: usize, inputs: usize, outputs: usize) -> Result<usize> {
    ensure!(
        inputs > 0 && channels > 0 && channels.is_multiple_of(inputs),
        "the input's depth, {channels}, is not a positive multiple of the filter's, {inputs}"
    );
    let groups = channels / inputs;
    ensure!(
        outputs.is_multiple_of(groups),
        "{outputs} output channels do not make {groups} equal groups"
    );
    Ok(groups)
}

/// What a convolution and its gradients read from their attributes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Geometry {
    pub kind: Kind,
    pub sliding: Sliding,
}

impl Geometry {
    /// `refusal` is the code for strides over the batch or channels.
    pub fn new(attrs: &Attrs, kind: Kind, refusal: Code) -> Result<Self> {
        let sliding = Sliding::new(attrs, kind.axes())?;
        sliding.require_spatial(refusal)?;
        Ok(Self { kind, sliding })
    }

    pub fn output_shape(
        &self,
        input: &PartialShape,
        filter: &PartialShape,
    ) -> Result<PartialShape> {
        let format = self.sliding.format;
        let (input, filter) = (format.dims(input)?, format.all_dims(filter)?);
        let (inputs, mut channels) = (filter[format.axes], filter[format.axes + 1]);
        if self.kind == Kind::Depthwise {
            let inputs = merge_dims(input.channels, inputs)?;
            channels = inputs.zip(channels).and_then(|(inputs, each)| inputs.checked_mul(each));
        } else if let (Some(total), Some(inputs)) = (input.channels, inputs) {
            count_groups(total, inputs, channels.unwrap_or(0))?;
        }
        let spatial = self.sliding.output_dims(input.spatial, format.spatial(&filter, Some(1)))?;
        Ok(PartialShape::new(format.join(Image { batch: input.batch, spatial, channels })))
    }

    #[inline]
    pub fn convolution(&self, input: &Image<usize>, filter: &[usize]) -> Result<Convolution> {
        let (format, channels) = (self.sliding.format, input.channels);
        let rank = format.axes + 2;
        ensure!(filter.len() == rank, "the filter must have rank {rank}, not shape {filter:?}");
        ensure!(!filter.contains(&0), "the filter must not be empty, but has shape {filter:?}");
        let (inputs, outputs) = (filter[rank - 2], filter[rank - 1]);
        let (groups, outputs) = if self.kind == Kind::Depthwise {
            ensure!(
                inputs == channels,
                "the input has depth {channels}, but the filter has {inputs}"
            );
            (channels, channels * outputs)
        } else {
            (count_groups(channels, inputs, outputs)?, outputs)
        };
        let window = self.sliding.window(input, format.spatial(filter, 1))?;
        Ok(Convolution { window, inputs: channels, outputs, groups })
    }

    /// The convolution that a constant filter is prepared for. Unknown channels are taken as one
    /// group, and an unknown image as smaller the more channels it has, as in most networks.
    pub fn typical(&self, input: &PartialShape, filter: &[usize]) -> Option<Convolution> {
        let format = self.sliding.format;
        let Image { batch, spatial, channels } = format.dims(input).ok()?;
        let channels = channels.or(filter.get(format.axes).copied())?;
        let (usual, taps) = ((4096 / channels.max(1)).clamp(8, 256), filter.get(..format.axes)?);
        let (taps, dilations) = (format.spatial(taps, 1), self.sliding.dilations.spatial);
        let least = |axis: usize| taps[axis].saturating_mul(dilations[axis]);
        let spatial = [0, 1, 2].map(|axis| spatial[axis].unwrap_or(usual.max(least(axis))));
        self.convolution(&Image { batch: batch.unwrap_or(1), spatial, channels }, filter).ok()
    }
}

/// Two operations for each weight at each output pixel.
pub(super) fn flops(filter: &[usize], output_len: usize, kind: Kind) -> u64 {
    let per_output = filter.iter().rev().skip(if kind == Kind::Depthwise { 2 } else { 1 });
    per_output.fold(2 * output_len as u64, |flops, &size| flops.saturating_mul(size as u64))
}

/// A constant filter, prepared for some number of groups.
pub(super) struct Prepared<F> {
    pub filter: Shared<F>,
    pub groups: usize,
    pub shape: Shape,
}

impl Fusion {
    fn prepare(
        &self,
        precision: Precision,
        pool: Pool,
        conv: &Convolution,
        filter: &Tensor,
    ) -> Result<Filter> {
        let filter = scaled(filter, self.scale.as_ref())?;
        Filter::new((Isa::current(), precision), pool, conv, filter.values()).map_err(exhausted)
    }
}

pub(super) struct Conv {
    geometry: Geometry,
    fusion: Fusion,
    prepared: Option<Prepared<Filter>>,
    /// Whether the groups are certain, so that the filter's values are not needed again.
    is_settled: bool,
}

fn build(setup: &Setup, kind: Kind) -> KernelResult {
    let refusal = if kind == Kind::Planar { Code::Unimplemented } else { Code::InvalidArgument };
    let geometry = Geometry::new(setup.attrs, kind, refusal)?;
    widened(setup, 0..2, Conv::new(setup, geometry, Fusion::default())?)
}

impl Conv {
    pub fn new(setup: &Setup, geometry: Geometry, fusion: Fusion) -> Result<Self> {
        let (input, mut prepared) = (&setup.inputs[0].shape, None);
        if let Some(weights) = &constant_weights(setup, 1)?
            && let Some(typical) = geometry.typical(input, weights.shape())
        {
            let arithmetic = (Isa::current(), setup.environment.precision);
            let pack = || fusion.prepare(arithmetic.1, setup.pool, &typical, weights);
            let sources = [weights].into_iter().chain(&fusion.scale);
            let (layout, bytes) =
                (Filter::layout(arithmetic, &typical), Filter::bytes_for(arithmetic, &typical));
            let filter = setup.environment.weights.share(sources, layout, bytes, pack)?;
            let shape = Shape::from_slice(weights.shape());
            prepared = Some(Prepared { filter, groups: typical.groups, shape });
        }
        let is_settled = geometry.kind == Kind::Depthwise
            || geometry.sliding.format.dims(input)?.channels.is_some();
        Ok(Self { geometry, fusion, prepared, is_settled })
    }

    pub fn image(&self, input: &[usize]) -> Result<Image<usize>> {
        self.geometry.sliding.format.sizes(input, "the input")
    }

    pub fn convolution(&self, input: &Image<usize>, filter: &[usize]) -> Result<Convolution> {
        self.geometry.convolution(input, self.filter_shape(filter))
    }

    /// This as a link of a chain, if its filter is prepared for the input and the bias fits.
    pub fn as_link<'a>(&'a self, input: &Image<usize>, bias: &'a Tensor) -> Option<Link<'a>> {
        let (Prepared { filter, groups, .. }, format) =
            (self.prepared.as_ref()?, self.geometry.sliding.format);
        let conv = self.convolution(input, &[]).ok()?;
        let fits =
            conv.groups == *groups && bias.shape() == [conv.outputs] && !format.channels_first;
        fits.then(|| Link { filter, conv, epilogue: self.fusion.epilogue(bias.values()) })
    }

    /// A float32 result, whose sums are written by `compute(inputs, epilogue, output)`.
    pub fn finish(
        &self,
        call: &mut Call,
        conv: &Convolution,
        compute: impl FnOnce(&[Tensor], &Epilogue, &mut [f32]) -> Result<()>,
    ) -> Result<Tensor> {
        self.fusion.run(call, &self.working_shape(conv), compute)
    }

    fn working_shape(&self, conv: &Convolution) -> Shape {
        self.geometry.sliding.format.working_shape(Image::output_of(&conv.window, conv.outputs))
    }

    fn filter_shape<'a>(&'a self, given: &'a [usize]) -> &'a [usize] {
        self.prepared.as_ref().map_or(given, |prepared| &prepared.shape)
    }
}

impl Kernel for Conv {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        let (format, pool) = (self.geometry.sliding.format, call.pool);
        let conv =
            self.convolution(&self.image(call.inputs[0].shape())?, call.inputs[1].shape())?;
        call.inputs[0] = format.enter(call.take(0), pool)?;
        if call.inputs[0].dtype() != DType::F32 {
            let known = [&call.inputs[0], &call.inputs[1]];
            let output = plain(pool, &conv, Unknown::Output, known, &self.working_shape(&conv))?;
            outputs.push(format.leave(output, pool)?);
            return Ok(());
        }
        let output = self.finish(call, &conv, |inputs, epilogue, output| {
            let fresh;
            let filter = match &self.prepared {
                Some(prepared) if prepared.groups == conv.groups => &**prepared.filter,
                _ => {
                    ensure!(
                        !self.has_absorbed(1),
                        "the input's depth is not the one it was declared with"
                    );
                    fresh = self.fusion.prepare(Precision::Float32, pool, &conv, &inputs[1])?;
                    &fresh
                }
            };
            filter.convolve(pool, &conv, inputs[0].values(), epilogue, output).map_err(exhausted)
        })?;
        outputs.push(format.leave(output, pool)?);
        Ok(())
    }

    fn has_absorbed(&self, input: usize) -> bool {
        input == 1 && self.is_settled && self.prepared.is_some()
    }

    fn flops(&self, inputs: &[&[usize]], outputs: &[Tensor]) -> u64 {
        flops(self.filter_shape(inputs[1]), outputs[0].len(), self.geometry.kind)
    }
}

/// A convolution or gradient in a wide dtype other than float32.
pub(super) fn plain(
    pool: Pool,
    conv: &Convolution,
    unknown: Unknown,
    known: [&Tensor; 2],
    shape: &[usize],
) -> Result<Tensor> {
    let mut result = Tensor::scratch(known[0].dtype(), shape)?;
    if result.dtype() == DType::F64 && conv.groups == 1 && conv.filter_len() >= 256 {
        convolve_patches(pool, conv, unknown, known.map(Tensor::values), result.values_mut());
        return Ok(result);
    }
    dispatch!(result.dtype(), [f64, i32, i64], T => {
        let known = known.map(Tensor::values);
        convolve_plain(pool, conv, unknown, known, result.values_mut(), T::multiply_add);
        Ok(result)
    })
}
