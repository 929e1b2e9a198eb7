//! Fuses a recurrent cell's dense layer, its split into gates, and the arithmetic on those.

use tinytf_compute::Activation;
use tinytf_graph::{Edge, NodeId};
use tinytf_ops::dense::Linear;
use tinytf_ops::math::{Elementwise, GatedDense};

use crate::ir::{Node, Patch, ROOT_FRAME, Site};
use crate::rewriter::Rewriter;

/// Outside a loop, only this few rows make the steps' overhead matter.
const FEW_ROWS: usize = 4;

pub fn run(rewriter: &mut Rewriter) -> Option<()> {
    let survey = rewriter.survey(|node| matches!(node.kind(), "Split" | "SplitV"))?;
    // Last first, so that no node is looked at after its outputs were reordered.
    rewriter.sweep(&survey.reversed(), |site| {
        let program = site.node.as_fused()?;
        site.node.inputs.iter().find_map(|edge| fuse(site, program, edge.node))
    });
    Some(())
}

/// The dense layer that `split` cuts into equal gates for the site alone, and their width.
fn gate_source<'a>(site: &Site<'a>, split: NodeId) -> Option<(&'a Node, &'a Linear, usize)> {
    let (ir, node, own_uses) = (site.ir, &site.ir[split], site.uses(split)?);
    let (source, axis) = match node.kind() {
        "Split" => (node.inputs[1].node, node.inputs[0]),
        "SplitV" => (node.inputs[0].node, node.inputs[2]),
        _ => return None,
    };
    let dense = &ir[source];
    let linear = dense.as_fused::<Linear>().filter(|linear| !linear.is_convolution())?;
    let [rows, _] = dense.outputs[0].shape.with_rank().ok()?;
    let width = ir.constant(dense.inputs[Linear::BIAS])?.len();
    let (units, residual) = (width / node.outputs.len(), dense.inputs.get(Linear::RESIDUAL));
    let fits = matches!(ir.constant(axis)?.to_int(), Ok(1 | -1))
        && ir.fact(dense.inputs[0]).shape.rank() == Some(2)
        && linear.activation == Activation::None
        && residual.is_none_or(|&residual| ir.fact(residual).shape.dim(1) == Some(width))
        && node.outputs.iter().all(|gate| gate.shape.dim(1) == Some(units))
        && (node.frame != ROOT_FRAME || rows.is_some_and(|rows| rows <= FEW_ROWS))
        && node.is_beside(site.node)
        && dense.is_beside(site.node);
    let is_private = site.has_single_use(source)
        && !(own_uses.is_fetched || own_uses.is_awaited)
        && own_uses.consumers.iter().all(|&(user, _)| user == site.id);
    site.require(fits.then_some(is_private)?, "something else uses the gates")?;
    Some((dense, linear, units))
}

fn fuse<'a>(site: &'a Site<'a>, program: &Elementwise, split: NodeId) -> Option<Patch<'a>> {
    let (ir, inputs, (dense, linear, units)) =
        (site.ir, &site.node.inputs, gate_source(site, split)?);
    let gates = ir[split].outputs.len();
    let others: Vec<Edge> = inputs.iter().copied().filter(|edge| edge.node != split).collect();
    let renumber = |value: usize| match inputs.get(value) {
        Some(edge) if edge.node == split => edge.port,
        Some(edge) => gates + others.iter().take_while(|&other| other != edge).count(),
        None => value - inputs.len() + gates + others.len(),
    };
    let instructions =
        program.instructions.iter().map(|&(function, pair)| (function, pair.map(renumber)));
    let instructions: Vec<_> = instructions.collect();
    let mut results: Vec<_> =
        program.results.iter().map(|&value| renumber(value)).zip(0..).collect();
    results.sort_unstable();

    // Every result must broadcast to the same rows, so it must follow from a gate and all matrices.
    let adds_rows = |edge: Edge| ir.fact(edge).shape.rank() == Some(2) && edge != dense.inputs[0];
    let matrices = others.iter().enumerate().filter(|&(_, &edge)| adds_rows(edge));
    let needed = matrices.fold(1u64, |bits, (index, _)| bits | 2 << index);
    let mut sources: Vec<u64> =
        (0..gates).map(|_| 1).chain((0..others.len()).map(|index| 2 << index)).collect();
    for &(_, [left, right]) in &instructions {
        sources.push(sources[left] | sources[right]);
    }
    let is_per_unit = |&edge: &Edge| match ir.fact(edge).shape.dims() {
        Some([]) => true,
        Some([size] | [_, size]) => *size == Some(units) || *size == Some(1),
        _ => false,
    };
    let is_uniform = others.iter().all(is_per_unit)
        && results.iter().all(|&(value, _)| sources[value] & needed == needed);
    site.require(is_uniform, "the results may have other shapes than a gate")?;

    let mut patch = site.patch();
    patch.absorb(&dense.control);
    patch.absorb(&ir[split].control);
    for (new, &(_, old)) in results.iter().enumerate() {
        patch.redirect(Edge::new(site.id, old), Edge::new(site.id, new));
    }
    let cell = GatedDense {
        scale: linear.scale.clone(),
        has_residual: dense.inputs.len() > Linear::RESIDUAL,
        gates,
        program: Elementwise {
            instructions,
            results: results.iter().map(|result| result.0).collect(),
        },
        shape: site.node.outputs[0].shape.clone(),
    };
    patch.finish(Node::fused(cell, [&dense.inputs[..], &others].concat()))
}
