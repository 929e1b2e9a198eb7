//! Conversion between dtypes, and between complex numbers and their parts.

use num_traits::AsPrimitive;

use super::broadcast::Walk;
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
    part!("Real", "input", "output", |z| z.re),
    part!("Imag", "input", "output", |z| z.im),
    part!("Angle", "input", "output", c128::arg),
    part!("ComplexAbs", "x", "y", c128::norm),
];

fn convert<S: Scalar + Copy, T: Scalar>(x: &Tensor, function: impl Fn(S) -> T) -> Result<Tensor> {
    let mut result = Tensor::scratch(T::DTYPE, x.shape())?;
    for (out, &value) in result.values_mut().iter_mut().zip(x.values::<S>()) {
        *out = function(value);
    }
    Ok(result)
}

/// NaN and floats out of range give the least integer, as they do in TensorFlow on x86.
fn float_to_integer<S: Scalar + Copy + Into<f64>>(x: &Tensor, dtype: DType) -> Result<Tensor> {
    let long = |value: f64| if value < i64::MAX as f64 { value as i64 } else { i64::MIN };
    let short = |value: f64| if value < 2_147_483_648.0 { value as i32 } else { i32::MIN };
    match widen(dtype) {
        DType::I32 => convert(x, |value: S| short(value.into())),
        DType::I64 => convert(x, |value: S| long(value.into())),
        _ => convert(x, |value: S| match value.into() {
            value if value >= 0.0 => value as u64,
            value => long(value) as u64,
        }),
    }
}

/// `x` as another dtype, by the rules of `Cast`. Rare pairs take more than one step.
pub fn cast(x: Tensor, dtype: DType) -> Result<Tensor> {
    use DType::{BF16, Bool, C64, C128, F16, F32, F64};
    let (from, to) = (x.dtype().storage(), dtype.storage());
    let closer = match (from, to) {
        _ if x.dtype() == dtype => return Ok(x),
        _ if from == to => return Ok(x.reinterpret(dtype)),
        _ if !from.is_plain() || !to.is_plain() => {
            return Err(status!(Unimplemented, "Cast {} to {dtype} is not supported", x.dtype()));
        }
        (F16, _) => convert(&x, f16::to_f32),
        (BF16, _) => convert(&x, bf16::to_f32),
        (Bool, F32) => convert(&x, |value: bool| f32::from(value)),
        (Bool, _) => convert(&x, |value: bool| i32::from(value)),
        (C64, _) => convert(&x, |z: c64| c128::new(z.re.into(), z.im.into())),
        (C128, C64) => convert(&x, |z: c128| c64::new(z.re as f32, z.im as f32)),
        (C128, _) => convert(&x, |z: c128| z.re),
        (F32, F16) => convert(&x, f16::from_f32),
        (F32, BF16) => convert(&x, bf16::from_f32),
        (_, F16 | BF16) => cast(x, F32),
        (F64, C64 | C128) => convert(&x, |value: f64| c128::from(value)),
        (_, C64 | C128) => cast(x, F64),
        (F32, F64) => convert(&x, |value: f32| f64::from(value)),
        (F64, F32) => convert(&x, |value: f64| value as f32),
        (_, Bool) => dispatch!(from, real, S => convert(&x, |value: S| value != S::default())),
        (F32, _) => float_to_integer::<f32>(&x, to),
        (F64, _) => float_to_integer::<f64>(&x, to),
        _ => dispatch!(from, integer, S => {
            dispatch!(to, [f32, f64, i8, i16, i32, i64, u8, u16, u32, u64], T => {
                convert(&x, <S as AsPrimitive<T>>::as_)
            })
        }),
    };
    cast(closer?, dtype)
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
        return kernel(move |call| cast(call.take(0), dtype));
    };
    let mask = u64::MAX << (f64::MANTISSA_DIGITS - kept);
    let cut = move |x: f64| if x.is_nan() { x } else { f64::from_bits(x.to_bits() & mask) };
    kernel(move |call| {
        let exact = cast(call.take(0), DType::C128)?;
        cast(convert(&exact, |z: c128| c128::new(cut(z.re), cut(z.im)))?, dtype)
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

fn complex_part(setup: &Setup, part: fn(c128) -> f64) -> KernelResult {
    let dtype = same_precision(setup)?;
    kernel(move |call| cast(convert(&cast(call.take(0), DType::C128)?, part)?, dtype))
}

fn complex(setup: &Setup) -> KernelResult {
    let dtype = same_precision(setup)?;
    kernel(move |call| {
        let shape = broadcast_shapes(call.inputs[0].shape(), call.inputs[1].shape())?;
        let mut part = |input| Walk::expand::<f64>(cast(call.take(input), DType::F64)?, &shape);
        let (real, imaginary) = (part(0)?, part(1)?);
        let (real, imaginary) = (real.values::<f64>(), imaginary.values::<f64>());
        cast(Tensor::from_fn(&shape, |at| c128::new(real[at], imaginary[at]))?, dtype)
    })
}
