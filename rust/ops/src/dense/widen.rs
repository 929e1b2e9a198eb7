//! Kernels here compute in float32, float64, int32, int64 or complex numbers. Other dtypes are
//! converted.

use crate::math::{cast, cast_on};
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
wide_floats!(f32, f64);

macro_rules! wide_integers {
    ($($type:ty),+) => {$(
        impl Wide for $type {
            #[inline]
            fn multiply_add(self, factor: Self, sum: Self) -> Self {
                self.wrapping_mul(factor).wrapping_add(sum)
            }
        }
    )+};
}
wide_integers!(i32, i64);

pub(super) fn wide_dtype(dtype: DType) -> DType {
    match dtype {
        DType::F16 | DType::BF16 => DType::F32,
        _ if dtype.is_integer() && dtype.width() <= 4 && dtype != DType::U32 => DType::I32,
        _ if dtype.is_integer() => DType::I64,
        _ => dtype,
    }
}

struct Widened<K> {
    kernel: K,
    inputs: std::ops::Range<usize>,
    dtype: DType,
}

impl<K: Kernel> Kernel for Widened<K> {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        for input in self.inputs.clone().filter(|&input| !self.kernel.has_absorbed(input)) {
            call.inputs[input] = cast_on(call.pool, call.take(input), wide_dtype(self.dtype))?;
        }
        let first = outputs.len();
        self.kernel.run(call, outputs)?;
        for output in &mut outputs[first..] {
            *output = cast_on(call.pool, std::mem::take(output), self.dtype)?;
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

/// A constant input that is worth packing for the float32 kernels, as float32.
pub(super) fn constant_weights(setup: &Setup, input: usize) -> Result<Option<Tensor>> {
    let dtypes = [setup.output_dtype(0), setup.input_dtype(input)];
    let is_single = dtypes.map(wide_dtype) == [DType::F32; 2];
    let weights = setup.constant(input).filter(|weights| is_single && !weights.is_empty());
    weights.map(|weights| cast(weights.clone(), DType::F32)).transpose()
}
