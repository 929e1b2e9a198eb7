//! Conversion between floats and quantized integers.

use super::convert::{from_f32, from_f64, to_f32};
use crate::prelude::*;

pub(super) const OPS: &[Op] = &[
    Op::new(
        "Dequantize(input: T, min_range: float32, max_range: float32) -> output: dtype;
         T: quantized; mode: {'MIN_COMBINED', 'MIN_FIRST', 'SCALED'} = 'MIN_COMBINED';
         narrow_range: bool = false; axis: int = -1; dtype: {bfloat16, float32} = float32",
        ranged_shape,
        dequantize,
    ),
    Op::new(
        "QuantizeV2(input: float32, min_range: float32, max_range: float32)
         -> output: T, output_min: float32, output_max: float32; T: quantized;
         mode: {'MIN_COMBINED', 'MIN_FIRST', 'SCALED'} = 'MIN_COMBINED';
         round_mode: {'HALF_AWAY_FROM_ZERO', 'HALF_TO_EVEN'} = 'HALF_AWAY_FROM_ZERO';
         narrow_range: bool = false; axis: int = -1; ensure_minimum_range: float = 0.01",
        ranged_shape,
        quantize,
    ),
];

/// The axis that has a range for each position, unless one range serves the whole tensor.
pub(super) fn channel_axis(attrs: &Attrs) -> Result<Option<usize>> {
    let axis = attrs.int("axis")?;
    ensure!(axis >= -1, "axis must be at least -1, not {axis}");
    Ok(usize::try_from(axis).ok())
}

/// The shape function of an op whose inputs are values, minima and maxima.
pub(super) fn ranged_shape(infer: &mut Infer) -> Result<()> {
    let mut range = PartialShape::scalar();
    if let Some(axis) = channel_axis(infer.attrs)? {
        infer.shape(0).skip(axis + 1)?;
        range = PartialShape::new([infer.shape(0).dim(axis as isize)]);
    }
    let range = range.merge(infer.shape(1))?.merge(infer.shape(2))?;
    infer.outputs([infer.shape(0).clone(), range.clone(), range])
}

/// A tensor's elements as runs, each of which belongs to the next channel in turn.
#[derive(Clone, Copy)]
pub(super) struct Channels {
    pub count: usize,
    run: usize,
}

impl Channels {
    pub fn new(input: &Tensor, axis: Option<usize>) -> Result<Self> {
        let shape = input.shape();
        let Some(axis) = axis else { return Ok(Self { count: 1, run: input.len().max(1) }) };
        ensure!(axis < shape.len(), "axis {axis} is out of range for shape {shape:?}");
        Ok(Self { count: shape[axis], run: strides(shape)[axis].max(1) })
    }

    /// Each channel's minimum and maximum.
    pub fn ranges<T: Scalar + Copy>(self, min: &Tensor, max: &Tensor) -> Result<Vec<(T, T)>> {
        let (count, shapes) = (self.count, [min.shape(), max.shape()]);
        ensure!(
            min.len() == count && max.len() == count && min.rank() <= 1 && max.rank() <= 1,
            "the minimum and maximum must each have {count} values, but have shapes {shapes:?}"
        );
        Ok(min.values().iter().copied().zip(max.values().iter().copied()).collect())
    }

    pub fn runs<T>(self, values: &mut [T]) -> impl Iterator<Item = (usize, &mut [T])> {
        (0..self.count).cycle().zip(values.chunks_mut(self.run))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    MinCombined,
    MinFirst,
    Scaled,
}

/// How a quantized dtype's values map to a range.
#[derive(Clone, Copy)]
struct Scheme {
    mode: Mode,
    axis: Option<usize>,
    lowest: f32,
    highest: f32,
}

impl Scheme {
    fn new(attrs: &Attrs) -> Result<Self> {
        let mode = match attrs.text("mode")? {
            "MIN_COMBINED" => Mode::MinCombined,
            "MIN_FIRST" => Mode::MinFirst,
            _ => Mode::Scaled,
        };
        let (lowest, highest) = dispatch!(attrs.dtype("T")?, [i8, u8, i16, u16, i32], T => {
            Ok((T::MIN as f32, T::MAX as f32))
        })?;
        let is_narrow = mode == Mode::Scaled && attrs.bool("narrow_range")?;
        let axis = channel_axis(attrs)?;
        if mode == Mode::MinFirst && axis.is_some() {
            return Err(status!(Unimplemented, "mode MIN_FIRST does not take an axis"));
        }
        Ok(Self { mode, axis, lowest: lowest + f32::from(is_narrow), highest })
    }
}

fn dequantize(setup: &Setup) -> KernelResult {
    let Scheme { mode, axis, lowest, highest } = Scheme::new(setup.attrs)?;
    let dtype = setup.output_dtype(0);
    kernel(move |call| {
        let channels = Channels::new(&call.inputs[0], axis)?;
        let ranges = channels.ranges::<f32>(&call.inputs[1], &call.inputs[2])?;
        let mut output = to_f32(&call.inputs[0])?;
        for (channel, values) in channels.runs(output.values_mut::<f32>()) {
            let (min, max) = ranges[channel];
            let step = (max - min) / (highest - lowest);
            let (shift, step, offset) = match mode {
                Mode::MinCombined => (-lowest, step, min),
                // A range so narrow that its step vanishes would otherwise give NaN.
                Mode::MinFirst if !step.is_normal() && step.is_finite() => (0.0, 0.0, min),
                Mode::MinFirst => (0.0, step, (min / step).round() * step - lowest * step),
                Mode::Scaled if lowest >= 0.0 => (0.0, max / highest, 0.0),
                Mode::Scaled => (0.0, (min / lowest).max(max / highest), 0.0),
            };
            values.iter_mut().for_each(|value| *value = (*value + shift) * step + offset);
        }
        from_f32(output, dtype)
    })
}

fn quantize(setup: &Setup) -> KernelResult {
    let Scheme { mode, axis, lowest, highest } = Scheme::new(setup.attrs)?;
    let (dtype, least_span) = (setup.output_dtype(0), setup.attrs.float("ensure_minimum_range")?);
    let to_even = setup.attrs.text("round_mode")? == "HALF_TO_EVEN";
    ensure!(!to_even || mode == Mode::Scaled, "round_mode HALF_TO_EVEN needs mode SCALED");
    // The range that is really used, and the steps in one unit of it.
    let adjusted = move |(low, high): (f32, f32)| {
        ensure!(low <= high, "min_range {low} is over max_range {high}");
        let min = low.min(0.0);
        let max = high.max(min + low.abs().max(high.abs()).max(1.0) * least_span).max(0.0);
        if mode != Mode::Scaled {
            return Ok((min, max, (highest - lowest) / (max - min)));
        }
        let fit = |steps: f32, end: f32| if steps * end > 0.0 { steps / end } else { f32::MAX };
        let scale = fit(lowest, min).min(fit(highest, max));
        Ok((lowest / scale, highest / scale, scale))
    };
    kernel(move |call| {
        let channels = Channels::new(&call.inputs[0], axis)?;
        let ranges = channels.ranges::<f32>(&call.inputs[1], &call.inputs[2])?;
        let ranges = ranges.into_iter().map(adjusted).collect::<Result<Vec<_>>>()?;
        let mut steps = call.take(0).into_unique()?;
        for (channel, values) in channels.runs(steps.values_mut::<f32>()) {
            let (min, max, scale) = ranges[channel];
            for value in values {
                let clamped = value.min(max).max(min);
                *value = match mode {
                    Mode::MinCombined => ((clamped - min) * scale + lowest).round(),
                    Mode::MinFirst => (*value * scale).round() - ((min * scale).round() - lowest),
                    Mode::Scaled if to_even => (clamped * scale).round_ties_even(),
                    Mode::Scaled => (clamped * scale).round(),
                };
            }
        }
        let shape = if axis.is_some() { &[channels.count][..] } else { &[] };
        let (min, max): (Vec<f64>, Vec<f64>) =
            ranges.iter().map(|&(min, max, _)| (f64::from(min), f64::from(max))).unzip();
        let bound = |values| from_f64(DType::F32, shape, values);
        Ok([from_f32(steps, dtype)?, bound(&min)?, bound(&max)?])
    })
}
