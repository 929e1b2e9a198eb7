//! Reading float32 arithmetic as formulas, whatever the order of its operands.

use std::cell::RefCell;

use smallvec::SmallVec;
use tinytf_graph::{Edge, NodeId};
use tinytf_tensor::{DType, Tensor};

use crate::ir::{Ir, Node, Patch, Site};

/// How many levels of multiplication a product is gathered from.
const MAX_PRODUCT_DEPTH: usize = 4;

/// Looks into the nodes of one frame, and remembers the control inputs of those it entered.
pub struct Matcher<'a> {
    pub ir: &'a Ir,
    site: &'a Site<'a>,
    control: RefCell<Vec<NodeId>>,
}

/// `coefficient * factors[0] * ... / divisors[0] / ...`
#[derive(Default)]
pub struct Product {
    pub coefficient: f32,
    pub factors: SmallVec<[Edge; 4]>,
    pub divisors: SmallVec<[Edge; 1]>,
}

/// Whether a model's constant is `exact` to the digits that people type.
pub fn is_about(value: f32, exact: f64) -> bool {
    (f64::from(value) - exact).abs() <= 1e-6 * exact.abs()
}

/// Whether a node is a matrix product that transposes neither operand.
pub fn is_plain_product(node: &Node) -> bool {
    let flags = match node.kind() {
        "MatMul" => ["transpose_a", "transpose_b"],
        "BatchMatMulV2" => ["adj_x", "adj_y"],
        _ => return false,
    };
    flags.iter().all(|flag| node.attrs.bool(flag) == Ok(false))
}

impl<'a> Matcher<'a> {
    /// A matcher for formulas that end at `site`, if that gives one float32 tensor.
    pub fn new(site: &'a Site<'a>) -> Option<Self> {
        let is_float = matches!(&site.node.outputs[..], [output] if output.dtype == DType::F32);
        is_float.then(|| Self { ir: site.ir, site, control: RefCell::default() })
    }

    pub fn root(&self) -> Edge {
        Edge::new(self.site.id, 0)
    }

    /// Puts `node` in the place of the formula. All that was looked into precedes the root.
    pub fn finish(self, node: Node) -> Option<Patch<'a>> {
        self.into_patch().finish(node)
    }

    pub fn into_patch(self) -> Patch<'a> {
        let mut patch = self.site.patch();
        patch.absorb(&self.control.into_inner());
        patch
    }

    /// The node behind `edge`, if it is an `op` that reads no variable. `AddV2` also finds `Add`.
    pub fn node(&self, edge: Edge, op: &str) -> Option<&'a Node> {
        let node = &self.ir[edge.node];
        let fits = (node.is(op) || op == "AddV2" && node.is("Add"))
            && node.is_beside(self.site.node)
            && node.inputs.iter().all(|&input| !self.ir.fact(input).is_ref);
        fits.then(|| {
            self.control.borrow_mut().extend(&node.control);
            node
        })
    }

    pub fn unary(&self, edge: Edge, op: &str) -> Option<Edge> {
        self.node(edge, op).map(|node| node.inputs[0])
    }

    pub fn binary(&self, edge: Edge, op: &str) -> Option<[Edge; 2]> {
        self.node(edge, op).map(|node| [node.inputs[0], node.inputs[1]])
    }

    /// The operands of a commutative op, in both orders.
    pub fn commuted(&self, edge: Edge, op: &str) -> impl Iterator<Item = [Edge; 2]> + use<> {
        self.binary(edge, op).into_iter().flat_map(|[left, right]| [[left, right], [right, left]])
    }

    pub fn scalar(&self, edge: Edge) -> Option<f32> {
        self.ir.constant(edge).filter(|value| value.rank() == 0)?.item().ok()
    }

    /// For `x + scalar`, both.
    pub fn plus_scalar(&self, edge: Edge) -> Option<(Edge, f32)> {
        self.commuted(edge, "AddV2").find_map(|[x, constant]| Some((x, self.scalar(constant)?)))
    }

    /// For `x + exact`, `x`.
    pub fn plus(&self, edge: Edge, exact: f64) -> Option<Edge> {
        self.plus_scalar(edge).filter(|&(_, value)| is_about(value, exact)).map(|(x, _)| x)
    }

    pub fn product(&self, edge: Edge) -> Product {
        let mut product = Product { coefficient: 1.0, ..Product::default() };
        self.gather(edge, MAX_PRODUCT_DEPTH, &mut product);
        product
    }

    fn gather(&self, edge: Edge, depth: usize, product: &mut Product) {
        if let Some(value) = self.scalar(edge) {
            product.coefficient *= value;
        } else if depth == 0 {
            product.factors.push(edge);
        } else if let Some(operands) = self.binary(edge, "Mul") {
            operands.iter().for_each(|&operand| self.gather(operand, depth - 1, product));
        } else if let Some([dividend, divisor]) = self.binary(edge, "RealDiv") {
            self.gather(dividend, depth - 1, product);
            match self.scalar(divisor) {
                Some(value) => product.coefficient /= value,
                None => product.divisors.push(divisor),
            }
        } else if let Some(operand) = self.unary(edge, "Neg") {
            product.coefficient = -product.coefficient;
            self.gather(operand, depth - 1, product);
        } else {
            product.factors.push(edge);
        }
    }

    /// For `exact * x`, `x`.
    pub fn times(&self, edge: Edge, exact: f64) -> Option<Edge> {
        let Product { coefficient, factors, divisors } = self.product(edge);
        (is_about(coefficient, exact) && factors.len() == 1 && divisors.is_empty())
            .then(|| factors[0])
    }
}

/// A finite constant as one value for each of `channels`, if broadcasting it against a tensor of
/// `rank` axes does just that.
pub fn per_channel(value: &Tensor, channels: usize, rank: usize) -> Option<Vec<f32>> {
    let fits = value.dtype() == DType::F32
        && value.rank() <= rank
        && (value.len() == 1 || value.len() == channels && value.shape().last() == Some(&channels))
        && value.values::<f32>().iter().all(|value| value.is_finite());
    fits.then(|| value.values().iter().copied().cycle().take(channels).collect())
}
