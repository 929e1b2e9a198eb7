//! Comparisons, and logical and bitwise ops.

use super::arithmetic::ensure_same_shape;
use super::broadcast::{combine, relate};
use super::number::{by_type, wide};
use super::unary::map;
use crate::prelude::*;

/// `$first` and `$second` are the inputs in the order in which `$holds` takes them.
macro_rules! ordering {
    ($name:literal, $holds:ident, $first:literal, $second:literal) => {
        Op::new(concat!($name, "(x: T, y: T) -> z: bool; T: real"), shapes::broadcast, |setup| {
            wide(setup, |call| {
                let inputs = [&call.inputs[$first], &call.inputs[$second]];
                by_type!(inputs[0].dtype(), real, T => relate(call.pool, inputs, T::$holds))
            })
        })
    };
}

/// `$last` is the number of the dtype's highest bit.
macro_rules! bitwise {
    ($name:literal, |$x:ident, $y:ident, $last:pat_param| $value:expr) => {
        Op::new(concat!($name, "(x: T, y: T) -> z: T; T: integer"), shapes::broadcast, |setup| {
            let last = setup.input_dtype(0).width() as u8 * 8 - 1;
            wide(setup, move |call| {
                by_type!(call.inputs[0].dtype(), integer, T => {
                    let $last = T::from(last);
                    combine(call, |$x: T, $y: T| $value)
                })
            })
        })
    };
}

pub(super) const OPS: &[Op] = &[
    ordering!("Less", lt, 0, 1),
    ordering!("LessEqual", le, 0, 1),
    ordering!("Greater", lt, 1, 0),
    ordering!("GreaterEqual", le, 1, 0),
    Op::new(
        "Equal(x: T, y: T) -> z: bool; incompatible_shape_error: bool = true",
        equality_shape,
        |setup| equality(setup, true),
    ),
    Op::new(
        "NotEqual(x: T, y: T) -> z: bool; incompatible_shape_error: bool = true",
        equality_shape,
        |setup| equality(setup, false),
    ),
    Op::new(
        "ApproximateEqual(x: T, y: T) -> z: bool; T: number; tolerance: float = 1e-5",
        shapes::all_equal,
        approximately_equal,
    ),
    Op::new("LogicalAnd(x: bool, y: bool) -> z: bool", shapes::broadcast, |_| {
        kernel(|call| combine(call, |x: bool, y: bool| x & y))
    }),
    Op::new("LogicalOr(x: bool, y: bool) -> z: bool", shapes::broadcast, |_| {
        kernel(|call| combine(call, |x: bool, y: bool| x | y))
    }),
    Op::new("LogicalNot(x: bool) -> y: bool", shapes::unchanged, |_| {
        kernel(|call| map(call, |x: bool| !x))
    }),
    bitwise!("BitwiseAnd", |x, y, _| x & y),
    bitwise!("BitwiseOr", |x, y, _| x | y),
    bitwise!("BitwiseXor", |x, y, _| x ^ y),
    bitwise!("LeftShift", |x, y, last| x << y.clamp(0, last)),
    bitwise!("RightShift", |x, y, last| x >> y.clamp(0, last)),
    Op::new("Invert(x: T) -> y: T; T: integer", shapes::unchanged, |setup| {
        wide(setup, |call| by_type!(call.inputs[0].dtype(), integer, T => map(call, |x: T| !x)))
    }),
    Op::new("PopulationCount(x: T) -> y: uint8; T: integer", shapes::unchanged, |_| {
        kernel(population_count)
    }),
];

fn equality_shape(infer: &mut Infer) -> Result<()> {
    if infer.attrs.bool("incompatible_shape_error")? {
        return shapes::broadcast(infer);
    }
    // Sizes that turn out not to broadcast give a scalar, so even the rank may be unknown.
    let (left, right) = (infer.shape(0), infer.shape(1));
    let Some((ours, theirs)) = left.dims().zip(right.dims()) else { return Ok(()) };
    let may_differ = |pair| matches!(pair, (&None, &size) | (&size, &None) if size != Some(1));
    if ours.iter().rev().zip(theirs.iter().rev()).any(may_differ) {
        return Ok(());
    }
    infer.output(left.broadcast(right).unwrap_or_else(|_| PartialShape::scalar()))
}

fn equality(setup: &Setup, wanted: bool) -> KernelResult {
    let is_lenient = !setup.attrs.bool("incompatible_shape_error")?;
    wide(setup, move |call| {
        let inputs @ [left, right] = [&call.inputs[0], &call.inputs[1]];
        if is_lenient && broadcast_shapes(left.shape(), right.shape()).is_err() {
            return Ok(Tensor::scalar(!wanted));
        }
        dispatch!(left.dtype(), [f32, f64, i32, i64, u64, c128, bool, ByteString], T => {
            relate(call.pool, inputs, move |x: &T, y: &T| (x == y) == wanted)
        })
    })
}

fn approximately_equal(setup: &Setup) -> KernelResult {
    let tolerance = setup.attrs.float("tolerance")?;
    wide(setup, move |call| {
        let inputs @ [left, right] = [&call.inputs[0], &call.inputs[1]];
        ensure_same_shape(left, right)?;
        by_type!(left.dtype(), float, T => {
            relate(call.pool, inputs, |x: &T, y: &T| (x - y).abs() <= T::from(tolerance))
        })
    })
}

fn population_count(call: &mut Call) -> Result<Tensor> {
    let x = &call.inputs[0];
    let (bytes, width) = (x.bytes(), x.dtype().width());
    Tensor::from_fn(x.shape(), |at| {
        bytes[at * width..][..width].iter().map(|byte| byte.count_ones() as u8).sum::<u8>()
    })
}
