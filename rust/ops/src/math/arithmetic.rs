//! Arithmetic on two tensors that broadcast, and sums of many.

use std::num::Wrapping;

use num_traits::{Float, Zero};
use tinytf_compute::vecmath::{Binary, Unary, atan2};
use tinytf_compute::{Isa, Pool};

use super::broadcast::{combine, combine_f32, update_blocks};
use super::halves::combine_halves;
use super::number::{Number, by_type, larger, smaller, wide, wide_by_element};
use super::rows::row_width;
use super::{special, unary};
use crate::containers::TensorList;
use crate::prelude::*;

macro_rules! binary {
    ($name:literal, $types:literal, $run:expr) => {
        binary!($name, $types, $run, shapes::broadcast)
    };
    ($name:literal, $types:literal, $run:expr, ints: $exact:expr) => {
        binary!($name, $types, $run, |infer| integer_shape(infer, $exact))
    };
    ($name:literal, $types:literal, $run:expr, $shape:expr) => {
        Op::new(concat!($name, "(x: T, y: T) -> z: T; T: ", $types), $shape, |setup| {
            wide_by_element(setup, $run)
        })
    };
}

/// A sum, difference or product, which the common narrow types do without being widened first.
macro_rules! ring {
    ($name:literal, $types:literal, $function:ident, $exact:ident, $operator:tt) => {
        Op::new(
            concat!($name, "(x: T, y: T) -> z: T; T: ", $types),
            |infer| integer_shape(infer, i64::$exact),
            |setup| match setup.input_dtype(0) {
                DType::C64 => kernel(|call| combine(call, |x: c64, y: c64| x $operator y)),
                DType::U8 => kernel(|call| combine(call, |x: u8, y| (Wrapping(x) $operator Wrapping(y)).0)),
                DType::F16 => kernel(|call| combine_halves::<f16>(call, |x, y| x $operator y)),
                DType::BF16 => kernel(|call| combine_halves::<bf16>(call, |x, y| x $operator y)),
                DType::String => kernel(|call| combine(call, |x: ByteString, y| [x, y].concat().into())),
                _ => wide_by_element(setup, |call| basic(call, Binary::$function)),
            },
        )
    };
}

/// A kernel that gives zero where `$guard` is zero, even if `$value` is NaN there.
macro_rules! zero_where {
    ($guard:ident, |$x:ident, $y:ident| $value:expr) => {
        |call| {
            by_type!(call.inputs[0].dtype(), inexact, T => combine(call, |$x: T, $y: T| {
                if $guard.is_zero() { T::zero() } else { $value }
            }))
        }
    };
}

pub(super) const OPS: &[Op] = &[
    ring!("Add", "{number, string}", Add, checked_add, +),
    ring!("AddV2", "{number, string}", Add, checked_add, +),
    ring!("Sub", "number", Sub, checked_sub, -),
    ring!("Mul", "number", Mul, checked_mul, *),
    binary!("Div", "number", |call| basic(call, Binary::Div), ints: i64::checked_div),
    binary!("RealDiv", "number", real_div),
    binary!("TruncateDiv", "number", truncate_div, ints: i64::checked_div),
    binary!("FloorDiv", "number", floor_div, ints: |x, y| {
        Some(x.checked_div(y)? - i64::from(signs_differ(x % y, y)))
    }),
    binary!("Mod", "{floating, index}", truncate_mod, ints: i64::checked_rem),
    binary!("TruncateMod", "{floating, index}", truncate_mod, ints: i64::checked_rem),
    binary!("FloorMod", "real", floor_mod, ints: |x, y| Some(floored(x.checked_rem(y)?, y))),
    binary!("Maximum", "real", |call| basic(call, Binary::Maximum), ints: |x, y| Some(x.max(y))),
    binary!("Minimum", "real", |call| basic(call, Binary::Minimum), ints: |x, y| Some(x.min(y))),
    binary!("SquaredDifference", "{floating, complex, index}", |call| {
        basic(call, Binary::SquaredDifference)
    }),
    binary!("Pow", "{floating, complex, index, int8, int16}", pow),
    binary!("DivNoNan", "{floating, complex}", zero_where!(y, |x, y| x / y)),
    binary!("MulNoNan", "{floating, complex}", zero_where!(y, |x, y| x * y)),
    binary!("Xdivy", "{floating, complex}", zero_where!(x, |x, y| x / y)),
    binary!("Xlogy", "{floating, complex}", zero_where!(x, |x, y| x * y.ln())),
    binary!("Xlog1py", "{floating, complex}", xlog1py),
    Op::new("Atan2(y: T, x: T) -> z: T; T: floating", shapes::broadcast, |setup| {
        wide_by_element(setup, |call| {
            by_type!(call.inputs[0].dtype(), float, T => {
                update_blocks(call, &|ys: &mut [T], xs| atan2(Isa::current(), ys, xs))
            })
        })
    }),
    Op::new("Polygamma(a: T, x: T) -> z: T; T: {float32, float64}", shapes::broadcast, |setup| {
        real(setup, special::polygamma)
    }),
    Op::new("Zeta(x: T, q: T) -> z: T; T: {float32, float64}", shapes::broadcast, |setup| {
        real(setup, special::zeta)
    }),
    Op::new("AddN(inputs: N * T) -> sum: T; T: {number, variant}", sum_shape, |s| wide(s, add_n)),
    Op::new(
        "AccumulateNV2(inputs: N * T) -> sum: T; T: number; shape: shape",
        |infer| infer.output(infer.attrs.shape("shape")?.clone()),
        |setup| wide(setup, add_n),
    ),
    Op::new(
        "BiasAdd(value: T, bias: T) -> output: T; T: number;
         data_format: {'NHWC', 'NCHW'} = 'NHWC'",
        bias_shape,
        bias_add,
    ),
    Op::new("BiasAddV1(value: T, bias: T) -> output: T; T: number", bias_shape, bias_add),
    Op::new(
        "ClipByValue(t: T, clip_value_min: T, clip_value_max: T) -> output: T; T: number",
        shapes::unchanged,
        |setup| wide(setup, clip),
    ),
    Op::new("Cross(a: T, b: T) -> product: T; T: real", cross_shape, |setup| wide(setup, cross)),
];

/// Broadcasts, and works out the elements that are known.
fn integer_shape(infer: &mut Infer, exact: fn(i64, i64) -> Option<i64>) -> Result<()> {
    shapes::broadcast(infer)?;
    let output = &mut infer.outputs[0];
    if matches!(output.dtype, DType::I32 | DType::I64)
        && let Some(count) = output.shape.element_count()
        && let (Some(left), Some(right)) = (infer.inputs[0].ints(), infer.inputs[1].ints())
        && [left.len(), right.len()].iter().all(|&len| len == 1 || len == count)
    {
        let fits = |&int: &i64| output.dtype == DType::I64 || i32::try_from(int).is_ok();
        let element = |at| exact(left[at % left.len()]?, right[at % right.len()]?).filter(fits);
        let ints = (0..count).map(element).collect();
        output.set_ints(ints);
    }
    Ok(())
}

/// One of the commonest functions of two tensors of a widened dtype.
pub fn apply(function: Binary, left: Tensor, right: Tensor, pool: Pool) -> Result<Tensor> {
    basic(&mut Call { inputs: &mut [left, right], pool }, function)
}

#[inline(always)]
fn basic(call: &mut Call, function: Binary) -> Result<Tensor> {
    let dtype = call.inputs[0].dtype();
    if dtype == DType::F32 {
        return combine_f32(call, function);
    }
    match function {
        Binary::Add => dispatch!(dtype, [i32, i64, u64, f64, c128], T => combine(call, T::plus)),
        Binary::Sub => dispatch!(dtype, [i32, i64, u64, f64, c128], T => combine(call, T::minus)),
        Binary::Mul => dispatch!(dtype, [i32, i64, u64, f64, c128], T => combine(call, T::times)),
        Binary::Div if dtype.is_integer() => truncate_div(call),
        Binary::Div => dispatch!(dtype, [f64, c128], T => combine(call, |x: T, y: T| x / y)),
        Binary::Maximum => dispatch!(dtype, [i32, i64, u64, f64], T => combine(call, larger::<T>)),
        Binary::Minimum => dispatch!(dtype, [i32, i64, u64, f64], T => combine(call, smaller::<T>)),
        Binary::SquaredDifference if dtype == DType::C128 => {
            combine(call, |x: c128, y: c128| (x - y).norm_sqr().into())
        }
        Binary::SquaredDifference => dispatch!(dtype, [i32, i64, f64], T => {
            combine(call, |x: T, y: T| x.minus(y).times(x.minus(y)))
        }),
        Binary::Xor | Binary::Keep => Err(invalid!("{function:?} takes only float32")),
    }
}

fn real_div(call: &mut Call) -> Result<Tensor> {
    ensure!(!call.inputs[0].dtype().is_integer(), "RealDiv takes no integers; use FloorDiv or Div");
    basic(call, Binary::Div)
}

/// A kernel body for a kind of division, which fails on an integer divisor of zero.
macro_rules! division {
    ($call:ident, |$x:ident, $y:ident| $integer:expr, $float:expr) => {{
        let dtype = $call.inputs[0].dtype();
        if !dtype.is_integer() {
            return by_type!(dtype, float, T => combine($call, |$x: T, $y: T| $float));
        }
        by_type!(dtype, integer, T => {
            let by_zero = $call.inputs[1].values::<T>().contains(&0);
            ensure!(!by_zero || $call.inputs[0].is_empty(), "Integer division by zero");
            combine($call, |$x: T, $y: T| $integer)
        })
    }};
}

/// Whether a truncated remainder is on the other side of zero from its divisor.
fn signs_differ<T: Number + PartialOrd>(remainder: T, divisor: T) -> bool {
    !remainder.is_zero() && (remainder < T::zero()) != (divisor < T::zero())
}

fn floored<T: Number + PartialOrd>(remainder: T, divisor: T) -> T {
    if signs_differ(remainder, divisor) { remainder + divisor } else { remainder }
}

fn truncate_div(call: &mut Call) -> Result<Tensor> {
    division!(call, |x, y| x.wrapping_div(y), (x / y).trunc())
}

/// For many integers and one positive divisor, `pick(quotient, remainder)` of each floored division.
/// Multiplying by the divisor's inverse is several times as fast as dividing.
fn by_one_divisor(
    call: &mut Call,
    pick: impl Fn(i64, i64) -> i64 + Sync,
) -> Option<Result<Tensor>> {
    let (dtype, divisor) = (call.inputs[0].dtype(), &call.inputs[1]);
    let suits = matches!(dtype, DType::I32 | DType::I64)
        && divisor.rank() == 0
        && call.inputs[0].len() > 64;
    let divisor = suits.then(|| divisor.to_int().ok())?.filter(|&divisor| divisor > 0)?;
    let inverse = strength_reduce::StrengthReducedU64::new(divisor as u64);
    let divide = |x: i64| {
        // Flipping the bits of a negative number, and then of its quotient, floors.
        let quotient = ((x ^ x >> 63) as u64 / inverse) as i64 ^ x >> 63;
        pick(quotient, x.wrapping_sub(quotient.wrapping_mul(divisor)))
    };
    Some(match dtype {
        DType::I32 => unary::map(call, |x: i32| divide(x.into()) as i32),
        _ => unary::map(call, divide),
    })
}

fn floor_div(call: &mut Call) -> Result<Tensor> {
    if let Some(quotients) = by_one_divisor(call, |quotient, _| quotient) {
        return quotients;
    }
    division!(
        call,
        |x, y| x.wrapping_div(y) - T::from(signs_differ(x.wrapping_rem(y), y)),
        (x / y).floor()
    )
}

fn truncate_mod(call: &mut Call) -> Result<Tensor> {
    division!(call, |x, y| x.wrapping_rem(y), x % y)
}

fn floor_mod(call: &mut Call) -> Result<Tensor> {
    if let Some(remainders) = by_one_divisor(call, |_, remainder| remainder) {
        return remainders;
    }
    division!(call, |x, y| floored(x.wrapping_rem(y), y), floored(x % y, y))
}

fn integer_power<T: Number + Into<i64>>(mut base: T, exponent: T) -> T {
    let (mut power, mut bits) = (T::one(), exponent.into());
    while bits > 0 {
        power = if bits & 1 == 1 { power.times(base) } else { power };
        (base, bits) = (base.times(base), bits >> 1);
    }
    power
}

fn pow(call: &mut Call) -> Result<Tensor> {
    let (exponent, pool) = (&call.inputs[1], call.pool);
    match exponent.dtype() {
        DType::F32 => match (exponent.rank(), exponent.values::<f32>()) {
            (0, [2.0]) => unary::map_f32(call.take(0), Unary::Square, pool),
            (0, [3.0]) => unary::map(call, |x: f32| x * x * x),
            _ => combine(call, f32::powf),
        },
        DType::F64 => combine(call, f64::powf),
        DType::C128 => combine(call, |x: c128, y: c128| match x.is_zero() {
            true if y.re > 0.0 => c128::zero(),
            _ => (y * x.ln()).exp(),
        }),
        dtype => dispatch!(dtype, [i32, i64], T => {
            ensure!(
                exponent.values::<T>().iter().all(|&y| y >= 0) || call.inputs[0].is_empty(),
                "Integers to negative integer powers are not allowed"
            );
            combine(call, integer_power::<T>)
        }),
    }
}

fn xlog1py(call: &mut Call) -> Result<Tensor> {
    fn guarded<T: Number>(x: T, logarithm: T) -> T {
        if x.is_zero() { T::zero() } else { x * logarithm }
    }
    match call.inputs[0].dtype() {
        DType::C128 => combine(call, |x: c128, y: c128| guarded(x, (y + 1.0).ln())),
        dtype => by_type!(dtype, float, T => combine(call, |x: T, y| guarded(x, Float::ln_1p(y)))),
    }
}

/// A function of two floats, worked out in f64.
fn real(setup: &Setup, function: fn(f64, f64) -> f64) -> KernelResult {
    wide(setup, move |call| match call.inputs[0].dtype() {
        DType::F32 => combine(call, |x: f32, y: f32| function(x.into(), y.into()) as f32),
        _ => combine(call, function),
    })
}

pub fn ensure_same_shape(left: &Tensor, right: &Tensor) -> Result<()> {
    let (left, right) = (left.shape(), right.shape());
    ensure!(left == right, "the inputs must have the same shape, not {left:?} and {right:?}");
    Ok(())
}

fn sum_shape(infer: &mut Infer) -> Result<()> {
    ensure!(!infer.inputs.is_empty(), "there must be at least one input");
    infer.outputs[0].content = infer.inputs[0].content.clone();
    shapes::all_equal(infer)
}

fn add_n(call: &mut Call) -> Result<Tensor> {
    let mut terms = call.inputs.iter_mut().map(std::mem::take);
    let first = terms.next().ok_or_else(|| invalid!("there must be at least one input"))?;
    terms.try_fold(first, |sum, term| {
        ensure_same_shape(&sum, &term)?;
        match sum.dtype() {
            DType::Variant => TensorList::add(sum, &term),
            _ => apply(Binary::Add, sum, term, call.pool),
        }
    })
}

/// Whether `data_format`, if there is one, puts channels on axis 1.
pub fn channels_first(attrs: &Attrs) -> bool {
    attrs.text("data_format").is_ok_and(|format| format.starts_with("NC"))
}

fn bias_shape(infer: &mut Infer) -> Result<()> {
    let ([count], first) = (infer.shape(1).with_rank()?, channels_first(infer.attrs));
    infer.shape(0).skip(if first { 3 } else { 2 })?;
    let Some(mut dims) = infer.shape(0).dims().map(<[Dim]>::to_vec) else { return Ok(()) };
    let axis = if first { 1 } else { dims.len() - 1 };
    dims[axis] = merge_dims(dims[axis], count)?;
    infer.output(PartialShape::new(dims))
}

fn bias_add(setup: &Setup) -> KernelResult {
    let first = channels_first(setup.attrs);
    wide(setup, move |call| {
        let (shape, [count]) = (call.inputs[0].shape(), call.inputs[1].dims("the bias")?);
        ensure!(shape.len() >= 2, "the value must have at least rank 2, not shape {shape:?}");
        let axis = if first { 1 } else { shape.len() - 1 };
        ensure!(shape[axis] == count, "{count} biases do not match axis {axis} of {shape:?}");
        if first {
            let mut column = Shape::from_elem(1, shape.len() - 1);
            column[0] = count;
            call.inputs[1] = call.take(1).reshape(&column)?;
        }
        basic(call, Binary::Add)
    })
}

fn clip(call: &mut Call) -> Result<Tensor> {
    for bound in call.inputs[1..].iter().filter(|bound| bound.rank() > 0) {
        ensure_same_shape(&call.inputs[0], bound)?;
    }
    let capped = apply(Binary::Minimum, call.take(0), call.take(2), call.pool)?;
    apply(Binary::Maximum, capped, call.take(1), call.pool)
}

fn cross_shape(infer: &mut Infer) -> Result<()> {
    let merged = infer.shape(0).merge(infer.shape(1))?;
    merged.skip(1)?;
    merge_dims(merged.dim(-1), Some(3))?;
    infer.output(merged)
}

fn cross(call: &mut Call) -> Result<Tensor> {
    let (left, right) = (&call.inputs[0], &call.inputs[1]);
    ensure_same_shape(left, right)?;
    let shape = left.shape();
    if row_width(left)? != 3 {
        return Err(status!(FailedPrecondition, "the last axis of {shape:?} must have size 3"));
    }
    by_type!(left.dtype(), real, T => {
        let (left, right) = (left.values::<T>(), right.values::<T>());
        Tensor::from_fn(shape, |at| {
            let [next, last] = [1, 2].map(|step| at / 3 * 3 + (at + step) % 3);
            left[next].times(right[last]).minus(left[last].times(right[next]))
        })
    })
}
