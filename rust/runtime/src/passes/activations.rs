//! Recognises activations that are spelt out in arithmetic.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use tinytf_graph::{Attrs, Edge};

use super::matching::{Matcher, Product, is_about};
use crate::ir::{Ir, Node};

const GELU_CUBIC_WEIGHT: f64 = 0.044715;

pub fn run(ir: &mut Ir) {
    // Last first, so that hard swish is found before the hard sigmoid inside it.
    for id in ir.order().into_iter().rev() {
        let is_candidate = matches!(ir.nodes[id].kind(), "Mul" | "RealDiv" | "Maximum");
        let Some(matcher) = Matcher::new(ir, id).filter(|_| is_candidate) else { continue };
        let root = Edge::new(id, 0);
        let found =
            gated(&matcher, root).map(|(name, x)| (name, x, 0.0)).or_else(|| leaky(&matcher, root));
        if let Some((name, x, alpha)) = found {
            let attrs = Attrs::default().with("activation", name).with("alpha", alpha);
            let node =
                Node::new(ir.nodes[id].name.clone(), "_Activation", vec![x]).with_attrs(attrs);
            // A node that does not check leaves the formula as it is.
            let _ = ir.replace(id, Node { control: matcher.into_control(), ..node });
        }
    }
}

/// `max(x, alpha * x)`
fn leaky(matcher: &Matcher, root: Edge) -> Option<(&'static str, Edge, f32)> {
    matcher.commuted(root, "Maximum").find_map(|[x, scaled]| {
        let [_, alpha] = matcher.commuted(scaled, "Mul").find(|&[operand, _]| operand == x)?;
        let alpha = matcher.scalar(alpha).filter(|&alpha| 0.0 < alpha && alpha < 1.0)?;
        Some(("leaky_relu", x, alpha))
    })
}

/// A constant times a gate of `x`, and mostly times `x`.
fn gated(matcher: &Matcher, root: Edge) -> Option<(&'static str, Edge)> {
    let Product { coefficient, factors, divisors } = matcher.product(root);
    let ramp = |gate| matcher.plus(matcher.unary(gate, "Relu6")?, 3.0);
    let with_gate = |x: Edge, gate: Edge| {
        let half = is_about(coefficient, 0.5);
        let shifted = || matcher.plus(gate, 1.0);
        let erf = || matcher.times(matcher.unary(shifted()?, "Erf")?, FRAC_1_SQRT_2);
        let erfc = || matcher.times(matcher.unary(gate, "Erfc")?, -FRAC_1_SQRT_2);
        let tanh = || matcher.times(matcher.unary(shifted()?, "Tanh")?, FRAC_2_PI.sqrt());
        let name = if coefficient == 1.0 && matcher.unary(gate, "Sigmoid") == Some(x) {
            "swish"
        } else if is_about(coefficient, 1.0 / 6.0) && ramp(gate) == Some(x) {
            "hard_swish"
        } else if half && erf().or_else(erfc) == Some(x) {
            "gelu"
        } else if half && tanh().is_some_and(|sum| is_gelu_cubic(matcher, sum, x)) {
            "gelu_tanh"
        } else {
            return None;
        };
        Some((name, x))
    };
    match factors[..] {
        _ if !divisors.is_empty() => None,
        [gate] if is_about(coefficient, 1.0 / 6.0) => Some(("hard_sigmoid", ramp(gate)?)),
        [one, other] => with_gate(one, other).or_else(|| with_gate(other, one)),
        _ => None,
    }
}

/// Whether `sum` is `x + 0.044715 * x^3`.
fn is_gelu_cubic(matcher: &Matcher, sum: Edge, x: Edge) -> bool {
    matcher.commuted(sum, "AddV2").any(|[linear, cubic]| {
        let Product { coefficient, factors, divisors } = matcher.product(cubic);
        let is_power = |power| {
            matcher
                .binary(power, "Pow")
                .is_some_and(|[base, exponent]| base == x && matcher.scalar(exponent) == Some(3.0))
        };
        linear == x
            && is_about(coefficient, GELU_CUBIC_WEIGHT)
            && divisors.is_empty()
            && (factors[..] == [x; 3] || matches!(factors[..], [power] if is_power(power)))
    })
}
