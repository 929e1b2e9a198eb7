//! Recognises attention, spelt with batched products or with einsums.

use tinytf_graph::{Attrs, Edge};
use tinytf_ops::dense::Attention;
use tinytf_tensor::Tensor;

use super::matching::Matcher;
use crate::ir::{Node, Patch, Site};
use crate::rewriter::Rewriter;

/// A tensor, and its axes in the order that a product takes them.
type Operand = (Edge, Vec<usize>);

/// `left[.., row, summed] * right[.., summed, column]`, whose result has its axes in `order`.
struct Contraction {
    left: Operand,
    right: Operand,
    order: Vec<usize>,
}

pub fn run(rewriter: &mut Rewriter) -> Option<()> {
    rewriter.sweep(&rewriter.survey(|node| node.is("Softmax"))?, fuse);
    Some(())
}

fn is_in_order(order: &[usize]) -> bool {
    order.iter().copied().eq(0..order.len())
}

fn with_matrix_turned((edge, mut order): Operand) -> Operand {
    let rank = order.len();
    order.swap(rank - 2, rank - 1);
    (edge, order)
}

/// The two ways to read an einsum as a batch of matrix products, if it is one.
fn readings(attrs: &Attrs, operands: [Edge; 2]) -> Option<[Contraction; 2]> {
    let (inputs, output) = attrs.text("equation").ok()?.split_once("->")?;
    let (first, second) = inputs.split_once(',')?;
    let count = |label: char| [first, second, output].map(|labels| labels.matches(label).count());
    let having = |counts: [usize; 3]| -> String {
        let labels = if counts[2] == 1 { output } else { first };
        labels
            .chars()
            .filter(|&label| label.is_ascii_alphabetic() && count(label) == counts)
            .collect()
    };
    let [batch, own, other, summed] = [[1, 1, 1], [1, 0, 1], [0, 1, 1], [1, 1, 0]].map(having);
    let fits = [&own, &other, &summed].iter().all(|labels| labels.len() == 1)
        && [first, second, output].iter().all(|labels| labels.len() == batch.len() + 2);
    let places = |labels: &str, wanted: [&str; 3]| -> Vec<usize> {
        wanted.concat().chars().filter_map(|label| labels.find(label)).collect()
    };
    let reading = |[left, right]: [usize; 2], [row, column]: [&str; 2]| Contraction {
        left: (operands[left], places([first, second][left], [&batch, row, &summed])),
        right: (operands[right], places([first, second][right], [&batch, &summed, column])),
        order: places(&[&batch, row, column].concat(), [output, "", ""]),
    };
    fits.then(|| [reading([0, 1], [&own, &other]), reading([1, 0], [&other, &own])])
}

impl Matcher<'_> {
    fn contractions(&self, edge: Edge) -> Option<Vec<Contraction>> {
        let node = self.node(edge, "BatchMatMulV2").or_else(|| self.node(edge, "Einsum"))?;
        let (operands, rank): ([Edge; 2], _) =
            (node.inputs[..].try_into().ok()?, self.ir.fact(edge).shape.rank()?);
        if operands.iter().any(|&operand| self.ir.fact(operand).shape.rank() != Some(rank)) {
            return None;
        } else if node.is("Einsum") {
            return readings(&node.attrs, operands).map(Vec::from);
        }
        let [left, right] = [(operands[0], "adj_x"), (operands[1], "adj_y")].map(|(edge, flag)| {
            let operand = (edge, (0..rank).collect());
            if node.attrs.bool(flag) == Ok(true) { with_matrix_turned(operand) } else { operand }
        });
        Some(vec![Contraction { left, right, order: (0..rank).collect() }])
    }

    /// The same values, read from before a transpose that leaves the features last.
    fn untransposed(&self, site: &Site, (edge, order): Operand) -> Operand {
        let earlier = || {
            let node = self.node(edge, "Transpose").filter(|_| site.has_single_use(edge.node))?;
            let axes = self.ir.constant(node.inputs[1])?.to_shape().ok()?;
            let order =
                order.iter().map(|&axis| axes.get(axis).copied()).collect::<Option<Vec<_>>>()?;
            let is_whole = (0..order.len()).all(|axis| order.contains(&axis))
                && self.ir.fact(node.inputs[0]).shape.rank() == Some(order.len());
            (is_whole && order.last() == Some(&(order.len() - 1))).then(|| (node.inputs[0], order))
        };
        earlier().unwrap_or((edge, order))
    }

    /// For `scale * queries * transpose(keys)` that nothing else uses, all three.
    fn scores(&self, site: &Site, edge: Edge) -> Option<(Operand, Operand, f32)> {
        let times = self.commuted(edge, "Mul").find_map(|[x, by]| Some((x, self.scalar(by)?)));
        let over =
            || self.binary(edge, "RealDiv").and_then(|[x, by]| Some((x, self.scalar(by)?.recip())));
        let (product, scale) = times.or_else(over).unwrap_or((edge, 1.0));
        let Contraction { left, right, .. } =
            self.contractions(product)?.into_iter().find(|it| is_in_order(&it.order))?;
        let is_private = site.has_single_use(edge.node) && site.has_single_use(product.node);
        let has_features = self.ir.fact(left.0).shape.dim(*left.1.last()? as isize) > Some(0);
        site.require(is_private && scale.is_normal(), "something else uses the scores")?;
        site.require(has_features, "the size of a query is unknown")?;
        Some((left, with_matrix_turned(right), scale))
    }
}

fn fuse<'a>(site: &'a Site<'a>) -> Option<Patch<'a>> {
    let matcher = Matcher::new(site)?;
    let is_shares =
        |it: &Contraction| site.ir[it.left.0.node].is("Softmax") && is_in_order(&it.left.1);
    let Contraction { left: (shares, _), right: values, order } =
        matcher.contractions(matcher.root())?.into_iter().find(is_shares)?;
    let logits = matcher.unary(shares, "Softmax")?;
    let is_private = site.has_single_use(shares.node) && site.has_single_use(logits.node);
    site.require(is_private, "something else uses the scores")?;
    let masked = matcher.commuted(logits, "AddV2").find_map(|[scores, mask]| {
        let is_ranked = site.ir.fact(mask).shape.rank()? <= order.len();
        Some((matcher.scores(site, scores).filter(|_| is_ranked)?, Some(mask)))
    });
    let ((queries, keys, scale), mask) =
        masked.or_else(|| Some((matcher.scores(site, logits)?, None)))?;
    site.require(queries.1.len() == order.len(), "the mask adds axes")?;
    let operands = [queries, keys, values].map(|operand| matcher.untransposed(site, operand));
    let inputs = operands.iter().map(|operand| operand.0).chain(mask).collect();
    let attention =
        Node::fused(Attention { orders: operands.map(|operand| operand.1), scale }, inputs);
    if is_in_order(&order) {
        return matcher.finish(attention);
    }
    let mut patch = matcher.into_patch();
    let axes = Tensor::vector(&order.iter().map(|&axis| axis as i32).collect::<Vec<_>>());
    let inputs = vec![patch.add(attention)?, patch.constant(axes)?];
    patch.finish(Node::new("Transpose", inputs))
}
