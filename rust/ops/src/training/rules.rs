//! The optimizers' update formulas, and their ops.

use num_traits::Float;

use super::apply::{Rule, build, variable_shape};
use crate::prelude::*;

/// Each line gives an op on references and one on resources.
macro_rules! updates {
    ($($name:literal, $rule:ty, [$($state:ident),+], $inputs:literal, $attrs:literal;)+) => {
        &[$(
            Op::new(
                concat!(
                    $name, "(", $(stringify!($state), ": &T, ",)+ $inputs,
                    ") -> out: &T; T: number; use_locking: bool = false;", $attrs
                ),
                variable_shape,
                build::<$rule, _>,
            )
            .mutates(),
            Op::new(
                concat!(
                    "Resource", $name, "(", $(stringify!($state), ": resource, ",)+ $inputs,
                    "); T: number; use_locking: bool = false;", $attrs
                ),
                variable_shape,
                build::<$rule, _>,
            )
            .mutates(),
        )+]
    };
}

pub(super) const OPS: &[Op] = updates! {
    "ApplyGradientDescent", Descent, [var], "alpha: T, delta: T", "";
    "ApplyMomentum", Momentum, [var, accum], "lr: T, grad: T, momentum: T",
        "use_nesterov: bool = false";
    "SparseApplyMomentum", Momentum, [var, accum], "lr: T, grad: T, indices: Tindices, momentum: T",
        "use_nesterov: bool = false; Tindices: index";
    "ApplyAdagrad", Adagrad, [var, accum], "lr: T, grad: T", "update_slots: bool = true";
    "SparseApplyAdagrad", Adagrad, [var, accum], "lr: T, grad: T, indices: Tindices",
        "update_slots: bool = true; Tindices: index";
    "ApplyAdadelta", Adadelta, [var, accum, accum_update], "lr: T, rho: T, epsilon: T, grad: T", "";
    "SparseApplyAdadelta", Adadelta, [var, accum, accum_update],
        "lr: T, rho: T, epsilon: T, grad: T, indices: Tindices", "Tindices: index";
    "ApplyRMSProp", RmsProp, [var, ms, mom], "lr: T, rho: T, momentum: T, epsilon: T, grad: T", "";
    "SparseApplyRMSProp", RmsProp, [var, ms, mom],
        "lr: T, rho: T, momentum: T, epsilon: T, grad: T, indices: Tindices", "Tindices: index";
    "ApplyCenteredRMSProp", CenteredRmsProp, [var, mg, ms, mom],
        "lr: T, rho: T, momentum: T, epsilon: T, grad: T", "";
    "SparseApplyCenteredRMSProp", CenteredRmsProp, [var, mg, ms, mom],
        "lr: T, rho: T, momentum: T, epsilon: T, grad: T, indices: Tindices", "Tindices: index";
    "ApplyAdam", Adam, [var, m, v],
        "beta1_power: T, beta2_power: T, lr: T, beta1: T, beta2: T, epsilon: T, grad: T",
        "use_nesterov: bool = false";
    "ApplyFtrl", Ftrl, [var, accum, linear], "grad: T, lr: T, l1: T, l2: T, lr_power: T",
        "multiply_linear_by_lr: bool = false";
    "SparseApplyFtrl", Ftrl, [var, accum, linear],
        "grad: T, indices: Tindices, lr: T, l1: T, l2: T, lr_power: T",
        "multiply_linear_by_lr: bool = false; Tindices: index";
};

/// Moves `average` towards `value`, keeping the share `decay` of it.
#[inline(always)]
fn decayed<T: Float>(average: T, value: T, decay: T) -> T {
    average + (value - average) * (T::one() - decay)
}

#[derive(Clone, Copy)]
struct Descent;

impl Rule<1> for Descent {
    const GRADIENT: usize = 2;

    fn new(_: &Attrs) -> Result<Self> {
        Ok(Self)
    }

    #[inline(always)]
    fn step<T: Float>(self, &[rate, ..]: &[T; 8], [value]: [T; 1], gradient: T) -> [T; 1] {
        [value - gradient * rate]
    }
}

#[derive(Clone, Copy)]
struct Momentum {
    nesterov: bool,
}

impl Rule<2> for Momentum {
    const GRADIENT: usize = 3;

    fn new(attrs: &Attrs) -> Result<Self> {
        Ok(Self { nesterov: attrs.bool("use_nesterov")? })
    }

    #[inline(always)]
    fn step<T: Float>(
        self,
        &[rate, momentum, ..]: &[T; 8],
        [value, velocity]: [T; 2],
        gradient: T,
    ) -> [T; 2] {
        let velocity = velocity * momentum + gradient;
        let direction = if self.nesterov { gradient + velocity * momentum } else { velocity };
        [value - direction * rate, velocity]
    }
}

#[derive(Clone, Copy)]
struct Adagrad {
    accumulates: bool,
}

impl Rule<2> for Adagrad {
    const GRADIENT: usize = 3;

    fn new(attrs: &Attrs) -> Result<Self> {
        Ok(Self { accumulates: attrs.bool("update_slots")? })
    }

    #[inline(always)]
    fn step<T: Float>(self, &[rate, ..]: &[T; 8], [value, squares]: [T; 2], gradient: T) -> [T; 2] {
        let squares = if self.accumulates { squares + gradient * gradient } else { squares };
        [value - gradient * rate / squares.sqrt(), squares]
    }
}

#[derive(Clone, Copy)]
struct Adadelta;

impl Rule<3> for Adadelta {
    const GRADIENT: usize = 6;

    fn new(_: &Attrs) -> Result<Self> {
        Ok(Self)
    }

    #[inline(always)]
    fn step<T: Float>(
        self,
        &[rate, decay, epsilon, ..]: &[T; 8],
        [value, squares, changes]: [T; 3],
        gradient: T,
    ) -> [T; 3] {
        let squares = decayed(squares, gradient * gradient, decay);
        let change = (changes + epsilon).sqrt() / (squares + epsilon).sqrt() * gradient;
        [value - change * rate, squares, decayed(changes, change * change, decay)]
    }
}

#[derive(Clone, Copy)]
struct RmsProp;

impl Rule<3> for RmsProp {
    const GRADIENT: usize = 7;

    fn new(_: &Attrs) -> Result<Self> {
        Ok(Self)
    }

    #[inline(always)]
    fn step<T: Float>(
        self,
        &[rate, decay, momentum, epsilon, ..]: &[T; 8],
        [value, squares, velocity]: [T; 3],
        gradient: T,
    ) -> [T; 3] {
        let squares = decayed(squares, gradient * gradient, decay);
        let velocity = velocity * momentum + gradient * rate / (squares + epsilon).sqrt();
        [value - velocity, squares, velocity]
    }
}

#[derive(Clone, Copy)]
struct CenteredRmsProp;

impl Rule<4> for CenteredRmsProp {
    const GRADIENT: usize = 8;

    fn new(_: &Attrs) -> Result<Self> {
        Ok(Self)
    }

    #[inline(always)]
    fn step<T: Float>(
        self,
        &[rate, decay, momentum, epsilon, ..]: &[T; 8],
        [value, mean, squares, velocity]: [T; 4],
        gradient: T,
    ) -> [T; 4] {
        let (mean, squares) =
            (decayed(mean, gradient, decay), decayed(squares, gradient * gradient, decay));
        let velocity =
            velocity * momentum + gradient * rate / (squares - mean * mean + epsilon).sqrt();
        [value - velocity, mean, squares, velocity]
    }
}

#[derive(Clone, Copy)]
struct Adam {
    nesterov: bool,
}

impl Rule<3> for Adam {
    const GRADIENT: usize = 9;

    fn new(attrs: &Attrs) -> Result<Self> {
        Ok(Self { nesterov: attrs.bool("use_nesterov")? })
    }

    /// Corrects the rate for the averages' start at zero.
    fn prepare<T: Float>(self, [power1, power2, rate, ..]: &mut [T; 8]) {
        *rate = *rate * (T::one() - *power2).sqrt() / (T::one() - *power1);
    }

    #[inline(always)]
    fn step<T: Float>(
        self,
        &[_, _, rate, beta1, beta2, epsilon, ..]: &[T; 8],
        [value, mean, squares]: [T; 3],
        gradient: T,
    ) -> [T; 3] {
        let (mean, squares) =
            (decayed(mean, gradient, beta1), decayed(squares, gradient * gradient, beta2));
        let direction = if self.nesterov { decayed(mean, gradient, beta1) } else { mean };
        [value - direction * rate / (squares.sqrt() + epsilon), mean, squares]
    }
}

#[derive(Clone, Copy)]
struct Ftrl {
    scales_linear: bool,
}

impl Rule<3> for Ftrl {
    const GRADIENT: usize = 3;

    fn new(attrs: &Attrs) -> Result<Self> {
        Ok(Self { scales_linear: attrs.bool("multiply_linear_by_lr")? })
    }

    #[inline(always)]
    fn step<T: Float>(
        self,
        &[rate, l1, l2, power, ..]: &[T; 8],
        [value, squares, linear]: [T; 3],
        gradient: T,
    ) -> [T; 3] {
        let scale = if self.scales_linear { rate } else { T::one() };
        let new_squares = squares + gradient * gradient;
        let (old, new) = (squares.powf(-power) / rate, new_squares.powf(-power) / rate);
        let linear = linear + (gradient - (new - old) * value) * scale;
        let shrunk = linear.max(-l1 * scale).min(l1 * scale) - linear;
        [shrunk / ((new + l2 + l2) * scale), new_squares, linear]
    }
}
