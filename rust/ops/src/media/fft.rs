//! Fourier transforms over the last one to three axes.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use num_complex::Complex;
use realfft::RealFftPlanner;
use rustfft::{FftDirection, FftNum, FftPlanner};
use tinytf_compute::Pool;

use crate::prelude::*;

/// The lines of an inner axis that are gathered at once: a cache line of them.
const LINES: usize = 8;
const THREADED_ELEMENTS: usize = 1 << 12;

macro_rules! complex {
    ($name:literal, $rank:literal, $direction:ident) => {
        Op::new(
            concat!($name, "(input: Tcomplex) -> output: Tcomplex; Tcomplex: complex = complex64"),
            |infer| infer.shape(0).skip($rank).and_then(|_| shapes::unchanged(infer)),
            |setup| complex(setup, $rank, FftDirection::$direction),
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

/// The plans of the latest lengths.
pub(super) struct Plans<P: ?Sized>(Mutex<Vec<(usize, Arc<P>)>>);

impl<P: ?Sized> Plans<P> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn get(&self, len: usize, make: impl FnOnce() -> Arc<P>) -> Arc<P> {
        let mut plans = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, plan)) = plans.iter().find(|(known, _)| *known == len) {
            return plan.clone();
        }
        plans.truncate(2);
        plans.insert(0, (len, make()));
        plans[0].1.clone()
    }
}

/// Transforms complex numbers in one direction.
struct Transform<T> {
    direction: FftDirection,
    plans: Plans<dyn rustfft::Fft<T>>,
}

fn share_of<T: FftNum>(len: usize) -> T {
    T::from_f64(1.0 / len as f64).expect("any float converts")
}

impl<T: FftNum + Default> Transform<T>
where
    Complex<T>: Element,
{
    fn new(direction: FftDirection) -> Self {
        Self { direction, plans: Plans::new() }
    }

    /// Transforms each of `axes` in place. The inverse divides by the length.
    fn along(&self, pool: Pool, tensor: &mut Tensor, axes: Range<usize>) {
        if tensor.is_empty() {
            return;
        }
        let pool = pool.only_if(tensor.len() >= THREADED_ELEMENTS);
        for axis in axes {
            let (len, stride) = (tensor.shape()[axis], strides(tensor.shape())[axis]);
            let plan = self.plans.get(len, || FftPlanner::new().plan_fft(len, self.direction));
            let blocks = (THREADED_ELEMENTS / 2).div_ceil(len * stride);
            pool.for_chunks(
                tensor.values_mut::<Complex<T>>(),
                blocks * len * stride,
                |_, values| {
                    let mut scratch = vec![Complex::default(); plan.get_inplace_scratch_len()];
                    let mut process = |lines: &mut [Complex<T>]| {
                        plan.process_with_scratch(lines, &mut scratch);
                        if self.direction == FftDirection::Inverse {
                            let share = share_of::<T>(len);
                            lines.iter_mut().for_each(|value| *value = value.scale(share));
                        }
                    };
                    if stride == 1 {
                        return process(values);
                    }
                    let mut lines = vec![Complex::default(); LINES.min(stride) * len];
                    for block in values.chunks_exact_mut(len * stride) {
                        for first in (0..stride).step_by(LINES) {
                            let own = first..stride.min(first + LINES);
                            for (at, row) in block.chunks_exact(stride).enumerate() {
                                (0..)
                                    .zip(&row[own.clone()])
                                    .for_each(|(line, z)| lines[line * len + at] = *z);
                            }
                            process(&mut lines[..own.len() * len]);
                            for (at, row) in block.chunks_exact_mut(stride).enumerate() {
                                (0..)
                                    .zip(&mut row[own.clone()])
                                    .for_each(|(line, z)| *z = lines[line * len + at]);
                            }
                        }
                    }
                },
            );
        }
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

fn complex(setup: &Setup, rank: usize, direction: FftDirection) -> KernelResult {
    dispatch!(setup.input_dtype(0), [c64, c128], T => {
        let transform = Transform::<<T as num_complex::ComplexFloat>::Real>::new(direction);
        kernel(move |call| {
            let (first, mut values) = (first_axis(&call.inputs[0], rank)?, call.take(0).into_unique()?);
            transform.along(call.pool, &mut values, first..first + rank);
            Ok(values)
        })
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

fn real_dtype(setup: &Setup) -> Result<DType> {
    let (real, complex) = (setup.attrs.dtype("Treal")?, setup.attrs.dtype("Tcomplex")?);
    ensure!(
        complex.width() == 2 * real.width(),
        "Treal {real} does not go with Tcomplex {complex}"
    );
    Ok(real)
}

/// Fills each row of `output` by `transform(copy of the input's row, row, scratch)`. Only the first
/// `len` values of an input's row are copied.
fn each_row<A: Element, B: Element, S: Clone + Default>(
    pool: Pool,
    (input, len): (&Tensor, usize),
    output: &mut Tensor,
    scratch_len: usize,
    transform: impl Fn(&mut [A], &mut [B], &mut [S]) + Sync,
) {
    let [from, to] = [input, output].map(|tensor| tensor.shape()[tensor.rank() - 1]);
    let rows = (4 * THREADED_ELEMENTS).div_ceil(to);
    pool.for_chunks(output.values_mut::<B>(), rows * to, |task, output| {
        let (mut copy, mut scratch) = (vec![A::default(); len], vec![S::default(); scratch_len]);
        let sources = input.values::<A>()[task * rows * from..].chunks(from);
        for (row, source) in output.chunks_mut(to).zip(sources) {
            copy.clone_from_slice(&source[..len]);
            transform(&mut copy, row, &mut scratch);
        }
    });
}

fn from_real(setup: &Setup, rank: usize) -> KernelResult {
    let dtype = setup.output_dtype(0);
    dispatch!(real_dtype(setup)?, [f32, f64], T => {
        let (transform, plans) = (Transform::<T>::new(FftDirection::Forward), Plans::new());
        kernel(move |call| {
            let [signal, spectrum] = signal_and_spectrum(call, rank)?;
            if call.inputs[0].is_empty() || signal.contains(&0) {
                return Tensor::zeros(dtype, &spectrum);
            }
            let (input, last) = (cropped(call.take(0), &signal)?, signal.len() - 1);
            let (len, mut values) = (signal[last], Tensor::scratch(dtype, &spectrum)?);
            let plan = plans.get(len, || RealFftPlanner::<T>::new().plan_fft_forward(len));
            each_row(call.pool, (&input, len), &mut values, plan.get_scratch_len(), |from, to, scratch| {
                plan.process_with_scratch(from, to, scratch).expect("the lengths are the plan's");
            });
            transform.along(call.pool, &mut values, last + 1 - rank..last);
            Ok(values)
        })
    })
}

fn to_real(setup: &Setup, rank: usize) -> KernelResult {
    dispatch!(real_dtype(setup)?, [f32, f64], T => {
        let (transform, plans) = (Transform::<T>::new(FftDirection::Inverse), Plans::new());
        kernel(move |call| {
            let [signal, spectrum] = signal_and_spectrum(call, rank)?;
            if call.inputs[0].is_empty() || signal.contains(&0) {
                return Tensor::zeros(T::DTYPE, &signal);
            }
            let (mut half, last) = (cropped(call.take(0), &spectrum)?, signal.len() - 1);
            if rank > 1 {
                half = half.into_unique()?;
                transform.along(call.pool, &mut half, last + 1 - rank..last);
            }
            let (len, mut values) = (signal[last], Tensor::scratch(T::DTYPE, &signal)?);
            let plan = plans.get(len, || RealFftPlanner::<T>::new().plan_fft_inverse(len));
            let invert = |from: &mut [Complex<T>], to: &mut [T], scratch: &mut [_]| {
                // A real signal has no phase at its lowest frequency, or at half the sampling rate.
                from[0].im = 0.0;
                if len % 2 == 0 {
                    from[len / 2].im = 0.0;
                }
                plan.process_with_scratch(from, to, scratch).expect("the lengths are the plan's");
                let share = share_of::<T>(len);
                to.iter_mut().for_each(|value| *value *= share);
            };
            each_row(call.pool, (&half, spectrum[last]), &mut values, plan.get_scratch_len(), invert);
            Ok(values)
        })
    })
}
