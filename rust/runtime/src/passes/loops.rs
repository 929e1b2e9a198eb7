//! What can be known, or done, before a loop starts.

use tinytf_graph::{Attrs, Edge, NodeId};
use tinytf_tensor::{DType, PartialShape, Result, Tensor};

use crate::ir::{Ir, Node};

/// Shapes that are still changing after this many sweeps are given up.
const MAX_SWEEPS: usize = 8;

/// Assumes that each loop variable keeps the shape it enters with, and loosens the assumptions
/// until every body bears them out.
pub fn infer_shapes(ir: &mut Ir) {
    let order = ir.order();
    let is_head =
        |ir: &Ir, id: NodeId| ir.nodes[id].inputs.iter().any(|edge| ir.is_back_edge(id, edge.node));
    // What all of a head's inputs have in common; in the first sweep, only its entries.
    let common = |ir: &Ir, id: NodeId, with_back_edges: bool| {
        let shapes = ir.nodes[id].inputs.iter().filter_map(|&edge| match &ir.nodes[edge.node] {
            source if source.is("Enter") => Some(ir.fact(source.inputs[0]).shape.clone()),
            source if source.is("NextIteration") && !with_back_edges => None,
            _ => Some(ir.fact(edge).shape.clone()),
        });
        shapes.reduce(|common, shape| common.relax(&shape)).unwrap_or_default()
    };
    for sweep in 0..=MAX_SWEEPS {
        for &id in &order {
            if is_head(ir, id) {
                ir.nodes[id].outputs[0].shape = match sweep {
                    0 => common(ir, id, false),
                    MAX_SWEEPS => PartialShape::unknown(),
                    _ => common(ir, id, true).relax(&ir.nodes[id].outputs[0].shape),
                };
            } else if !ir.nodes[id].inputs.is_empty() {
                ir.redescribe(id);
            }
        }
        let holds = |&id: &NodeId| {
            let assumed = &ir.nodes[id].outputs[0].shape;
            common(ir, id, true).relax(assumed) == *assumed
        };
        if order.iter().filter(|&&id| is_head(ir, id)).all(holds) {
            return;
        }
    }
}

/// A recurrent cell multiplies each step's input by the same weights. One large product before the
/// loop is far cheaper than a small one in each step.
pub fn hoist_projections(ir: &mut Ir) {
    for id in ir.order() {
        if let Some(list) = projected_list(ir, id) {
            // If a node cannot be added, the loop stays as it is.
            let _ = hoist(ir, id, list);
        }
    }
}

/// For `MatMul(TensorListGetItem(list, i), constant)`, the node that makes the list outside.
fn projected_list(ir: &Ir, id: NodeId) -> Option<NodeId> {
    let node = &ir.nodes[id];
    let is_plain = |name| node.attrs.bool(name) == Ok(false);
    if !(node.is("MatMul") && is_plain("transpose_a") && is_plain("transpose_b")) {
        return None;
    }
    let item = Some(&ir.nodes[node.inputs[0].node]).filter(|item| item.is("TensorListGetItem"))?;
    let list = &ir.nodes[item.inputs[0].node];
    let [depth, _] = ir.constant(node.inputs[1])?.dims("weights").ok()?;
    let steps = ir.fact(*list.inputs.first()?);
    let fits = list.is("TensorListFromTensor")
        && list.frame != node.frame
        && (steps.dtype, steps.shape.rank(), steps.shape.dim(-1))
            == (DType::F32, Some(3), Some(depth));
    fits.then_some(item.inputs[0].node)
}

fn hoist(ir: &mut Ir, id: NodeId, list: NodeId) -> Result<()> {
    let (product, list) = (ir.nodes[id].clone(), ir.nodes[list].clone());
    let item = ir.nodes[product.inputs[0].node].clone();
    let sizes = product.outputs[0].shape.with_rank::<2>()?.map(|dim| dim.map_or(-1, |n| n as i64));
    let row_shape =
        ir.push_constant(product.name.clone(), Tensor::from_ints(DType::I32, &[2], &sizes)?);
    let outside = |op: &str, inputs| Node {
        control: list.control.clone(),
        frame: list.frame,
        ..Node::new(product.name.clone(), op, inputs)
    };
    let all = ir.add(outside("BatchMatMulV2", vec![list.inputs[0], product.inputs[1]]))?;
    let rows = ir.add(outside("TensorListFromTensor", vec![Edge::new(all, 0), row_shape]))?;
    let inputs = vec![Edge::new(rows, 0), item.inputs[1], row_shape];
    let node = Node::new(product.name.clone(), "TensorListGetItem", inputs);
    let node = node.with_attrs(Attrs::default().with("element_dtype", DType::F32));
    ir.replace(id, Node { control: item.control, ..node })
}
