//! Recognises activations that are spelt out in arithmetic.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use tinytf_compute::Activation;
use tinytf_graph::Edge;
use tinytf_ops::math::Activate;

use super::matching::{Matcher, Product, is_about};
use crate::ir::Node;
use crate::rewriter::Rewriter;

const GELU_CUBIC_WEIGHT: f64 = 0.044715;

pub fn run(rewriter: &mut Rewriter) -> Option<()> {
    let is_gate = |node: &Node| {
        matches!(node.kind(), "Sigmoid" | "Relu6" | "Erf" | "Erfc" | "Tanh" | "Maximum")
    };
    // Last first, so that hard swish is found before the hard sigmoid inside it.
    rewriter.sweep(&rewriter.survey(is_gate)?.reversed(), |site| {
        let is_candidate = matches!(site.node.kind(), "Mul" | "RealDiv" | "Maximum");
        let matcher = Matcher::new(site).filter(|_| is_candidate)?;
        let root = matcher.root();
        let (activation, x) = gated(&matcher, root).or_else(|| leaky(&matcher, root))?;
        matcher.finish(Node::fused(Activate(activation), vec![x]))
    });
    Some(())
}

/// `max(x, alpha * x)`
fn leaky(matcher: &Matcher, root: Edge) -> Option<(Activation, Edge)> {
    matcher.commuted(root, "Maximum").find_map(|[x, scaled]| {
        let [_, alpha] = matcher.commuted(scaled, "Mul").find(|&[operand, _]| operand == x)?;
        let alpha = matcher.scalar(alpha).filter(|&alpha| 0.0 < alpha && alpha < 1.0)?;
        Some((Activation::LeakyRelu(alpha), x))
    })
}

/// A constant times a gate of `x`, and mostly times `x`.
fn gated(matcher: &Matcher, root: Edge) -> Option<(Activation, Edge)> {
    let Product { coefficient, factors, divisors } = matcher.product(root);
    let ramp = |gate| matcher.plus(matcher.unary(gate, "Relu6")?, 3.0);
    let with_gate = |x: Edge, gate: Edge| {
        let half = is_about(coefficient, 0.5);
        let shifted = || matcher.plus(gate, 1.0);
        let erf = || matcher.times(matcher.unary(shifted()?, "Erf")?, FRAC_1_SQRT_2);
        let erfc = || matcher.times(matcher.unary(gate, "Erfc")?, -FRAC_1_SQRT_2);
        let tanh = || matcher.times(matcher.unary(shifted()?, "Tanh")?, FRAC_2_PI.sqrt());
        let activation = if coefficient == 1.0 && matcher.unary(gate, "Sigmoid") == Some(x) {
            Activation::Swish
        } else if is_about(coefficient, 1.0 / 6.0) && ramp(gate) == Some(x) {
            Activation::HardSwish
        } else if half && erf().or_else(erfc) == Some(x) {
            Activation::Gelu
        } else if half && tanh().is_some_and(|sum| is_gelu_cubic(matcher, sum, x)) {
            Activation::GeluTanh
        } else {
            return None;
        };
        Some((activation, x))
    };
    match factors[..] {
        _ if !divisors.is_empty() => None,
        [gate] if is_about(coefficient, 1.0 / 6.0) => Some((Activation::HardSigmoid, ramp(gate)?)),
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
