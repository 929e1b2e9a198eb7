//! Recognises normalisation over the last axis, in the ways that libraries spell it.

use tinytf_graph::Edge;
use tinytf_ops::math::LayerNorm;
use tinytf_tensor::Tensor;

use super::matching::{Matcher, Product, per_channel};
use crate::ir::Node;
use crate::rewriter::Rewriter;

/// The longest axis for which scale and offset vectors are made.
const MAX_WIDTH: usize = 1 << 20;

/// `(x - mean) / sqrt(variance + epsilon) * scale + offset`
struct Normalisation {
    x: Edge,
    epsilon: f32,
    scale: Vec<f32>,
    offset: Vec<f32>,
}

/// `subject / sqrt(variance(x) + epsilon) * scale`
#[derive(PartialEq)]
struct Scaled {
    subject: Edge,
    x: Edge,
    epsilon: f32,
    scale: Vec<f32>,
}

pub fn run(rewriter: &mut Rewriter) -> Option<()> {
    // Last first, so that the scale and offset are taken in.
    rewriter.sweep(&rewriter.survey(|node| node.is("Mean"))?.reversed(), |site| {
        let is_candidate = matches!(site.node.kind(), "Add" | "AddV2" | "Mul" | "RealDiv");
        let matcher = Matcher::new(site).filter(|_| is_candidate)?;
        let Normalisation { x, epsilon, scale, offset } = matcher.normalisation(matcher.root())?;
        site.require(scale.iter().all(|scale| scale.is_finite()), "the scales overflow")?;
        let [scale, offset] = [scale, offset].map(|values| site.check(Tensor::vector(&values)));
        matcher.finish(Node::fused(LayerNorm { scale: scale?, offset: offset?, epsilon }, vec![x]))
    });
    Some(())
}

impl Matcher<'_> {
    /// For the mean of `x` over its last axis, `x`.
    fn mean(&self, edge: Edge) -> Option<Edge> {
        let node = self.node(edge, "Mean")?;
        let last = self.ir.fact(node.inputs[0]).shape.rank()? as i64 - 1;
        let axes = self.ir.constant(node.inputs[1])?.to_ints().ok()?;
        (node.attrs.bool("keep_dims").ok()? && (axes == [last] || axes == [-1]))
            .then(|| node.inputs[0])
    }

    /// For `x - mean(x)`, `x`.
    fn centred(&self, edge: Edge) -> Option<Edge> {
        self.binary(edge, "Sub").filter(|&[x, mean]| self.mean(mean) == Some(x)).map(|[x, _]| x)
    }

    fn squared(&self, edge: Edge) -> Option<Edge> {
        let product = || self.binary(edge, "Mul").filter(|[left, right]| left == right);
        let power =
            || self.binary(edge, "Pow").filter(|&[_, exponent]| self.scalar(exponent) == Some(2.0));
        self.unary(edge, "Square").or_else(|| product().or_else(power).map(|[x, _]| x))
    }

    /// For the variance of `x` over its last axis, `x`.
    fn variance(&self, edge: Edge) -> Option<Edge> {
        let floored =
            self.commuted(edge, "Maximum").find(|&[_, floor]| self.scalar(floor) == Some(0.0));
        let edge = floored.map_or(edge, |[variance, _]| variance);
        if let Some([mean_square, square_mean]) = self.binary(edge, "Sub") {
            let x = self.squared(self.mean(mean_square)?)?;
            let agrees = self.mean(self.squared(square_mean)?) == Some(x);
            return agrees.then(|| self.centred(x).unwrap_or(x));
        }
        let squares = self.mean(edge)?;
        let mut differences = self.commuted(squares, "SquaredDifference");
        let difference = differences.find(|&[x, mean]| self.mean(mean) == Some(x));
        difference.map(|[x, _]| x).or_else(|| self.centred(self.squared(squares)?))
    }

    /// A constant as one value for each position on the last axis of `x`.
    fn along_last_axis(&self, constant: Edge, x: Edge) -> Option<Vec<f32>> {
        let shape = &self.ir.fact(x).shape;
        per_channel(self.ir.constant(constant)?, shape.dim(-1)?, shape.rank()?)
    }

    fn scaled(&self, edge: Edge) -> Option<Scaled> {
        let Product { coefficient, mut factors, divisors } = self.product(edge);
        let radicand = match divisors[..] {
            [deviation] => self.unary(deviation, "Sqrt")?,
            [] => {
                let position =
                    factors.iter().position(|&factor| self.unary(factor, "Rsqrt").is_some())?;
                self.unary(factors.remove(position), "Rsqrt")?
            }
            _ => return None,
        };
        let (variance, epsilon) = self.plus_scalar(radicand)?;
        let x = self.variance(variance)?;
        let (constants, subjects): (Vec<_>, Vec<_>) =
            factors.into_iter().partition(|&factor| self.ir.constant(factor).is_some());
        let width = self.ir.fact(x).shape.dim(-1).filter(|&width| width <= MAX_WIDTH)?;
        let mut scale = vec![coefficient; width];
        for constant in constants {
            scale
                .iter_mut()
                .zip(self.along_last_axis(constant, x)?)
                .for_each(|(scale, by)| *scale *= by);
        }
        (subjects.len() == 1).then(|| Scaled { subject: subjects[0], x, epsilon, scale })
    }

    /// For `offset - mean / deviation * scale` with the deviation and scale of `term`, the offset.
    fn offset_less_mean(&self, edge: Edge, term: &Scaled) -> Option<Vec<f32>> {
        let is_mean_term = |edge: Edge, sign: f32| {
            self.scaled(edge).is_some_and(|other| {
                let scale = other.scale.iter().map(|scale| scale * sign).collect();
                self.mean(other.subject) == Some(term.x)
                    && Scaled { subject: term.x, scale, ..other } == *term
            })
        };
        let subtracted = self.binary(edge, "Sub").filter(|&[_, mean]| is_mean_term(mean, 1.0));
        let added = || self.commuted(edge, "AddV2").find(|&[_, mean]| is_mean_term(mean, -1.0));
        self.along_last_axis(subtracted.or_else(added)?[0], term.x)
    }

    fn normalisation(&self, root: Edge) -> Option<Normalisation> {
        let finish =
            |Scaled { x, epsilon, scale, .. }, offset| Normalisation { x, epsilon, scale, offset };
        let is_centred = |term: &Scaled| self.centred(term.subject) == Some(term.x);
        let with_offset = self.commuted(root, "AddV2").find_map(|[term, rest]| {
            let term = self.scaled(term)?;
            let offset = match is_centred(&term) {
                true => self.along_last_axis(rest, term.x)?,
                false => self.offset_less_mean(rest, &term)?,
            };
            Some(finish(term, offset))
        });
        with_offset.or_else(|| {
            let term = self.scaled(root).filter(is_centred)?;
            let offset = vec![0.0; term.scale.len()];
            Some(finish(term, offset))
        })
    }
}
