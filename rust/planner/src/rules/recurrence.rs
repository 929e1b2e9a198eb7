//! Computes a simple recurrent loop's states for the whole sequence before the loop, which is left
//! to look them up. However it ends, the states that it sees are the same.

use tinytf_compute::vecmath::{Function, Unary};
use tinytf_graph::Edge;
use tinytf_ops::dense::Linear;
use tinytf_ops::math::{Elementwise, GatedDense, GatedScan, Role};
use tinytf_tensor::DType;

use super::hoisting::{look_up, sequence_list};
use super::loop_variables::{counts_iterations, loop_variable};
use crate::ir::{Node, Patch, ROOT_FRAME, Site};
use crate::rewriter::Rewriter;

pub fn run(rewriter: &mut Rewriter) -> Option<()> {
    let is_step =
        |node: &Node| node.as_fused::<GatedDense>().is_some() || simple_cell(node).is_some();
    rewriter.sweep(&rewriter.survey(is_step)?, scan);
    Some(())
}

/// A dense layer in a loop, with a residual and an activation, as a cell of one gate.
fn simple_cell(node: &Node) -> Option<GatedDense> {
    let Linear { scale, activation, .. } =
        node.as_fused().filter(|it: &&Linear| !it.is_convolution())?;
    let shape = node.outputs[0].shape.clone();
    let fits =
        node.frame != ROOT_FRAME && node.inputs.len() > Linear::RESIDUAL && shape.rank() == Some(2);
    let instructions = vec![(Function::Unary(Unary::Activation(*activation)), [0, 0])];
    let program = Elementwise { instructions, results: vec![1] };
    fits.then(|| GatedDense { scale: scale.clone(), has_residual: true, gates: 1, program, shape })
}

fn scan<'a>(site: &'a Site<'a>) -> Option<Patch<'a>> {
    let (ir, node) = (site.ir, site.node);
    let cell = node.as_fused::<GatedDense>().cloned().or_else(|| {
        let (cell, residual) = (simple_cell(node)?, &ir.fact(node.inputs[Linear::RESIDUAL]).shape);
        let width = ir.constant(node.inputs[Linear::BIAS])?.len();
        (residual.rank() == Some(2) && residual.dim(1) == Some(width)).then_some(cell)
    })?;
    site.require(!site.uses(site.id)?.is_awaited, "something waits for each step")?;
    let is_own = |edge: Edge| ir[edge.node].frame == node.frame;
    let (mut inputs, mut control, mut index) = (node.inputs.clone(), Vec::new(), None);
    let mut roles = Vec::new();
    for position in [0].into_iter().chain(Linear::RESIDUAL..inputs.len()) {
        let edge = inputs[position];
        let role = if let Some(list) = sequence_list(ir, edge, DType::F32).filter(|_| position > 0)
        {
            let own = ir[edge.node].inputs[1];
            site.require(is_own(own) && counts_iterations(ir, own), "it does not count from 0")?;
            (index, inputs[position]) = (Some(own), list.inputs[0]);
            control.extend(&list.control);
            Role::Sequence
        } else if position == Linear::RESIDUAL && cell.has_residual {
            return None;
        } else if position > 0 && edge == node.inputs[0] {
            // The kernel keeps its first input as it is, for the program to read too.
            inputs[position] = inputs[0];
            roles[0]
        } else if position == 0 || ir.constant(edge).is_none() {
            let (enter, next) = loop_variable(ir, edge).filter(|_| is_own(edge))?;
            let is_state = next.node == site.id
                && !roles.contains(&Role::State(next.port))
                && ir.fact(edge).shape.rank() == Some(2)
                && (position == 0 || ir.fact(edge).shape.dim(1) == node.outputs[0].shape.dim(1));
            site.require(is_state, "the loop does more to a state than the cell does")?;
            inputs[position] = enter.inputs[0];
            control.extend(&enter.control);
            Role::State(next.port)
        } else {
            Role::Constant
        };
        roles.push(role);
    }
    let (Role::State(recurrent), index) = (roles.remove(0), index?) else { return None };
    let (mut patch, frame) = (site.patch(), ir.frames()[node.frame].parent);
    let scan = Node::fused(GatedScan { cell, recurrent, roles }, inputs);
    let scan = patch.add_outside(scan, frame, &control)?;
    for port in 0..node.outputs.len() {
        let item = look_up(&mut patch, (frame, &[]), Edge::new(scan.node, port), index)?;
        let item = patch.add(item)?;
        patch.redirect(Edge::new(site.id, port), item);
    }
    Some(patch)
}
