//! Computes a simple recurrent loop's states for the whole sequence before the loop, which is left
//! to look them up. However it ends, the states that it sees are the same.

use rustc_hash::FxHashMap;
use tinytf_graph::{Attrs, Edge, NodeId};
use tinytf_tensor::{DType, PartialShape, Result, Tensor};

use super::hoisting::sequence_list;
use super::loop_variables::{counts_iterations, loop_variable};
use crate::ir::{Ir, Node};
use crate::uses::find_uses;

/// The position of a `_GatedDense`'s first input after the bias: its residual, if it has one.
const EXTRAS: usize = 3;

pub fn run(ir: &mut Ir) {
    let order = ir.order();
    let (uses, mut moved) = (find_uses(ir, &order), FxHashMap::default());
    for id in order {
        if ir.nodes[id].is("_GatedDense")
            && !uses[id].is_awaited
            && let Some((scan, index)) = as_scan(ir, id)
        {
            // If a node cannot be added, the loop stays as it is.
            moved.extend(look_up_states(ir, id, scan, index).unwrap_or_default());
        }
    }
    ir.redirect(&moved);
}

/// The node that runs the cell over its whole sequence, and the loop's index into that.
fn as_scan(ir: &Ir, id: NodeId) -> Option<(Node, Edge)> {
    let cell = &ir.nodes[id];
    let is_own = |edge: Edge| ir.nodes[edge.node].frame == cell.frame;
    let (mut inputs, mut control, mut index) = (cell.inputs.clone(), Vec::new(), None);
    let (mut states, mut sequences) = (Vec::new(), Vec::new());
    for position in [0].into_iter().chain(EXTRAS..inputs.len()) {
        let (edge, mut state) = (inputs[position], -1);
        let list = sequence_list(ir, edge).filter(|_| position > 0);
        if let Some(list) = list {
            let own = ir.nodes[edge.node].inputs[1];
            index = Some(Some(own).filter(|&own| is_own(own) && counts_iterations(ir, own))?);
            inputs[position] = list.inputs[0];
            control.extend(&list.control);
        } else if position == EXTRAS && cell.attrs.int("R") == Ok(1) {
            return None;
        } else if position > 0 && edge == cell.inputs[0] {
            // The kernel keeps `a` as it is, for the program to read too.
            (inputs[position], state) = (inputs[0], states[0]);
        } else if position == 0 || ir.constant(edge).is_none() {
            let (enter, next) =
                loop_variable(ir, edge).filter(|(_, next)| next.node == id && is_own(edge))?;
            state = next.port as i64;
            if states.contains(&state) || ir.fact(edge).shape.rank() != Some(2) {
                return None;
            }
            inputs[position] = enter.inputs[0];
            control.extend(&enter.control);
        }
        states.push(state);
        sequences.push(list.is_some());
    }
    let attrs = Attrs::clone(&cell.attrs).with("states", states).with("sequences", sequences);
    let scan = Node::new(cell.name.clone(), "_GatedScan", inputs).with_attrs(attrs);
    Some((Node { control, frame: ir.frames[cell.frame].parent, ..scan }, index?))
}

/// Adds the scan, and returns what now stands for each of the cell's outputs.
fn look_up_states(ir: &mut Ir, id: NodeId, scan: Node, index: Edge) -> Result<Vec<(Edge, Edge)>> {
    let (cell, outside) = (ir.nodes[id].clone(), scan.frame);
    let (scan, any_shape) =
        (ir.add(scan)?, ir.push_constant(cell.name.clone(), Tensor::scalar(-1i32)));
    let sequences = cell.inputs.iter().filter_map(|&edge| sequence_list(ir, edge));
    // The scan is as long as the shortest sequence, and `None` is less than any length.
    let steps = sequences.map(|list| ir.fact(list.inputs[0]).shape.dim(0)).min().flatten();
    let steps = PartialShape::new([steps]);
    let look_up = |port: usize| {
        ir.nodes[scan].outputs[port].shape = steps.concat(&cell.outputs[port].shape);
        let list = Node::new(
            cell.name.clone(),
            "TensorListFromTensor",
            vec![Edge::new(scan, port), any_shape],
        );
        let list = Edge::new(ir.add(Node { frame: outside, ..list })?, 0);
        let item = Node::new(cell.name.clone(), "TensorListGetItem", vec![list, index, any_shape]);
        let item = item.with_attrs(Attrs::default().with("element_dtype", DType::F32));
        let item = ir.add(Node { control: cell.control.clone(), frame: cell.frame, ..item })?;
        ir.nodes[item].outputs[0] = cell.outputs[port].clone();
        Ok((Edge::new(id, port), Edge::new(item, 0)))
    };
    (0..cell.outputs.len()).map(look_up).collect()
}
