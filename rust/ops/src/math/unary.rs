//! Functions of one tensor, element by element.

use num_traits::{Signed, Zero};
use tinytf_compute::vecmath::{Smooth, Unary};
use tinytf_compute::{Activation, Isa, Pool};

use super::number::{Number, by_type, wide, wide_by_element};
use super::{COSTLY_TASK, TASK, special};
use crate::prelude::*;

macro_rules! unary {
    ($name:literal, $types:literal, $build:expr) => {
        Op::new(concat!($name, "(x: T) -> y: T; T: ", $types), shapes::unchanged, $build)
    };
}

/// A row from a function's SIMD form, if it has one, and its real form.
macro_rules! analytic {
    ($name:literal, $simd:expr, $real:expr) => {
        unary!($name, "floating", |setup| floating(setup, $simd, $real))
    };
}

/// A row from a function's series, its SIMD form in f32 if it has one, and its complex form.
macro_rules! smooth {
    ($name:ident, $simd:expr, $complex:expr) => {
        Op::new(
            concat!(stringify!($name), "(x: T) -> y: T; T: {floating, complex}"),
            shapes::unchanged,
            |setup| smooth(setup, Smooth::$name, $simd, $complex),
        )
    };
}

macro_rules! classify {
    ($name:literal, $test:ident) => {
        Op::new(concat!($name, "(x: T) -> y: bool; T: floating"), shapes::unchanged, |setup| {
            wide(setup, |call| {
                let x = &call.inputs[0];
                by_type!(x.dtype(), float, T => {
                    let values = x.values::<T>();
                    Tensor::from_fn(x.shape(), |at| values[at].$test())
                })
            })
        })
    };
}

const SIGMOID: Option<Unary> = Some(Unary::Activation(Activation::Sigmoid));
const TANH: Option<Unary> = Some(Unary::Activation(Activation::Tanh));

pub(super) const OPS: &[Op] = &[
    unary!("Abs", "{floating, index, int8, int16}", |setup| wide_by_element(setup, abs)),
    unary!("Neg", "{floating, complex, index, int8, int16}", |setup| wide_by_element(setup, neg)),
    unary!("Sign", "{floating, complex, index, int8, int16}", |setup| wide_by_element(setup, sign)),
    unary!("Square", "number", |setup| wide_by_element(setup, square)),
    unary!("Round", "{floating, complex, index, int8, int16}", round),
    unary!("Reciprocal", "{floating, complex, index, int8, int16}", reciprocal),
    unary!("Inv", "{floating, complex, index, int8, int16}", reciprocal),
    analytic!("Rint", Some(Unary::Round), f64::round_ties_even),
    analytic!("Floor", Some(Unary::Floor), f64::floor),
    analytic!("Ceil", Some(Unary::Ceil), f64::ceil),
    smooth!(Sqrt, Some(Unary::Sqrt), c128::sqrt),
    smooth!(Rsqrt, Some(Unary::Rsqrt), |z| z.sqrt().finv()),
    smooth!(Exp, Some(Unary::Exp), c128::exp),
    smooth!(Expm1, Some(Unary::Expm1), |z| z.exp() - 1.0),
    smooth!(Log, Some(Unary::Log), c128::ln),
    smooth!(Log1p, Some(Unary::Log1p), |z| (z + 1.0).ln()),
    smooth!(Sigmoid, SIGMOID, |z| (1.0 + (-z).exp()).finv()),
    smooth!(Sin, None, c128::sin),
    smooth!(Cos, None, c128::cos),
    smooth!(Tan, None, |z| -c128::I * special::complex_tanh(c128::I * z)),
    smooth!(Asin, None, c128::asin),
    smooth!(Acos, None, c128::acos),
    smooth!(Atan, None, c128::atan),
    smooth!(Sinh, None, c128::sinh),
    smooth!(Cosh, None, c128::cosh),
    smooth!(Tanh, TANH, special::complex_tanh),
    smooth!(Asinh, None, c128::asinh),
    smooth!(Acosh, None, c128::acosh),
    smooth!(Atanh, None, c128::atanh),
    analytic!("Erf", Some(Unary::Erf), libm::erf),
    analytic!("Erfc", Some(Unary::Erfc), libm::erfc),
    analytic!("Erfinv", None, special::erfinv),
    analytic!("Ndtri", None, special::ndtri),
    analytic!("Lgamma", None, libm::lgamma),
    analytic!("Digamma", None, special::digamma),
    analytic!("BesselI0", None, |x| special::scaled_bessel(0.0, x) * x.abs().exp()),
    analytic!("BesselI1", None, |x| special::scaled_bessel(1.0, x) * x.abs().exp()),
    analytic!("BesselI0e", None, |x| special::scaled_bessel(0.0, x)),
    analytic!("BesselI1e", None, |x| special::scaled_bessel(1.0, x)),
    classify!("IsNan", is_nan),
    classify!("IsInf", is_infinite),
    classify!("IsFinite", is_finite),
    Op::new(
        "Conj(input: T) -> output: T; T: complex = complex64",
        shapes::unchanged,
        |setup| dispatch!(setup.input_dtype(0), [c64, c128], T => kernel(|call| map(call, |z: T| z.conj()))),
    ),
    Op::new(
        "CheckNumerics(tensor: T) -> output: T; T: floating; message: string",
        shapes::unchanged,
        check_numerics,
    )
    .stateful(),
    Op::new(
        "CheckNumericsV2(tensor: T) -> output: T; T: floating; message: string",
        shapes::unchanged,
        check_numerics,
    )
    .stateful(),
];

type Fill<'a> = &'a (dyn Fn(Option<&[f32]>, &mut [f32]) + Sync);

/// Fills a tensor like `x`, which is f32, by calls of `fill(source, target)` on chunks. There is no
/// source if `x` itself is overwritten.
#[inline]
pub fn rewrite_f32(mut x: Tensor, chunk: usize, pool: Pool, fill: Fill) -> Result<Tensor> {
    let source = match x.is_unique() {
        true => None,
        false => Some(Tensor::scratch(DType::F32, x.shape())?),
    };
    let source = source.map(|fresh| std::mem::replace(&mut x, fresh));
    let source = source.as_ref().map(Tensor::values::<f32>);
    if x.len() < 2 * chunk {
        fill(source, x.values_mut());
    } else {
        pool.for_chunks(x.values_mut(), chunk, |index, target| {
            fill(source.map(|source| &source[index * chunk..][..target.len()]), target);
        });
    }
    Ok(x)
}

pub fn map_f32(x: Tensor, function: Unary, pool: Pool) -> Result<Tensor> {
    let (isa, chunk) = (Isa::current(), if function.is_costly() { COSTLY_TASK } else { TASK });
    rewrite_f32(x, chunk, pool, &|source, target| function.apply(isa, source, target))
}

fn map_chunks<T: Element>(call: &mut Call, work: &(dyn Fn(&mut [T]) + Sync)) -> Result<Tensor> {
    let mut x = call.take(0);
    if x.len() < 2 * COSTLY_TASK {
        x = x.into_unique()?;
        work(x.values_mut());
        return Ok(x);
    }
    // A shared input is copied a chunk at a time, which is then still in the cache.
    let fresh = (!x.is_unique()).then(|| Tensor::scratch(x.dtype(), x.shape())).transpose()?;
    let source = fresh.map(|fresh| std::mem::replace(&mut x, fresh));
    call.pool.for_chunks(x.values_mut::<T>(), COSTLY_TASK / 2, |index, values| {
        if let Some(source) = &source {
            values.clone_from_slice(&source.values()[index * COSTLY_TASK / 2..][..values.len()]);
        }
        work(values);
    });
    Ok(x)
}

/// A function of the first input, which is overwritten if it can be.
pub fn map<T: Element + Copy>(call: &mut Call, function: impl Fn(T) -> T + Sync) -> Result<Tensor> {
    map_chunks(call, &|values: &mut [T]| values.iter_mut().for_each(|x| *x = function(*x)))
}

/// A function of a float, which f32 computes through f64 unless there is a SIMD form.
pub fn floating(
    setup: &Setup,
    simd: Option<Unary>,
    real: impl Fn(f64) -> f64 + Send + Sync + 'static,
) -> KernelResult {
    fn build(
        setup: &Setup,
        simd: Option<Unary>,
        real: Box<dyn Fn(f64) -> f64 + Send + Sync>,
    ) -> KernelResult {
        wide_by_element(setup, move |call| match (call.inputs[0].dtype(), simd) {
            (DType::F32, Some(simd)) => map_f32(call.take(0), simd, call.pool),
            (DType::F32, None) => map(call, |x: f32| real(x.into()) as f32),
            (dtype, _) => dispatch!(dtype, [f64], T => map::<T>(call, &real)),
        })
    }
    build(setup, simd, Box::new(real))
}

pub fn map_smooth(call: &mut Call, function: Smooth) -> Result<Tensor> {
    by_type!(call.inputs[0].dtype(), float, T => {
        map_chunks(call, &|values: &mut [T]| function.apply(Isa::current(), values))
    })
}

fn smooth(
    setup: &Setup,
    function: Smooth,
    simd: Option<Unary>,
    complex: fn(c128) -> c128,
) -> KernelResult {
    wide_by_element(setup, move |call| match (call.inputs[0].dtype(), simd) {
        (DType::F32, Some(simd)) => map_f32(call.take(0), simd, call.pool),
        (DType::C128, _) => map(call, complex),
        _ => map_smooth(call, function),
    })
}

fn reciprocal(setup: &Setup) -> KernelResult {
    match setup.input_dtype(0).is_complex() {
        true => wide_by_element(setup, |call| map(call, c128::finv)),
        false => floating(setup, Some(Unary::Reciprocal), f64::recip),
    }
}

fn round(setup: &Setup) -> KernelResult {
    match setup.input_dtype(0).is_integer() {
        true => crate::basic::forward(setup),
        false => floating(setup, Some(Unary::Round), f64::round_ties_even),
    }
}

fn abs(call: &mut Call) -> Result<Tensor> {
    match call.inputs[0].dtype() {
        DType::F32 => map_f32(call.take(0), Unary::Abs, call.pool),
        DType::F64 => map(call, f64::abs),
        dtype => dispatch!(dtype, [i32, i64], T => map(call, T::wrapping_abs)),
    }
}

fn neg(call: &mut Call) -> Result<Tensor> {
    match call.inputs[0].dtype() {
        DType::F32 => map_f32(call.take(0), Unary::Neg, call.pool),
        dtype @ (DType::F64 | DType::C128) => {
            dispatch!(dtype, [f64, c128], T => map(call, |x: T| -x))
        }
        dtype => dispatch!(dtype, [i32, i64], T => map(call, T::wrapping_neg)),
    }
}

pub fn square(call: &mut Call) -> Result<Tensor> {
    match call.inputs[0].dtype() {
        DType::F32 => map_f32(call.take(0), Unary::Square, call.pool),
        dtype => dispatch!(dtype, [i32, i64, u64, f64, c128], T => map(call, |x: T| x.times(x))),
    }
}

fn sign(call: &mut Call) -> Result<Tensor> {
    match call.inputs[0].dtype() {
        DType::C128 => map(call, |z: c128| if z.is_zero() { z } else { z / z.norm() }),
        dtype => dispatch!(dtype, [f32, f64, i32, i64], T => {
            map(call, |x: T| if x.is_zero() { T::zero() } else { Signed::signum(&x) })
        }),
    }
}

fn check_numerics(setup: &Setup) -> KernelResult {
    let message = String::from_utf8_lossy(setup.attrs.bytes("message")?).into_owned();
    wide(setup, move |call| {
        let x = call.take(0);
        let found = by_type!(x.dtype(), float, T => {
            let note = |(inf, nan), x: &T| (inf | x.is_infinite(), nan | x.is_nan());
            Ok(x.values::<T>().iter().fold((false, false), note))
        });
        let kinds = match found? {
            (false, false) => return Ok(x),
            (true, false) => "Inf",
            (false, true) => "NaN",
            (true, true) => "Inf and NaN",
        };
        Err(invalid!("{message} : Tensor had {kinds} values"))
    })
}
