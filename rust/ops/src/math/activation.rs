//! Activations, and the kernels of their gradients.

use num_traits::{One, Zero};
use tinytf_compute::Activation;
use tinytf_compute::vecmath::Unary;

use super::arithmetic::ensure_same_shape;
use super::broadcast::combine;
use super::number::{Number, by_type, larger, smaller, wide, wide_by_element};
use super::unary::{floating, map, map_f32};
use crate::prelude::*;

macro_rules! activation {
    ($name:literal, $attrs:literal, $build:expr) => {
        Op::new(
            concat!($name, "(features: T) -> activations: T; ", $attrs),
            shapes::unchanged,
            $build,
        )
    };
}

/// A kernel builder for a function of two inputs of one shape.
macro_rules! pairwise {
    ($setup:ident, $types:ident, $T:ident, |$first:ident, $second:ident| $value:expr) => {
        wide($setup, move |call| {
            ensure_same_shape(&call.inputs[0], &call.inputs[1])?;
            by_type!(call.inputs[0].dtype(), $types, $T => {
                combine(call, |$first: $T, $second: $T| $value)
            })
        })
    };
}

/// The gradient of an activation, from its input (`features`) or its result (`outputs`).
macro_rules! backprop {
    ($name:literal, $from:literal, $allowed:literal, $($function:tt)+) => {
        Op::new(
            concat!($name, "(gradients: T, ", $from, ": T) -> backprops: T; T: ", $allowed),
            shapes::all_equal,
            |setup| pairwise!(setup, $($function)+),
        )
    };
}

/// The gradient of a function whose derivative follows from its result.
macro_rules! from_result {
    ($name:literal, $($function:tt)+) => {
        Op::new(
            concat!($name, "(y: T, dy: T) -> z: T; T: {floating, complex}"),
            shapes::unchanged,
            |setup| pairwise!(setup, inexact, $($function)+),
        )
    };
}

pub(super) const OPS: &[Op] = &[
    activation!("Relu", "T: real", |setup| wide_by_element(setup, relu)),
    activation!("Relu6", "T: real", |setup| wide_by_element(setup, relu6)),
    activation!("LeakyRelu", "alpha: float = 0.2; T: floating = float32", leaky_relu),
    activation!("Elu", "T: floating", |setup| {
        floating(setup, Some(Unary::Activation(Activation::Elu)), |x| elu(x, 1.0, 1.0))
    }),
    activation!("Selu", "T: floating", |setup| {
        floating(setup, Some(Unary::Selu), |x| elu(x, Unary::SELU_SCALE, Unary::SELU_FLOOR))
    }),
    activation!("Softplus", "T: floating", |setup| {
        floating(setup, Some(Unary::Softplus), |x| x.max(0.0) + (-x.abs()).exp().ln_1p())
    }),
    activation!("Softsign", "T: floating", |setup| {
        floating(setup, Some(Unary::Softsign), |x| x / (1.0 + x.abs()))
    }),
    backprop!("ReluGrad", "features", "real", real, T, |dy, x| dy * T::from(x > T::zero())),
    backprop!("Relu6Grad", "features", "real", real, T, |dy, x| {
        dy * T::from((x > T::zero()) & (x < T::of(6.0)))
    }),
    backprop!("EluGrad", "outputs", "floating", float, T, |dy, y| {
        if y < 0.0 { dy * (y + 1.0) } else { dy }
    }),
    backprop!("SeluGrad", "outputs", "floating", float, T, |dy, y| {
        dy * if y < 0.0 { y + T::of(Unary::SELU_FLOOR) } else { T::of(Unary::SELU_SCALE) }
    }),
    backprop!("SoftplusGrad", "features", "floating", float, T, |dy, x| dy / (1.0 + (-x).exp())),
    backprop!("SoftsignGrad", "features", "floating", float, T, |dy, x| {
        dy / (1.0 + x.abs()).powi(2)
    }),
    Op::new(
        "LeakyReluGrad(gradients: T, features: T) -> backprops: T; alpha: float = 0.2;
         T: floating = float32",
        shapes::all_equal,
        |setup| {
            let slope = f64::from(setup.attrs.float("alpha")?);
            pairwise!(setup, float, T, |dy, x| if x > 0.0 { dy } else { dy * T::of(slope) })
        },
    ),
    from_result!("SigmoidGrad", T, |y, dy| dy * y * (T::one() - y)),
    from_result!("TanhGrad", T, |y, dy| dy * (T::one() - y * y)),
    from_result!("SqrtGrad", T, |y, dy| chain(dy, T::of(0.5) / y)),
    from_result!("RsqrtGrad", T, |y, dy| chain(dy, T::of(-0.5) * y * y * y)),
    from_result!("ReciprocalGrad", T, |y, dy| chain(dy, -y * y)),
    from_result!("InvGrad", T, |y, dy| chain(dy, -y * y)),
];

/// A gradient of zero stays zero, even at a pole.
fn chain<T: Number>(gradient: T, derivative: T) -> T {
    if gradient.is_zero() { gradient } else { gradient * derivative.conjugate() }
}

fn elu(x: f64, scale: f64, floor: f64) -> f64 {
    if x < 0.0 { floor * x.exp_m1() } else { scale * x }
}

fn relu(call: &mut Call) -> Result<Tensor> {
    match call.inputs[0].dtype() {
        DType::F32 => map_f32(call.take(0), Unary::Activation(Activation::Relu), call.pool),
        dtype => dispatch!(dtype, [f64, i32, i64, u64], T => map(call, |x| larger(x, T::zero()))),
    }
}

fn relu6(call: &mut Call) -> Result<Tensor> {
    match call.inputs[0].dtype() {
        DType::F32 => map_f32(call.take(0), Unary::Activation(Activation::Relu6), call.pool),
        dtype => dispatch!(dtype, [f64, i32, i64, u64], T => {
            map(call, |x| smaller(larger(x, T::zero()), T::of(6.0)))
        }),
    }
}

fn leaky_relu(setup: &Setup) -> KernelResult {
    let slope = setup.attrs.float("alpha")?;
    let simd = Unary::Activation(Activation::LeakyRelu(slope));
    floating(setup, Some(simd), move |x| if x > 0.0 { x } else { x * f64::from(slope) })
}

/// An activation that was spelt out in arithmetic.
#[derive(Debug)]
pub struct Activate(pub Activation);

impl Fused for Activate {
    fn name(&self) -> &'static str {
        "_Activation"
    }

    fn shapes(&self, inputs: &[&Fact]) -> Result<Vec<PartialShape>> {
        Ok(vec![inputs[0].shape.clone()])
    }

    fn build(&self, _: &Setup) -> KernelResult {
        let function = Unary::Activation(self.0);
        kernel(move |call| map_f32(call.take(0), function, call.pool))
    }
}
