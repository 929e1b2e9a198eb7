//! A recurrent cell multiplies each step's input by the same weights, and may add a bias and split
//! the result. Doing that for all steps before the loop is far cheaper.

use rustc_hash::FxHashMap;
use tinytf_graph::{Attrs, Edge, NodeId};
use tinytf_tensor::{DType, Result, Tensor};

use super::matching::is_plain_product;
use crate::ir::{Ir, Node};

pub fn run(ir: &mut Ir) {
    let mut moved = FxHashMap::default();
    for id in ir.order() {
        // If a node cannot be added, the loop stays as it is.
        if let Some((item, node)) = for_all_steps(ir, id)
            && let Ok(items) = look_up_results(ir, id, item, node)
        {
            match <[Node; 1]>::try_from(items) {
                // In place, so that what follows can be hoisted too.
                Ok([item]) => drop(ir.replace(id, item)),
                Err(items) => {
                    moved.extend(items.into_iter().enumerate().filter_map(|(port, item)| {
                        Some((Edge::new(id, port), Edge::new(ir.add(item).ok()?, 0)))
                    }))
                }
            }
        }
    }
    ir.redirect(&moved);
}

/// For an item of a list that was made outside its loop from a sequence of matrices: that list.
pub fn sequence_list(ir: &Ir, item: Edge) -> Option<&Node> {
    let item = Some(&ir.nodes[item.node]).filter(|item| item.is("TensorListGetItem"))?;
    let list = &ir.nodes[item.inputs[0].node];
    let steps = ir.fact(*list.inputs.first()?);
    let fits = list.is("TensorListFromTensor")
        && list.frame != item.frame
        && (steps.dtype, steps.shape.rank()) == (DType::F32, Some(3));
    fits.then_some(list)
}

/// The item that a node works on, and the node that does the same to its whole sequence.
fn for_all_steps(ir: &mut Ir, id: NodeId) -> Option<(NodeId, Node)> {
    let node = &ir.nodes[id];
    let (item, other) = match (node.kind(), &node.inputs[..]) {
        ("Split", &[axis, item]) => (item, axis),
        ("MatMul" | "AddV2", &[item, constant]) => (item, constant),
        _ => return None,
    };
    let (list, constant) = (sequence_list(ir, item)?, ir.constant(other)?);
    let (steps, width) = (list.inputs[0], ir.fact(list.inputs[0]).shape.dim(-1)?);
    let is_projected = matches!(ir.nodes[steps.node].kind(), "BatchMatMulV2" | "AddV2");
    let outside = |op: &str, inputs| Node {
        control: list.control.clone(),
        frame: list.frame,
        ..Node::new(node.name.clone(), op, inputs)
    };
    let hoisted = match (node.kind(), constant.shape()) {
        ("MatMul", &[depth, _]) if is_plain_product(node) && depth == width => {
            outside("BatchMatMulV2", vec![steps, other])
        }
        ("AddV2", &[len]) if is_projected && len == width => outside("AddV2", vec![steps, other]),
        ("Split", []) if is_projected && width.is_multiple_of(node.outputs.len()) => {
            constant.to_int().ok().filter(|axis| matches!(axis, 1 | -1))?;
            let split = Node { attrs: node.attrs.clone(), ..outside("Split", Vec::new()) };
            let axis = ir.push_constant(split.name.clone(), Tensor::scalar(2i32));
            Node { inputs: vec![axis, steps], ..split }
        }
        _ => return None,
    };
    Some((item.node, hoisted))
}

/// Adds `hoisted`, and returns the look-ups that stand for the outputs of node `id`.
fn look_up_results(ir: &mut Ir, id: NodeId, item: NodeId, hoisted: Node) -> Result<Vec<Node>> {
    let (node, item, outside) = (ir.nodes[id].clone(), ir.nodes[item].clone(), hoisted.frame);
    let (hoisted, name) = (ir.add(hoisted)?, || node.name.clone());
    let look_up = |(port, output): (usize, &tinytf_graph::Fact)| {
        let sizes = output.shape.with_rank::<2>()?.map(|dim| dim.map_or(-1, |size| size as i64));
        let shape = ir.push_constant(name(), Tensor::from_ints(DType::I32, &[2], &sizes)?);
        let list = Node::new(name(), "TensorListFromTensor", vec![Edge::new(hoisted, port), shape]);
        let list =
            ir.add(Node { control: ir.nodes[hoisted].control.clone(), frame: outside, ..list })?;
        let inputs = vec![Edge::new(list, 0), item.inputs[1], shape];
        let attrs = Attrs::default().with("element_dtype", DType::F32);
        let control = [&item.control[..], &node.control].concat();
        let item = Node::new(name(), "TensorListGetItem", inputs).with_attrs(attrs);
        Ok(Node { control, frame: node.frame, ..item })
    };
    node.outputs.iter().enumerate().map(look_up).collect()
}
