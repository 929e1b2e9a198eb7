//! Rounding floats to the values that they would have after quantization.

use num_traits::Float;

use super::convert::{from_f32, to_f32};
use super::quantize::{Channels, channel_axis, ranged_shape};
use crate::prelude::*;

macro_rules! round_trip {
    ($name:literal) => {
        Op::new(
            concat!(
                $name,
                "(input: T, input_min: T, input_max: T) -> output: T; signed_input: bool = true;
                 num_bits: int = 8; range_given: bool = false; T: floating;
                 round_mode: {'HALF_TO_EVEN', 'HALF_UP'} = 'HALF_TO_EVEN';
                 narrow_range: bool = false; axis: int = -1"
            ),
            ranged_shape,
            round_trip,
        )
    };
}

macro_rules! range_gradient {
    ($name:literal, $range_rank:literal) => {
        Op::new(
            concat!(
                $name,
                "(gradients: float32, inputs: float32, min: float32, max: float32)
                 -> backprops_wrt_input: float32, backprop_wrt_min: float32,
                 backprop_wrt_max: float32; num_bits: int = 8; narrow_range: bool = false"
            ),
            |infer| {
                let range = PartialShape::of_rank($range_rank).merge(infer.shape(2))?;
                let range = range.merge(infer.shape(3))?;
                infer.outputs([infer.shape(0).merge(infer.shape(1))?, range.clone(), range])
            },
            |setup| given_ranges_gradient(setup, $range_rank),
        )
    };
}

pub(super) const OPS: &[Op] = &[
    Op::new(
        "FakeQuantWithMinMaxArgs(inputs: float32) -> outputs: float32; min: float = -6;
         max: float = 6; num_bits: int = 8; narrow_range: bool = false",
        shapes::unchanged,
        with_stated_range,
    ),
    Op::new(
        "FakeQuantWithMinMaxVars(inputs: float32, min: float32, max: float32) -> outputs: float32;
         num_bits: int = 8; narrow_range: bool = false",
        |infer| {
            infer.shape(1).merge(infer.shape(2))?.with_rank::<0>()?;
            shapes::unchanged(infer)
        },
        |setup| with_given_ranges(setup, 0),
    ),
    Op::new(
        "FakeQuantWithMinMaxVarsPerChannel(inputs: float32, min: float32, max: float32)
         -> outputs: float32; num_bits: int = 8; narrow_range: bool = false",
        |infer| {
            let [channels] = infer.shape(1).merge(infer.shape(2))?.with_rank()?;
            infer.shape(0).skip(1)?;
            merge_dims(infer.shape(0).dim(-1), channels)?;
            shapes::unchanged(infer)
        },
        |setup| with_given_ranges(setup, 1),
    ),
    Op::new(
        "FakeQuantWithMinMaxArgsGradient(gradients: float32, inputs: float32) -> backprops: float32;
         min: float = -6; max: float = 6; num_bits: int = 8; narrow_range: bool = false",
        shapes::all_equal,
        stated_range_gradient,
    ),
    range_gradient!("FakeQuantWithMinMaxVarsGradient", 0),
    range_gradient!("FakeQuantWithMinMaxVarsPerChannelGradient", 1),
    round_trip!("QuantizeAndDequantizeV2"),
    round_trip!("QuantizeAndDequantizeV4"),
    Op::new(
        "QuantizeAndDequantizeV3(input: T, input_min: T, input_max: T, num_bits: int32)
         -> output: T; signed_input: bool = true; range_given: bool = true; T: floating;
         narrow_range: bool = false; axis: int = -1",
        |infer| infer.shape(3).with_rank::<0>().and_then(|[]| ranged_shape(infer)),
        round_trip,
    ),
];

/// The lowest and highest step.
fn steps(attrs: &Attrs) -> Result<(f32, f32)> {
    let bits = attrs.int("num_bits")?;
    ensure!((2..=16).contains(&bits), "num_bits must be from 2 to 16, not {bits}");
    Ok((f32::from(attrs.bool("narrow_range")?), ((1 << bits) - 1) as f32))
}

/// Evenly spaced values over a range that is nudged so that one of them is zero.
struct Grid {
    min: f32,
    max: f32,
    step: f32,
    scale: f32,
    zero: f32,
}

impl Grid {
    fn new((min, max): (f32, f32), (lowest, highest): (f32, f32)) -> Self {
        if min == 0.0 && max == 0.0 {
            return Self { min, max, step: 0.0, scale: 0.0, zero: 0.0 };
        }
        let (step, scale) = ((max - min) / (highest - lowest), (highest - lowest) / (max - min));
        let zero = (lowest - min / step).clamp(lowest, highest).round();
        let (min, max) = ((lowest - zero) * step, (highest - zero) * step);
        Self { min, max, step, scale, zero: zero - lowest }
    }

    fn snap(&self, values: &mut [f32]) {
        for value in values.iter_mut().filter(|value| !value.is_nan()) {
            let shifted = value.min(self.max).max(self.min) - self.min;
            *value = (shifted * self.scale - self.zero + 0.5).floor() * self.step;
        }
    }
}

fn stated_grid(attrs: &Attrs) -> Result<Grid> {
    let (min, max) = (attrs.float("min")?, attrs.float("max")?);
    ensure!(min < max, "min {min} must be less than max {max}");
    Ok(Grid::new((min, max), steps(attrs)?))
}

/// A grid for the whole input if the bounds have rank 0, or for each position on its last axis.
fn given_grids(
    input: &Tensor,
    bounds: &[Tensor],
    rank: usize,
    steps: (f32, f32),
) -> Result<(Channels, Vec<Grid>)> {
    ensure!(bounds.iter().all(|bound| bound.rank() == rank), "min and max must have rank {rank}");
    let channels = Channels::new(input, (rank == 1).then(|| input.rank().saturating_sub(1)))?;
    let ranges = channels.ranges(&bounds[0], &bounds[1])?;
    Ok((channels, ranges.into_iter().map(|range| Grid::new(range, steps)).collect()))
}

fn with_stated_range(setup: &Setup) -> KernelResult {
    let grid = stated_grid(setup.attrs)?;
    kernel(move |call| {
        let mut output = call.take(0).into_unique()?;
        grid.snap(output.values_mut());
        Ok(output)
    })
}

fn with_given_ranges(setup: &Setup, range_rank: usize) -> KernelResult {
    let steps = steps(setup.attrs)?;
    kernel(move |call| {
        let mut output = call.take(0).into_unique()?;
        let (channels, grids) = given_grids(&output, &call.inputs[1..], range_rank, steps)?;
        channels
            .runs(output.values_mut())
            .for_each(|(channel, values)| grids[channel].snap(values));
        Ok(output)
    })
}

/// Moves the gradient of each clamped input to its bound. The grids take turns.
fn divert(call: &mut Call, grids: &[Grid], bound_shape: &[usize]) -> Result<[Tensor; 3]> {
    let (mut gradients, inputs) = (call.take(0).into_unique()?, &call.inputs[1]);
    let (ours, theirs) = (gradients.shape(), inputs.shape());
    ensure!(ours == theirs, "gradients of shape {ours:?} do not go with inputs of {theirs:?}");
    let mut to_min = Tensor::zeros(DType::F32, bound_shape)?;
    let mut to_max = Tensor::zeros(DType::F32, bound_shape)?;
    let pairs = gradients.values_mut::<f32>().iter_mut().zip(inputs.values::<f32>());
    for ((gradient, &input), (channel, grid)) in pairs.zip(grids.iter().enumerate().cycle()) {
        // A range of zero to zero is one that training has not set yet.
        if grid.step != 0.0 && (input < grid.min || input > grid.max) {
            let bound = if input < grid.min { &mut to_min } else { &mut to_max };
            bound.values_mut::<f32>()[channel] += std::mem::take(gradient);
        }
    }
    Ok([gradients, to_min, to_max])
}

fn stated_range_gradient(setup: &Setup) -> KernelResult {
    let grids = [stated_grid(setup.attrs)?];
    kernel(move |call| divert(call, &grids, &[]).map(|[gradients, ..]| gradients))
}

fn given_ranges_gradient(setup: &Setup, range_rank: usize) -> KernelResult {
    let steps = steps(setup.attrs)?;
    kernel(move |call| {
        let (_, grids) = given_grids(&call.inputs[1], &call.inputs[2..], range_rank, steps)?;
        divert(call, &grids, &[grids.len()][..range_rank])
    })
}

struct RoundTrip {
    is_signed: bool,
    is_narrow: bool,
    has_range: bool,
    rounds_up: bool,
    axis: Option<usize>,
}

impl RoundTrip {
    fn run<T: Scalar + Float>(&self, [input, min, max]: [Tensor; 3], bits: i64) -> Result<Tensor> {
        let most = if self.is_signed { 61 } else { 62 };
        ensure!((1..=most).contains(&bits), "num_bits must be from 1 to {most}, not {bits}");
        let float = |value: i64| T::from(value).unwrap_or_else(T::nan);
        let (lowest, highest) = match 1i64 << (bits - i64::from(self.is_signed)) {
            span if self.is_signed => (float(i64::from(self.is_narrow) - span), float(span - 1)),
            span => (T::zero(), float(span - 1)),
        };
        let (channels, mut output) = (Channels::new(&input, self.axis)?, input.into_unique()?);
        if output.is_empty() {
            return Ok(output);
        }
        let mut ranges = vec![(T::infinity(), T::neg_infinity()); channels.count];
        if self.has_range {
            ranges = channels.ranges(&min, &max)?;
            ensure!(ranges.iter().all(|(min, max)| min <= max), "input_min is over input_max");
        } else {
            for (channel, values) in channels.runs(output.values_mut::<T>()) {
                let widen = |(min, max): (T, T), &value: &T| (min.min(value), max.max(value));
                ranges[channel] = values.iter().fold(ranges[channel], widen);
            }
        }
        let fit =
            |steps: T, end: T| if steps * end > T::zero() { steps / end } else { T::max_value() };
        for (channel, values) in channels.runs(output.values_mut::<T>()) {
            let (min, max) = ranges[channel];
            let (min, max, scale, step) = match (fit(lowest, min), fit(highest, max)) {
                (low, high) if low < high => (min, highest * (min / lowest), low, min / lowest),
                (_, high) => (lowest * (max / highest), max, high, max / highest),
            };
            for value in values.iter_mut().filter(|value| !value.is_nan()) {
                let clamped = if self.has_range { value.min(max).max(min) } else { *value };
                let steps = (clamped * scale).to_f64().unwrap_or(f64::NAN);
                let steps =
                    if self.rounds_up { (steps + 0.5).floor() } else { steps.round_ties_even() };
                *value = T::from(steps).unwrap_or_else(T::nan) * step;
            }
        }
        Ok(output)
    }
}

fn round_trip(setup: &Setup) -> KernelResult {
    let (attrs, dtype) = (setup.attrs, setup.input_dtype(0));
    let trip = RoundTrip {
        is_signed: attrs.bool("signed_input")?,
        is_narrow: attrs.bool("narrow_range")?,
        has_range: attrs.bool("range_given")?,
        rounds_up: attrs.text("round_mode") == Ok("HALF_UP"),
        axis: channel_axis(attrs)?,
    };
    let stated_bits = attrs.int("num_bits").unwrap_or_default();
    kernel(move |call| {
        let bits = call.inputs.get(3).map_or(Ok(stated_bits), Tensor::to_int)?;
        let [input, min, max] = [0, 1, 2].map(|input| call.take(input));
        match dtype {
            DType::F64 => trip.run::<f64>([input, min, max], bits),
            DType::F32 => trip.run::<f32>([input, min, max], bits),
            _ => {
                let floats = [to_f32(&input)?, to_f32(&min)?, to_f32(&max)?];
                from_f32(trip.run::<f32>(floats, bits)?, dtype)
            }
        }
    })
}
