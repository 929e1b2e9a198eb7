//! Joins a depthwise convolution to the convolutions around it. They do little work for each value
//! of the wide images between them, so those had better stay in the cache.

use tinytf_graph::{Attr, Attrs, FunctionRef, NodeId};

use crate::ir::{Ir, Node};
use crate::uses::find_uses;

/// Every band of rows reads all of a link's weights, which must leave it room in the cache.
const MAX_WEIGHTS: usize = 1 << 15;
/// Smaller images are never cut into bands.
const MIN_IMAGE_LEN: usize = 96 << 10;
/// The position of a `_FusedConv`'s residual.
const RESIDUAL: usize = 3;

pub fn run(ir: &mut Ir) {
    if !ir.has_any(&["_FusedConv"]) {
        return;
    }
    let order = ir.order();
    let (uses, mut is_taken) = (find_uses(ir, &order), vec![false; ir.nodes.len()]);
    for id in order {
        let is_link = |id: NodeId| {
            let node = &ir.nodes[id];
            node.is("_FusedConv")
                && !is_taken[id]
                && ir.constant(node.inputs[1]).is_some_and(|filter| filter.len() <= MAX_WEIGHTS)
                && node.inputs.iter().all(|&edge| !ir.fact(edge).is_ref)
        };
        let joins = |first: NodeId, second: NodeId| {
            let [source, consumer] = [first, second].map(|id| &ir.nodes[id]);
            is_link(first)
                && is_link(second)
                && consumer.inputs[0].node == first
                && uses[first].is_single()
                && source.frame == consumer.frame
                && source.inputs.len() == RESIDUAL
                && source.outputs[0].shape.element_count().is_none_or(|len| len > MIN_IMAGE_LEN)
        };
        if !(is_link(id) && ir.nodes[id].attrs.bool("depthwise") == Ok(true)) {
            continue;
        }
        let before = Some(ir.nodes[id].inputs[0].node).filter(|&before| joins(before, id));
        let after = uses[id].consumers.first().map(|&(after, _)| after);
        let links: Vec<_> = [before, Some(id), after.filter(|&after| joins(id, after))]
            .into_iter()
            .flatten()
            .collect();
        // A node that does not check leaves the links as they are.
        if let [_, .., last] = links[..]
            && ir.replace(last, chain(ir, &links)).is_ok()
        {
            links.iter().for_each(|&link| is_taken[link] = true);
        }
    }
}

fn chain(ir: &Ir, links: &[NodeId]) -> Node {
    let nodes = || links.iter().map(|&id| &ir.nodes[id]);
    let (first, last) = (&ir.nodes[links[0]], &ir.nodes[links[links.len() - 1]]);
    let inputs = nodes().flat_map(|node| &node.inputs[1..]);
    let link = |node: &Node| {
        Attr::Function(FunctionRef {
            name: node.name.to_string(),
            attrs: Attrs::clone(&node.attrs),
        })
    };
    let attrs = Attrs::default()
        .with("N", 2 * links.len() as i64)
        .with("links", Attr::List(nodes().map(link).collect()));
    let inputs = first.inputs[..1].iter().chain(inputs).copied().collect();
    let control = nodes().flat_map(|node| node.control.clone()).collect();
    Node { control, ..Node::new(last.name.clone(), "_ConvChain", inputs).with_attrs(attrs) }
}
