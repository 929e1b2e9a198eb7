//! Maximum and average pooling.

use tinytf_compute::{Isa, Pool, Pooling, Slide, Window};

use super::sliding::{Format, Image, Padding, Sliding};
use crate::math::cast;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "MaxPool(input: T) -> output: T;
         T: {floating, int32, int64, uint8, int16, int8, uint16, qint8} = float32;
         ksize: list(int); strides: list(int); padding: {'SAME', 'VALID', 'EXPLICIT'};
         explicit_paddings: list(int) = []; data_format: {'NHWC', 'NCHW', 'NCHW_VECT_C'} = 'NHWC'",
        shape::<2>,
        |setup| build(setup, 2, Pooling::Max),
    ),
    Op::new(
        "MaxPoolV2(input: T, ksize: int32, strides: int32) -> output: T;
         T: {floating, int32, int64, uint8, int16, int8, uint16, qint8} = float32;
         padding: {'SAME', 'VALID'}; data_format: {'NHWC', 'NCHW', 'NCHW_VECT_C'} = 'NHWC'",
        fed_window_shape,
        |setup| {
            let attrs = setup.attrs.clone();
            kernel(move |call| {
                Pooler::from_inputs(&attrs, &call.inputs[1..])?.pool(Pooling::Max, call)
            })
        },
    ),
    Op::new(
        "AvgPool(value: T) -> output: T; ksize: list(int); strides: list(int);
         padding: {'SAME', 'VALID'}; data_format: {'NHWC', 'NCHW'} = 'NHWC'; T: floating",
        shape::<2>,
        |setup| build(setup, 2, Pooling::Average),
    ),
    Op::new(
        "MaxPool3D(input: T) -> output: T; ksize: list(int); strides: list(int);
         padding: {'SAME', 'VALID'}; data_format: {'NDHWC', 'NCDHW'} = 'NDHWC';
         T: {float16, bfloat16, float32}",
        shape::<3>,
        |setup| build(setup, 3, Pooling::Max),
    ),
    Op::new(
        "AvgPool3D(input: T) -> output: T; ksize: list(int); strides: list(int);
         padding: {'SAME', 'VALID'}; data_format: {'NDHWC', 'NCDHW'} = 'NDHWC'; T: floating",
        shape::<3>,
        |setup| build(setup, 3, Pooling::Average),
    ),
    Op::new(
        "MaxPoolWithArgmax(input: T) -> output: T, argmax: Targmax; ksize: list(int);
         strides: list(int); Targmax: index = int64; padding: {'SAME', 'VALID'};
         include_batch_in_index: bool = false; T: real",
        shape::<2>,
        with_argmax,
    ),
];

/// A pooling window and how it moves.
#[derive(Clone, Copy)]
pub(super) struct Pooler {
    sliding: Sliding,
    size: Image<usize>,
}

/// A pooler applied to an image.
pub(super) struct Pooled {
    pub window: Window,
    pub channels: usize,
    pub output: Image<usize>,
}

impl Pooler {
    fn new(attrs: &Attrs, axes: usize, size: &[i64], strides: &[i64]) -> Result<Self> {
        let sliding = Sliding::with_strides(attrs, axes, strides)?;
        Ok(Self { sliding, size: sliding.format.factors(size, "ksize")? })
    }

    pub fn from_attrs(attrs: &Attrs, axes: usize) -> Result<Self> {
        Self::new(attrs, axes, &attrs.ints("ksize")?, &attrs.ints("strides")?)
    }

    /// From the tensors of the size and the strides.
    pub fn from_inputs(attrs: &Attrs, inputs: &[Tensor]) -> Result<Self> {
        Self::new(attrs, 2, &inputs[0].to_ints()?, &inputs[1].to_ints()?)
    }

    pub fn format(&self) -> Format {
        self.sliding.format
    }

    pub fn apply_to(&self, shape: &[usize], pooling: Pooling) -> Result<Pooled> {
        let (input, size, strides) =
            (self.format().sizes(shape, "the input")?, self.size, self.sliding.strides);
        if size.batch != 1 || strides.batch != 1 {
            return Err(status!(Unimplemented, "pooling over the batch is not supported"));
        }
        if size.channels != 1 || strides.channels != 1 {
            return self.across_channels(input, pooling);
        }
        if let Padding::Explicit(sizes) = self.sliding.padding {
            let fits =
                sizes.iter().zip(size.spatial).all(|(pair, taps)| pair[0].max(pair[1]) < taps);
            ensure!(fits, "the padding must be smaller than the window");
        }
        let window = self.sliding.window(&input, size.spatial)?;
        let has_values = window.slides.iter().all(|slide| slide.input > 0 || slide.output == 0);
        ensure!(has_values, "a window over an input of shape {shape:?} would hold only padding");
        Ok(Pooled {
            window,
            channels: input.channels,
            output: Image::output_of(&window, input.channels),
        })
    }

    /// Pools groups of channels, as the pixels of one line.
    fn across_channels(&self, input: Image<usize>, pooling: Pooling) -> Result<Pooled> {
        let (taps, size) = (self.size.channels, self.size);
        let is_alone = size.spatial == [1; 3] && self.sliding.strides == size;
        if pooling != Pooling::Max || !is_alone || !input.channels.is_multiple_of(taps) {
            return Err(status!(
                Unimplemented,
                "only max pooling spans channels, in whole, adjacent groups of one pixel"
            ));
        }
        let output = Image { channels: input.channels / taps, ..input };
        let slide = Slide {
            input: input.channels,
            output: output.channels,
            taps,
            stride: taps,
            ..Slide::UNIT
        };
        let batch = input.batch * input.spatial.iter().product::<usize>();
        Ok(Pooled {
            window: Window { batch, slides: [Slide::UNIT, Slide::UNIT, slide] },
            channels: 1,
            output,
        })
    }

    fn pool(&self, pooling: Pooling, call: &mut Call) -> Result<Tensor> {
        let (format, pool, dtype) = (self.format(), call.pool, call.inputs[0].dtype());
        let pooled = self.apply_to(call.inputs[0].shape(), pooling)?;
        let (input, shape) =
            (format.enter(call.take(0), pool)?, format.working_shape(pooled.output));
        let output = if matches!(dtype, DType::F32 | DType::F16 | DType::BF16) {
            let (input, mut output) =
                (cast(input, DType::F32)?, Tensor::scratch(DType::F32, &shape)?);
            let Pooled { window, channels, .. } = &pooled;
            pooling.apply(
                Isa::current(),
                pool,
                window,
                *channels,
                input.values(),
                output.values_mut(),
            );
            cast(output, dtype)?
        } else if pooling == Pooling::Max {
            pick(&input, &pooled.winners(&input, &shape, pool)?)?
        } else {
            let (values, mut output) = (input.values::<f64>(), Tensor::zeros(dtype, &shape)?);
            let means = output.values_mut::<f64>();
            pooled.for_each_share(|from, to, count| {
                add_shares(&mut means[to..], &values[from..][..pooled.channels], count as f64)
            });
            output
        };
        format.leave(output, pool)
    }

    fn output_shape(&self, input: &PartialShape) -> Result<PartialShape> {
        let (input, strides) = (self.format().dims(input)?, self.sliding.strides);
        let spatial = self.sliding.output_dims(input.spatial, self.size.spatial.map(Some))?;
        let channels = input.channels.map(|channels| channels.div_ceil(strides.channels));
        Ok(PartialShape::new(self.format().join(Image { batch: input.batch, spatial, channels })))
    }
}

impl Pooled {
    /// The flat position in `input` of the first largest value in each window, as int64.
    pub fn winners(&self, input: &Tensor, shape: &[usize], pool: Pool) -> Result<Tensor> {
        let mut winners = Tensor::scratch(DType::I64, shape)?;
        let pool = pool.only_if(input.len() >= 1 << 14);
        dispatch!(input.dtype(), real, T => {
            self.find_winners(input.values::<T>(), winners.values_mut(), pool);
            Ok(winners)
        })
    }

    fn find_winners<T>(&self, input: &[T], winners: &mut [i64], pool: Pool)
    where
        T: Copy + PartialOrd + Sync,
    {
        let (channels, width) = (self.channels, self.window.slides[2].output);
        pool.for_chunks(winners, width * channels, |line, winners| {
            let mut largest = Vec::with_capacity(channels);
            for (x, winners) in winners.chunks_mut(channels).enumerate() {
                largest.clear();
                self.window.for_each_tap(line * width + x, |_, pixel| {
                    let (values, is_first) =
                        (&input[pixel * channels..][..channels], largest.is_empty());
                    if is_first {
                        largest.extend_from_slice(values);
                    }
                    let (largest, winners) = (&mut largest[..channels], &mut winners[..channels]);
                    for (channel, &value) in values.iter().enumerate() {
                        let wins = is_first | (value > largest[channel]);
                        let position = (pixel * channels + channel) as i64;
                        largest[channel] = if wins { value } else { largest[channel] };
                        winners[channel] = if wins { position } else { winners[channel] };
                    }
                });
            }
        });
    }

    /// Calls `visit(input position, output position, count)` with the start of each pixel in each
    /// window, which holds `count` of them.
    pub fn for_each_share(&self, mut visit: impl FnMut(usize, usize, usize)) {
        let (channels, mut sources) = (self.channels, Vec::new());
        let pixels = if channels == 0 { 0 } else { self.window.output_pixels() };
        for pixel in 0..pixels {
            sources.clear();
            self.window.for_each_tap(pixel, |_, source| sources.push(source));
            for source in &sources {
                visit(source * channels, pixel * channels, sources.len());
            }
        }
    }
}

/// Adds to each of `sums` its share of a value.
pub(super) fn add_shares<T: num_traits::Float>(sums: &mut [T], values: &[T], count: T) {
    sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum = *sum + value / count);
}

/// The elements of `source` at flat `positions`.
pub(super) fn pick(source: &Tensor, positions: &Tensor) -> Result<Tensor> {
    let mut picked = Tensor::scratch(source.dtype(), positions.shape())?;
    by_width!(source.dtype(), T => {
        let (values, positions) = (source.values::<T>(), positions.values::<i64>());
        for (value, &position) in picked.values_mut::<T>().iter_mut().zip(positions) {
            value.clone_from(&values[position as usize]);
        }
        Ok(picked)
    })
}

pub(super) fn shape<const AXES: usize>(infer: &mut Infer) -> Result<()> {
    infer.output(Pooler::from_attrs(infer.attrs, AXES)?.output_shape(infer.shape(0))?)
}

/// The last two inputs are the window's size and strides.
pub(super) fn fed_window_shape(infer: &mut Infer) -> Result<()> {
    let last = infer.inputs.len() - 1;
    infer.shape(0).with_rank::<4>()?;
    for input in [last - 1, last] {
        infer.shape(input).merge(&PartialShape::known(&[4]))?;
    }
    let (Some(size), Some(strides)) = (infer.ints(last - 1), infer.ints(last)) else {
        return Ok(());
    };
    infer.output(Pooler::new(infer.attrs, 2, &size, &strides)?.output_shape(infer.shape(0))?)
}

fn build(setup: &Setup, axes: usize, pooling: Pooling) -> KernelResult {
    let pooler = Pooler::from_attrs(setup.attrs, axes)?;
    kernel(move |call| pooler.pool(pooling, call))
}

fn with_argmax(setup: &Setup) -> KernelResult {
    let (pooler, dtype) = (Pooler::from_attrs(setup.attrs, 2)?, setup.output_dtype(1));
    let includes_batch = setup.attrs.bool("include_batch_in_index")?;
    kernel(move |call| {
        let input = &call.inputs[0];
        let pooled = pooler.apply_to(input.shape(), Pooling::Max)?;
        let shape = pooler.format().working_shape(pooled.output);
        let winners = pooled.winners(input, &shape, call.pool)?;
        let span = input.shape()[usize::from(!includes_batch)..].iter().product::<usize>() as i64;
        let positions: Vec<_> =
            winners.values::<i64>().iter().map(|position| position % span).collect();
        Ok([pick(input, &winners)?, Tensor::from_ints(dtype, &shape, &positions)?])
    })
}
