//! Conversions that let one float kernel serve every real dtype.

use num_traits::AsPrimitive;

use crate::prelude::*;

pub(super) fn to_f32(tensor: &Tensor) -> Result<Tensor> {
    crate::math::cast(tensor.clone(), DType::F32)
}

pub(super) fn from_f32(floats: Tensor, dtype: DType) -> Result<Tensor> {
    match dtype {
        DType::F32 => Ok(floats),
        _ => from_f64(dtype, floats.shape(), &to_f64(&floats)?),
    }
}

pub(super) fn to_f64(tensor: &Tensor) -> Result<Vec<f64>> {
    dispatch!(tensor.dtype(), real, T => {
        Ok(tensor.values::<T>().iter().map(|value| value.as_()).collect())
    })
}

/// `values` must fill `shape`. Integers saturate.
pub(super) fn from_f64(dtype: DType, shape: &[usize], values: &[f64]) -> Result<Tensor> {
    let mut tensor = Tensor::scratch(dtype, shape)?;
    dispatch!(dtype, real, T => {
        for (out, value) in tensor.values_mut::<T>().iter_mut().zip(values) {
            *out = value.as_();
        }
        Ok(tensor)
    })
}

/// The value of a real scalar; `role` names it in the error.
pub(super) fn scalar_f32(tensor: &Tensor, role: &str) -> Result<f32> {
    tensor.dims::<0>(role)?;
    to_f32(tensor)?.item()
}
