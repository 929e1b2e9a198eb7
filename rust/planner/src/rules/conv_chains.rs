//! Joins a depthwise convolution to the convolutions around it. They do little work for each value
//! of the wide images between them, so those had better stay in the cache.

use tinytf_graph::NodeId;
use tinytf_ops::dense::{ConvChain, Linear};

use crate::ir::{Node, Patch, Site};
use crate::rewriter::Rewriter;

/// Every band of rows reads all of a link's weights, which must leave it room in the cache.
const MAX_WEIGHTS: usize = 1 << 15;
/// Smaller images are never cut into bands.
const MIN_IMAGE_LEN: usize = 96 << 10;

fn is_depthwise(node: &Node) -> bool {
    node.as_fused().is_some_and(Linear::is_depthwise)
}

pub fn run(rewriter: &mut Rewriter) -> Option<()> {
    rewriter.sweep(&rewriter.survey(is_depthwise)?, chain);
    Some(())
}

fn is_link(site: &Site, id: NodeId) -> bool {
    let (ir, node) = (site.ir, &site.ir[id]);
    node.as_fused().is_some_and(Linear::is_convolution)
        && ir.constant(node.inputs[Linear::WEIGHTS]).is_some_and(|it| it.len() <= MAX_WEIGHTS)
        && node.inputs.iter().all(|&edge| !ir.fact(edge).is_ref)
}

/// The link that can run together with the link `id`, ahead of it.
fn link_before(site: &Site, id: NodeId) -> Option<NodeId> {
    let before = site.ir[id].inputs[0].node;
    let source = &site.ir[before];
    let joins = is_link(site, before)
        && site.has_single_use(before)
        && source.is_beside(&site.ir[id])
        && source.inputs.len() == Linear::RESIDUAL
        && source.outputs[0].shape.element_count().is_none_or(|len| len > MIN_IMAGE_LEN);
    joins.then_some(before)
}

/// The chain that ends at the site: after a depthwise link, or with one that nothing can follow.
fn chain<'a>(site: &'a Site<'a>) -> Option<Patch<'a>> {
    let (ir, id) = (site.ir, Some(site.id).filter(|&id| is_link(site, id))?);
    let before = link_before(site, id)?;
    let is_followed = || {
        let &(after, _) = site.uses(id)?.consumers.first()?;
        link_before(site, Some(after).filter(|&after| is_link(site, after))?)
            .filter(|&own| own == id)
    };
    let links: Vec<_> = if is_depthwise(&ir[before]) {
        link_before(site, before).into_iter().chain([before, id]).map(|id| &ir[id]).collect()
    } else if is_depthwise(site.node) && is_followed().is_none() {
        vec![&ir[before], site.node]
    } else {
        return None;
    };
    let mut patch = site.patch();
    links.iter().for_each(|link| patch.absorb(&link.control));
    let inputs = links[0].inputs[..1].iter().chain(links.iter().flat_map(|link| &link.inputs[1..]));
    let chain = ConvChain(links.iter().filter_map(|link| link.as_fused().cloned()).collect());
    patch.finish(Node::fused(chain, inputs.copied().collect()))
}
