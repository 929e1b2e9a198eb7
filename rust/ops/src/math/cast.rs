//! Conversion between dtypes, and between complex numbers and their parts.

use num_traits::AsPrimitive;
use tinytf_compute::vecmath::{Truncate, atan2};
use tinytf_compute::{Isa, Pool};

use super::TASK;
use super::broadcast::Walk;
use super::halves::Half;
use super::number::widen;
use crate::prelude::*;

macro_rules! part {
    ($name:literal, $input:literal, $output:literal, $part:expr) => {
        Op::new(
            concat!(
                $name,
                "(",
                $input,
                ": T) -> ",
                $output,
                ": Tout; T: complex = complex64; Tout: {float32, float64} = float32"
            ),
            shapes::unchanged,
            |setup| complex_part(setup, $part),
        )
    };
}

pub(super) const OPS: &[Op] = &[
    Op::new("Cast(x: SrcT) -> y: DstT; Truncate: bool = false", cast_shape, cast_kernel),
    Op::new(
        "Complex(real: T, imag: T) -> out: Tout; T: {float32, float64} = float32;
         Tout: complex = complex64",
        shapes::broadcast,
        complex,
    ),
    part!("Real", "input", "output", Part::Real),
    part!("Imag", "input", "output", Part::Imaginary),
    part!("Angle", "input", "output", Part::Angle),
    part!("ComplexAbs", "x", "y", Part::Size),
];

/// A tensor of `T` that `fill(source, target)` writes in pieces.
fn in_pieces<S: Scalar, T: Scalar>(
    (pool, x): (Pool, &Tensor),
    fill: &(dyn Fn(&[S], &mut [T]) + Sync),
) -> Result<Tensor> {
    let (mut result, source) = (Tensor::scratch(T::DTYPE, x.shape())?, x.values());
    if x.len() < 4 * TASK {
        fill(source, result.values_mut());
        return Ok(result);
    }
    pool.for_chunks(result.values_mut(), 2 * TASK, |index, target| {
        fill(&source[index * 2 * TASK..][..target.len()], target);
    });
    Ok(result)
}

fn convert<S: Scalar + Copy, T: Scalar>(
    job: (Pool, &Tensor),
    function: impl Fn(S) -> T + Sync,
) -> Result<Tensor> {
    in_pieces(job, &|source: &[S], target: &mut [T]| {
        target.iter_mut().zip(source).for_each(|(out, &value)| *out = function(value));
    })
}

/// [`convert`], compiled for each instruction set. It is for the pairs that images and models use.
fn convert_quickly<S: Scalar + Copy, T: Scalar>(
    job: (Pool, &Tensor),
    function: impl Fn(S) -> T + Sync,
) -> Result<Tensor> {
    in_pieces(job, &|source: &[S], target: &mut [T]| {
        Isa::current().vectorised(
            #[inline(always)]
            || {
                for (out, &value) in target.iter_mut().zip(source) {
                    *out = function(value);
                }
            },
        );
    })
}

/// NaN and floats out of range give the least integer, as they do in TensorFlow on x86.
fn float_to_integer<S: Scalar + Copy + Into<f64> + Truncate<i32> + Truncate<i64>>(
    job: (Pool, &Tensor),
    dtype: DType,
) -> Result<Tensor> {
    match widen(dtype) {
        DType::I32 => convert_quickly(job, <S as Truncate<i32>>::truncate),
        DType::I64 => convert_quickly(job, <S as Truncate<i64>>::truncate),
        _ => convert(job, |value: S| match value.into() {
            value if value >= 0.0 => value as u64,
            value => Truncate::<i64>::truncate(value) as u64,
        }),
    }
}

/// `x` as another dtype, by the rules of `Cast`.
#[inline]
pub fn cast(x: Tensor, dtype: DType) -> Result<Tensor> {
    cast_on(Pool::INLINE, x, dtype)
}

/// [`cast`], shared among threads. Rare pairs take more than one step.
pub fn cast_on(pool: Pool, x: Tensor, dtype: DType) -> Result<Tensor> {
    use DType::{BF16, Bool, C64, C128, F16, F32, F64, I8, I16, I32, U8, U16};
    let (from, to, job) = (x.dtype().storage(), dtype.storage(), (pool, &x));
    let closer = match (from, to) {
        _ if x.dtype() == dtype => return Ok(x),
        _ if from == to => return Ok(x.reinterpret(dtype)),
        _ if !from.is_plain() || !to.is_plain() => {
            return Err(status!(Unimplemented, "Cast {} to {dtype} is not supported", x.dtype()));
        }
        (F16, _) => in_pieces(job, &f16::widen),
        (BF16, _) => in_pieces(job, &bf16::widen),
        (Bool, F32) => convert(job, |value: bool| f32::from(value)),
        (Bool, _) => convert(job, |value: bool| i32::from(value)),
        (C64, F32) => convert(job, |z: c64| z.re),
        (C64, _) => convert(job, |z: c64| c128::new(z.re.into(), z.im.into())),
        (C128, C64) => convert(job, |z: c128| c64::new(z.re as f32, z.im as f32)),
        (C128, _) => convert(job, |z: c128| z.re),
        (F32, F16) => in_pieces(job, &f16::narrow),
        (F32, BF16) => in_pieces(job, &bf16::narrow),
        (_, F16 | BF16) => cast_on(pool, x, F32),
        (F32, C64) => convert(job, |value: f32| c64::from(value)),
        (F64, C64 | C128) => convert(job, |value: f64| c128::from(value)),
        (_, C64 | C128) => cast_on(pool, x, F64),
        (F32, F64) => convert_quickly(job, |value: f32| f64::from(value)),
        (F64, F32) => convert_quickly(job, |value: f64| value as f32),
        (_, Bool) => dispatch!(from, real, S => convert(job, |value: S| value != S::default())),
        (F32, I32 | U8 | I8 | I16 | U16) => dispatch!(to, [i32, u8, i8, i16, u16], T => {
            convert_quickly(job, |value: f32| -> T { Truncate::<i32>::truncate(value).as_() })
        }),
        (U8, F32) => convert_quickly(job, |value: u8| f32::from(value)),
        (F32, _) => float_to_integer::<f32>(job, to),
        (F64, _) => float_to_integer::<f64>(job, to),
        _ => dispatch!(from, integer, S => {
            dispatch!(to, [f32, f64, i8, i16, i32, i64, u8, u16, u32, u64], T => {
                convert(job, <S as AsPrimitive<T>>::as_)
            })
        }),
    };
    cast_on(pool, closer?, dtype)
}

/// The bits of a float's mantissa, or of a complex number's part.
fn precision(dtype: DType) -> Option<u32> {
    match dtype {
        DType::BF16 => Some(bf16::MANTISSA_DIGITS),
        DType::F16 => Some(f16::MANTISSA_DIGITS),
        DType::F32 | DType::C64 => Some(f32::MANTISSA_DIGITS),
        DType::F64 | DType::C128 => Some(f64::MANTISSA_DIGITS),
        _ => None,
    }
}

fn cast_kernel(setup: &Setup) -> KernelResult {
    let dtype = setup.output_dtype(0);
    let kept = precision(dtype).filter(|&kept| Some(kept) < precision(setup.input_dtype(0)));
    let (true, Some(kept)) = (setup.attrs.bool("Truncate")?, kept) else {
        return kernel(move |call| cast_on(call.pool, call.take(0), dtype));
    };
    let mask = u64::MAX << (f64::MANTISSA_DIGITS - kept);
    let cut = move |x: f64| if x.is_nan() { x } else { f64::from_bits(x.to_bits() & mask) };
    kernel(move |call| {
        let exact = cast(call.take(0), DType::C128)?;
        cast(convert((call.pool, &exact), |z: c128| c128::new(cut(z.re), cut(z.im)))?, dtype)
    })
}

fn cast_shape(infer: &mut Infer) -> Result<()> {
    shapes::unchanged(infer)?;
    let (input, output) = (infer.inputs[0], &mut infer.outputs[0]);
    if input.dtype.is_integer()
        && matches!(output.dtype, DType::I32 | DType::I64)
        && let Some(ints) = input.ints()
    {
        let wrap = |n: i64| if output.dtype == DType::I32 { i64::from(n as i32) } else { n };
        let ints = ints.into_iter().map(|int| int.map(wrap)).collect();
        output.set_ints(ints);
    }
    Ok(())
}

fn same_precision(setup: &Setup) -> Result<DType> {
    let (from, to) = (setup.input_dtype(0), setup.output_dtype(0));
    ensure!(precision(from) == precision(to), "Tout is {to}, which does not go with {from}");
    Ok(to)
}

#[derive(Clone, Copy)]
enum Part {
    Real,
    Imaginary,
    Angle,
    Size,
}

fn complex_part(setup: &Setup, part: Part) -> KernelResult {
    same_precision(setup)?;
    kernel(move |call| {
        let job = (call.pool, &call.inputs[0]);
        dispatch!(job.1.dtype(), [c64, c128], T => match part {
            Part::Real => convert(job, |z: T| z.re),
            Part::Imaginary => convert(job, |z: T| z.im),
            Part::Angle => in_pieces(job, &|numbers: &[T], angles| {
                angles.iter_mut().zip(numbers).for_each(|(angle, z)| *angle = z.im);
                atan2(Isa::current(), angles, &numbers.iter().map(|z| z.re).collect::<Vec<_>>());
            }),
            // The squares of float32 cannot overflow in float64.
            Part::Size if T::DTYPE == DType::C64 => convert_quickly(job, |z: c64| {
                let size = (f64::from(z.re).powi(2) + f64::from(z.im).powi(2)).sqrt() as f32;
                if z.re.is_infinite() | z.im.is_infinite() { f32::INFINITY } else { size }
            }),
            Part::Size => convert(job, c128::norm),
        })
    })
}

fn complex(setup: &Setup) -> KernelResult {
    same_precision(setup)?;
    kernel(move |call| {
        let shape = broadcast_shapes(call.inputs[0].shape(), call.inputs[1].shape())?;
        dispatch!(call.inputs[0].dtype(), [f32, f64], T => {
            let mut part = |input: usize| match call.inputs[input].shape() == &shape[..] {
                true => Ok(call.take(input)),
                false => Walk::expand::<T>(call.take(input), &shape),
            };
            let (real, imaginary) = (part(0)?, part(1)?);
            let (real, imaginary) = (real.values::<T>(), imaginary.values::<T>());
            Tensor::from_fn(&shape, |at| num_complex::Complex::new(real[at], imaginary[at]))
        })
    })
}
