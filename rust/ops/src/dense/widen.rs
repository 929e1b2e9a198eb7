//! Kernels here compute in float32, float64, int64 or complex128. Other dtypes are converted.

use num_traits::AsPrimitive;

use crate::prelude::*;

/// The arithmetic of the types that kernels compute in. Integers wrap, so that narrowing a result
/// gives what the narrow type would have.
pub(super) trait Wide: Scalar + Copy {
    fn multiply_add(self, factor: Self, sum: Self) -> Self;
}

macro_rules! wide_floats {
    ($($type:ty),+) => {$(
        impl Wide for $type {
            #[inline]
            fn multiply_add(self, factor: Self, sum: Self) -> Self {
                self * factor + sum
            }
        }
    )+};
}
wide_floats!(f32, f64, c128);

impl Wide for i64 {
    #[inline]
    fn multiply_add(self, factor: Self, sum: Self) -> Self {
        self.wrapping_mul(factor).wrapping_add(sum)
    }
}

pub(super) fn wide_dtype(dtype: DType) -> DType {
    match dtype {
        DType::F16 | DType::BF16 => DType::F32,
        DType::C64 => DType::C128,
        _ if dtype.is_integer() => DType::I64,
        _ => dtype,
    }
}

fn map<A: Scalar + Copy, B: Scalar>(tensor: &Tensor, convert: fn(A) -> B) -> Result<Tensor> {
    let values = tensor.values();
    Tensor::from_fn(tensor.shape(), |position| convert(values[position]))
}

/// Converts to or from a wide dtype.
pub(super) fn convert(tensor: Tensor, dtype: DType) -> Result<Tensor> {
    match (tensor.dtype(), dtype) {
        (from, to) if from == to => Ok(tensor),
        (DType::C64, DType::C128) => map(&tensor, |z: c64| c128::new(z.re.into(), z.im.into())),
        (DType::C128, DType::C64) => map(&tensor, |z: c128| c64::new(z.re as f32, z.im as f32)),
        (DType::F32, DType::F16) => map(&tensor, f16::from_f32),
        (DType::F32, DType::BF16) => map(&tensor, bf16::from_f32),
        (from, DType::F32) => {
            dispatch!(from, [f16, bf16, i8, u8], T => map::<T, f32>(&tensor, T::as_))
        }
        (from, DType::I64) => dispatch!(from, integer, T => map::<T, i64>(&tensor, T::as_)),
        (DType::I64, to) => dispatch!(to, integer, T => map::<i64, T>(&tensor, i64::as_)),
        (from, to) => Err(invalid!("a result of dtype {to} cannot be computed from {from}")),
    }
}

struct Widened<K> {
    kernel: K,
    inputs: std::ops::Range<usize>,
    dtype: DType,
}

impl<K: Kernel> Kernel for Widened<K> {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        for input in self.inputs.clone() {
            call.inputs[input] = convert(call.take(input), wide_dtype(self.dtype))?;
        }
        let first = outputs.len();
        self.kernel.run(call, outputs)?;
        for output in &mut outputs[first..] {
            *output = convert(std::mem::take(output), self.dtype)?;
        }
        Ok(())
    }

    fn has_absorbed(&self, input: usize) -> bool {
        self.kernel.has_absorbed(input)
    }

    fn flops(&self, inputs: &[&[usize]], outputs: &[Tensor]) -> u64 {
        self.kernel.flops(inputs, outputs)
    }
}

/// `kernel`, given `inputs` in the wide dtype of its outputs.
pub(super) fn widened(
    setup: &Setup,
    inputs: std::ops::Range<usize>,
    kernel: impl Kernel + 'static,
) -> KernelResult {
    let dtype = setup.output_dtype(0);
    let wide = wide_dtype(dtype);
    if dtype == wide && inputs.clone().all(|input| setup.input_dtype(input) == wide) {
        return Ok(Box::new(kernel));
    }
    Ok(Box::new(Widened { kernel, inputs, dtype }))
}

/// A constant input that is worth packing for the float32 kernels.
pub(super) fn constant_weights<'a>(setup: &'a Setup, input: usize) -> Option<&'a Tensor> {
    let is_f32 = setup.output_dtype(0) == DType::F32 && setup.input_dtype(input) == DType::F32;
    setup.constant(input).filter(|weights| is_f32 && !weights.is_empty())
}
