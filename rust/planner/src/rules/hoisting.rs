//! A recurrent cell multiplies each step's input by the same weights, and may add a bias and split
//! the result. Doing that for all steps before the loop is far cheaper.

use tinytf_graph::{Attrs, Edge, NodeId};
use tinytf_tensor::{DType, Tensor};

use super::matching::is_plain_product;
use crate::ir::{FrameId, Ir, Node, Patch, Site};
use crate::rewriter::Rewriter;

pub fn run(rewriter: &mut Rewriter) -> Option<()> {
    rewriter.sweep(&rewriter.survey(|node| node.is("TensorListGetItem"))?, hoist);
    Some(())
}

/// For an item of a list that was made outside its loop from a sequence of matrices: that list.
pub fn sequence_list(ir: &Ir, item: Edge, dtype: DType) -> Option<&Node> {
    let item = Some(&ir[item.node]).filter(|item| item.is("TensorListGetItem"))?;
    let list = &ir[item.inputs[0].node];
    let steps = ir.fact(*list.inputs.first()?);
    let fits = list.is("TensorListFromTensor")
        && list.frame != item.frame
        && (steps.dtype, steps.shape.rank()) == (dtype, Some(3));
    fits.then_some(list)
}

/// An item of the list of `steps`, which is made in `frame` once `control` have run.
pub fn look_up(
    patch: &mut Patch,
    (frame, control): (FrameId, &[NodeId]),
    steps: Edge,
    index: Edge,
) -> Option<Node> {
    let sizes = patch.fact(steps).shape.with_rank::<3>().ok()?;
    let sizes = sizes.map(|dim| dim.map_or(-1, |size| size as i64));
    let shape = patch.constant(Tensor::from_ints(DType::I32, &[2], &sizes[1..]))?;
    let items = Node::new("TensorListFromTensor", vec![steps, shape]);
    let items = patch.add_outside(items, frame, control)?;
    let attrs = Attrs::default().with("element_dtype", DType::F32);
    Some(Node::new("TensorListGetItem", vec![items, index, shape]).with_attrs(attrs))
}

fn hoist<'a>(site: &'a Site<'a>) -> Option<Patch<'a>> {
    let (ir, node) = (site.ir, site.node);
    let (item, other) = match (node.kind(), &node.inputs[..]) {
        ("Split", &[axis, item]) => (item, axis),
        ("MatMul" | "AddV2", &[item, constant]) => (item, constant),
        _ => return None,
    };
    let (list, constant) = (sequence_list(ir, item, DType::F32)?, ir.constant(other)?);
    let (steps, width) = (list.inputs[0], ir.fact(list.inputs[0]).shape.dim(-1)?);
    let is_projected = matches!(ir[steps.node].kind(), "BatchMatMulV2" | "AddV2");
    let mut patch = site.patch();
    let for_all_steps = match (node.kind(), constant.shape()) {
        ("MatMul", &[depth, _]) if is_plain_product(node) && depth == width => {
            Node::new("BatchMatMulV2", vec![steps, other])
        }
        ("AddV2", &[len]) if is_projected && len == width => Node::new("AddV2", vec![steps, other]),
        ("Split", []) if is_projected && width.is_multiple_of(node.outputs.len()) => {
            constant.to_int().ok().filter(|axis| matches!(axis, 1 | -1))?;
            let axis = patch.constant(Ok(Tensor::scalar(2i32)))?;
            Node { attrs: node.attrs.clone(), ..Node::new("Split", vec![axis, steps]) }
        }
        _ => return None,
    };
    let hoisted = patch.add_outside(for_all_steps, list.frame, &list.control)?;
    let (index, outside) = (ir[item.node].inputs[1], (list.frame, &list.control[..]));
    patch.absorb(&ir[item.node].control);
    if node.outputs.len() == 1 {
        // In place, so that what follows can be hoisted too.
        let item = look_up(&mut patch, outside, hoisted, index)?;
        return patch.finish(item);
    }
    for port in 0..node.outputs.len() {
        let item = look_up(&mut patch, outside, Edge::new(hoisted.node, port), index)?;
        let item = patch.add(item)?;
        patch.redirect(Edge::new(site.id, port), item);
    }
    Some(patch)
}
