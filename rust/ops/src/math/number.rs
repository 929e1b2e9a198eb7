//! The six types that arithmetic is compiled for, and how the other dtypes reach them.

use num_traits::{Bounded, FromPrimitive, Num};
use tinytf_compute::Pool;

use super::{cast, cast_on};
use crate::IntoOutputs;
use crate::prelude::*;

/// A number whose arithmetic wraps if it is an integer.
pub trait Number: Scalar + Copy + Num + FromPrimitive {
    fn plus(self, other: Self) -> Self {
        self + other
    }

    fn minus(self, other: Self) -> Self {
        self - other
    }

    fn times(self, other: Self) -> Self {
        self * other
    }

    fn conjugate(self) -> Self {
        self
    }

    /// Integers are truncated.
    fn of(value: f64) -> Self {
        Self::from_f64(value).unwrap_or_default()
    }
}

impl Number for f32 {}
impl Number for f64 {}

impl Number for c128 {
    fn conjugate(self) -> Self {
        self.conj()
    }
}

macro_rules! wrapping {
    ($($type:ty),*) => {$(
        impl Number for $type {
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }

            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }
        }
    )*};
}
wrapping!(i32, i64, u64);

/// Like `dispatch!`, over the types that [`wide`] leaves.
macro_rules! by_type {
    ($dtype:expr, float, $($rest:tt)+) => { dispatch!($dtype, [f32, f64], $($rest)+) };
    ($dtype:expr, inexact, $($rest:tt)+) => { dispatch!($dtype, [f32, f64, c128], $($rest)+) };
    ($dtype:expr, integer, $($rest:tt)+) => { dispatch!($dtype, [i32, i64, u64], $($rest)+) };
    ($dtype:expr, real, $($rest:tt)+) => {
        dispatch!($dtype, [f32, f64, i32, i64, u64], $($rest)+)
    };
    ($dtype:expr, number, $($rest:tt)+) => {
        dispatch!($dtype, [f32, f64, i32, i64, u64, c128], $($rest)+)
    };
}
pub(super) use by_type;

/// The larger; NaN if either is.
#[inline]
pub fn larger<T: PartialOrd>(a: T, b: T) -> T {
    if a > b || a.partial_cmp(&a).is_none() { a } else { b }
}

/// The smaller; NaN if either is.
#[inline]
pub fn smaller<T: PartialOrd>(a: T, b: T) -> T {
    if a < b || a.partial_cmp(&a).is_none() { a } else { b }
}

/// The dtype that `dtype` is computed in, which holds all of its values.
pub fn widen(dtype: DType) -> DType {
    match dtype.storage() {
        DType::F16 | DType::BF16 => DType::F32,
        DType::I8 | DType::I16 | DType::U8 | DType::U16 => DType::I32,
        DType::U32 => DType::I64,
        DType::C64 => DType::C128,
        other => other,
    }
}

/// The least or greatest finite value of a real dtype, as a widened scalar.
pub fn limit(dtype: DType, greatest: bool) -> Result<Tensor> {
    let value = dispatch!(dtype, real, T => {
        let (low, high): (T, T) = (Bounded::min_value(), Bounded::max_value());
        Ok(Tensor::scalar(if greatest { high } else { low }))
    });
    cast(value?, widen(dtype))
}

/// So many elements are widened at once where that can be done in parts. They stay in the cache.
const SLAB: usize = 1 << 13;

struct Widened {
    inner: Box<dyn Kernel>,
    dtypes: Vec<DType>,
    is_elementwise: bool,
}

impl Widened {
    fn run_whole(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        for input in call.inputs.iter_mut() {
            let dtype = widen(input.dtype());
            *input = cast_on(call.pool, std::mem::take(input), dtype)?;
        }
        let first = outputs.len();
        self.inner.run(call, outputs)?;
        for (output, &dtype) in outputs[first..].iter_mut().zip(&self.dtypes) {
            *output = cast_on(call.pool, std::mem::take(output), dtype)?;
        }
        Ok(())
    }

    /// For inputs that are scalars or have `shape`.
    fn run_in_slabs(&self, call: &Call, shape: &[usize]) -> Result<Tensor> {
        let (mut result, width) = (Tensor::scratch(self.dtypes[0], shape)?, self.dtypes[0].width());
        let (inputs, failure) = (&*call.inputs, std::sync::OnceLock::new());
        call.pool.for_chunks(result.bytes_mut(), SLAB * width, |slab, target| {
            let part = |x: &Tensor| match x.rank() {
                0 => Ok(x.clone()),
                _ => x.view(slab * SLAB, &[target.len() / width]),
            };
            let (parts, mut outputs) =
                (inputs.iter().map(part).collect::<Result<Vec<_>>>(), Vec::new());
            let done = parts.and_then(|mut parts| {
                self.run_whole(&mut Call { inputs: &mut parts, pool: Pool::INLINE }, &mut outputs)
            });
            match done {
                Ok(()) => target.copy_from_slice(outputs[0].bytes()),
                Err(error) => drop(failure.set(error)),
            }
        });
        failure.into_inner().map_or(Ok(result), Err)
    }
}

impl Kernel for Widened {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        let large = call.inputs.iter().find(|x| self.is_elementwise && x.len() > 2 * SLAB);
        match large.map(Tensor::shape) {
            Some(shape) if call.inputs.iter().all(|x| x.rank() == 0 || x.shape() == shape) => {
                outputs.push(self.run_in_slabs(call, shape)?);
                Ok(())
            }
            _ => self.run_whole(call, outputs),
        }
    }
}

fn around(setup: &Setup, inner: Box<dyn Kernel>, is_elementwise: bool) -> KernelResult {
    let mut facts = setup.inputs.iter().copied().chain(setup.outputs);
    if facts.all(|fact| widen(fact.dtype) == fact.dtype) {
        return Ok(inner);
    }
    let dtypes = setup.outputs.iter().map(|fact| fact.dtype).collect();
    Ok(Box::new(Widened { inner, dtypes, is_elementwise }))
}

/// A kernel that takes and gives only widened dtypes.
pub fn wide<O: IntoOutputs>(
    setup: &Setup,
    run: impl Fn(&mut Call) -> Result<O> + Send + Sync + 'static,
) -> KernelResult {
    around(setup, kernel(run)?, false)
}

/// Like [`wide`], for a kernel that computes each element of its result apart.
pub fn wide_by_element(
    setup: &Setup,
    run: impl Fn(&mut Call) -> Result<Tensor> + Send + Sync + 'static,
) -> KernelResult {
    around(setup, kernel(run)?, true)
}
