//! Finds the shapes that loop variables keep.

use tinytf_graph::NodeId;
use tinytf_tensor::PartialShape;

use crate::ir::Ir;
use crate::rewriter::Rewriter;

/// Shapes that are still changing after this many sweeps are given up.
const MAX_SWEEPS: usize = 8;

/// Assumes that each loop variable keeps the shape it enters with, and loosens the assumptions
/// until every body bears them out.
pub fn run(rewriter: &mut Rewriter) -> Option<()> {
    let ir = rewriter.ir().has_loops().then(|| rewriter.edit())?;
    let order = ir.order();
    // What all of a head's inputs have in common; in the first sweep, only its entries.
    let common = |ir: &Ir, id: NodeId, with_back_edges: bool| {
        let shapes = ir[id].inputs.iter().filter_map(|&edge| match &ir[edge.node] {
            source if source.is("Enter") => Some(ir.fact(source.inputs[0]).shape.clone()),
            source if source.is("NextIteration") && !with_back_edges => None,
            _ => Some(ir.fact(edge).shape.clone()),
        });
        shapes.reduce(|common, shape| common.relax(&shape)).unwrap_or_default()
    };
    for sweep in 0..=MAX_SWEEPS {
        for &id in &order {
            if ir.is_loop_head(id) {
                ir[id].outputs[0].shape = match sweep {
                    0 => common(ir, id, false),
                    MAX_SWEEPS => PartialShape::unknown(),
                    _ => common(ir, id, true).relax(&ir[id].outputs[0].shape),
                };
            } else if !ir[id].inputs.is_empty() {
                ir.redescribe(id);
            }
        }
        let holds = |&id: &NodeId| {
            let assumed = &ir[id].outputs[0].shape;
            common(ir, id, true).relax(assumed) == *assumed
        };
        if order.iter().filter(|&&id| ir.is_loop_head(id)).all(holds) {
            break;
        }
    }
    Some(())
}
