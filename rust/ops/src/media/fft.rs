//! Fourier transforms over the last one to three axes. All compute in double precision, which
//! keeps one copy of the algorithms in the wheel.

use std::sync::{Arc, Mutex, PoisonError};

use rustfft::{Fft, FftDirection, FftPlannerScalar};
use tinytf_compute::Pool;

use super::convert::{from_f64, to_f64};
use crate::prelude::*;

const THREADED_ELEMENTS: usize = 1 << 12;

macro_rules! complex {
    ($name:literal, $rank:literal, $direction:ident) => {
        Op::new(
            concat!($name, "(input: Tcomplex) -> output: Tcomplex; Tcomplex: complex = complex64"),
            |infer| infer.shape(0).skip($rank).and_then(|_| shapes::unchanged(infer)),
            |_| complex($rank, FftDirection::$direction),
        )
    };
}

macro_rules! real {
    ($head:literal, $rank:literal, $build:ident, $direction:ident) => {
        Op::new(
            concat!($head, "; Treal: {float32, float64} = float32; Tcomplex: complex = complex64"),
            |infer| real_shape(infer, $rank, FftDirection::$direction),
            |setup| $build(setup, $rank),
        )
    };
}

pub(super) const OPS: &[Op] = &[
    complex!("FFT", 1, Forward),
    complex!("FFT2D", 2, Forward),
    complex!("FFT3D", 3, Forward),
    complex!("IFFT", 1, Inverse),
    complex!("IFFT2D", 2, Inverse),
    complex!("IFFT3D", 3, Inverse),
    real!("RFFT(input: Treal, fft_length: int32) -> output: Tcomplex", 1, from_real, Forward),
    real!("RFFT2D(input: Treal, fft_length: int32) -> output: Tcomplex", 2, from_real, Forward),
    real!("RFFT3D(input: Treal, fft_length: int32) -> output: Tcomplex", 3, from_real, Forward),
    real!("IRFFT(input: Tcomplex, fft_length: int32) -> output: Treal", 1, to_real, Inverse),
    real!("IRFFT2D(input: Tcomplex, fft_length: int32) -> output: Treal", 2, to_real, Inverse),
    real!("IRFFT3D(input: Tcomplex, fft_length: int32) -> output: Treal", 3, to_real, Inverse),
];

/// Transforms in one direction, and keeps the plans of the latest lengths.
pub(super) struct Transform {
    direction: FftDirection,
    plans: Mutex<Vec<Arc<dyn Fft<f64>>>>,
}

impl Transform {
    pub fn new(direction: FftDirection) -> Self {
        Self { direction, plans: Mutex::default() }
    }

    pub fn plan(&self, len: usize) -> Arc<dyn Fft<f64>> {
        let mut plans = self.plans.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(plan) = plans.iter().find(|plan| plan.len() == len) {
            return plan.clone();
        }
        plans.truncate(2);
        plans.insert(0, FftPlannerScalar::new().plan_fft(len, self.direction));
        plans[0].clone()
    }

    /// Transforms each of `axes` in place. The inverse divides by the length.
    fn along(&self, pool: Pool, tensor: &mut Tensor, axes: std::ops::Range<usize>) {
        if tensor.is_empty() {
            return;
        }
        let pool = pool.only_if(tensor.len() >= THREADED_ELEMENTS);
        for axis in axes {
            let (len, stride) = (tensor.shape()[axis], strides(tensor.shape())[axis]);
            let plan = self.plan(len);
            let scale =
                if self.direction == FftDirection::Inverse { 1.0 / len as f64 } else { 1.0 };
            let blocks = (THREADED_ELEMENTS / 2).div_ceil(len * stride);
            pool.for_chunks(tensor.values_mut::<c128>(), blocks * len * stride, |_, values| {
                let mut line = vec![c128::default(); len];
                let mut scratch = vec![c128::default(); plan.get_inplace_scratch_len()];
                for block in values.chunks_exact_mut(len * stride) {
                    for start in 0..stride {
                        let source = block[start..].iter().step_by(stride);
                        line.iter_mut().zip(source).for_each(|(out, value)| *out = *value);
                        plan.process_with_scratch(&mut line, &mut scratch);
                        let target = block[start..].iter_mut().step_by(stride);
                        target.zip(&line).for_each(|(out, value)| *out = value * scale);
                    }
                }
            });
        }
    }
}

/// A complex128 tensor that may be written.
fn widened(tensor: Tensor) -> Result<Tensor> {
    match tensor.dtype() {
        DType::C128 => tensor.into_unique(),
        DType::C64 => {
            let values = tensor.values::<c64>();
            Tensor::from_fn(tensor.shape(), |i| c128::new(values[i].re.into(), values[i].im.into()))
        }
        _ => {
            let values = to_f64(&tensor)?;
            Tensor::from_fn(tensor.shape(), |i| c128::from(values[i]))
        }
    }
}

fn narrowed(tensor: Tensor, dtype: DType) -> Result<Tensor> {
    let (values, shape) = (tensor.values::<c128>(), tensor.shape());
    match dtype {
        DType::C128 => Ok(tensor),
        DType::C64 => {
            Tensor::from_fn(shape, |i| c64::new(values[i].re as f32, values[i].im as f32))
        }
        _ => from_f64(dtype, shape, &values.iter().map(|value| value.re).collect::<Vec<_>>()),
    }
}

/// The leading corner of a tensor, which is at least as large as `shape` on each axis.
fn cropped(tensor: Tensor, shape: &[usize]) -> Result<Tensor> {
    if tensor.shape() == shape {
        return Ok(tensor);
    }
    let mut output = Tensor::scratch(tensor.dtype(), shape)?;
    let (outer, width) = (shape.len() - 1, tensor.dtype().width());
    let (row_len, strides) = (shape[outer] * width, strides(tensor.shape()));
    for (mut row, output) in output.bytes_mut().chunks_exact_mut(row_len.max(1)).enumerate() {
        let mut start = 0;
        for axis in (0..outer).rev() {
            start += row % shape[axis] * strides[axis];
            row /= shape[axis];
        }
        output.copy_from_slice(&tensor.bytes()[start * width..][..row_len]);
    }
    Ok(output)
}

fn first_axis(input: &Tensor, rank: usize) -> Result<usize> {
    let short = || invalid!("input must have at least rank {rank}, not shape {:?}", input.shape());
    input.rank().checked_sub(rank).ok_or_else(short)
}

fn complex(rank: usize, direction: FftDirection) -> KernelResult {
    let transform = Transform::new(direction);
    kernel(move |call| {
        let (dtype, first) = (call.inputs[0].dtype(), first_axis(&call.inputs[0], rank)?);
        let mut values = widened(call.take(0))?;
        transform.along(call.pool, &mut values, first..first + rank);
        narrowed(values, dtype)
    })
}

/// How many frequencies describe a real signal.
fn bins(len: usize) -> usize {
    if len == 0 { 0 } else { len / 2 + 1 }
}

fn real_shape(infer: &mut Infer, rank: usize, direction: FftDirection) -> Result<()> {
    infer.shape(0).skip(rank)?;
    merge_dims(infer.shape(1).with_rank::<1>()?[0], Some(rank))?;
    let Some(dims) = infer.shape(0).dims() else { return Ok(()) };
    let mut lengths = match infer.value(1) {
        Some(lengths) => lengths.to_shape()?.into_iter().map(Some).collect(),
        None => vec![None; rank],
    };
    if direction == FftDirection::Forward {
        lengths[rank - 1] = lengths[rank - 1].map(bins);
    }
    infer.output(PartialShape::new(dims[..dims.len() - rank].iter().copied().chain(lengths)))
}

/// The shapes of the real signal and of its spectrum.
fn signal_and_spectrum(call: &Call, rank: usize) -> Result<[Shape; 2]> {
    let (input, lengths) = (&call.inputs[0], &call.inputs[1]);
    ensure!(lengths.shape() == [rank], "fft_length must have shape [{rank}]");
    let mut signal = Shape::from_slice(&input.shape()[..first_axis(input, rank)?]);
    signal.extend(lengths.to_shape()?);
    let mut spectrum = signal.clone();
    spectrum[signal.len() - 1] = bins(signal[signal.len() - 1]);
    let (given, needed) =
        (input.shape(), if input.dtype().is_complex() { &spectrum } else { &signal });
    ensure!(
        given.iter().zip(needed).all(|(&given, &needed)| given >= needed || given == 0),
        "fft_length needs an input of at least shape {needed:?}, not {given:?}: pad it"
    );
    Ok([signal, spectrum])
}

fn output_of_same_precision(setup: &Setup) -> Result<DType> {
    let (real, complex) = (setup.attrs.dtype("Treal")?, setup.attrs.dtype("Tcomplex")?);
    ensure!(
        complex.width() == 2 * real.width(),
        "Treal {real} does not go with Tcomplex {complex}"
    );
    Ok(setup.output_dtype(0))
}

fn from_real(setup: &Setup, rank: usize) -> KernelResult {
    let (dtype, transform) =
        (output_of_same_precision(setup)?, Transform::new(FftDirection::Forward));
    kernel(move |call| {
        let [signal, spectrum] = signal_and_spectrum(call, rank)?;
        if call.inputs[0].is_empty() {
            return Tensor::zeros(dtype, &spectrum);
        }
        let (mut values, last) = (widened(cropped(call.take(0), &signal)?)?, signal.len() - 1);
        transform.along(call.pool, &mut values, last..last + 1);
        let mut values = cropped(values, &spectrum)?;
        transform.along(call.pool, &mut values, last + 1 - rank..last);
        narrowed(values, dtype)
    })
}

fn to_real(setup: &Setup, rank: usize) -> KernelResult {
    let (dtype, transform) =
        (output_of_same_precision(setup)?, Transform::new(FftDirection::Inverse));
    kernel(move |call| {
        let [signal, spectrum] = signal_and_spectrum(call, rank)?;
        if call.inputs[0].is_empty() {
            return Tensor::zeros(dtype, &signal);
        }
        let (mut half, last) = (widened(cropped(call.take(0), &spectrum)?)?, signal.len() - 1);
        transform.along(call.pool, &mut half, last + 1 - rank..last);
        let (half, len, bins) = (half.values::<c128>(), signal[last], spectrum[last]);
        let mut values = Tensor::from_fn(&signal, |i| match (i / len * bins, i % len) {
            (row, bin) if bin < bins => half[row + bin],
            (row, bin) => half[row + len - bin].conj(),
        })?;
        transform.along(call.pool, &mut values, last..last + 1);
        narrowed(values, dtype)
    })
}
