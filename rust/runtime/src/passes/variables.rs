//! Turns weights that a plan only reads into constants, so that they are folded and packed.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tinytf_graph::NodeId;
use tinytf_ops::variables::{Variable, variable_of};
use tinytf_ops::{Effect, Setup};
use tinytf_tensor::Tensor;

use super::PassOptions;
use crate::ir::{Ir, Node};

/// The variable that a node stands for, its version and its value, if it is worth folding.
fn snapshot(node: &Node, options: &PassOptions) -> Option<(Arc<Variable>, u64, Tensor)> {
    let PassOptions { environment, pool, .. } = *options;
    let (name, attrs, outputs) = (&node.name, &node.attrs, &node.outputs);
    let variable =
        variable_of(&Setup { name, attrs, inputs: &[], outputs, environment, pool }).ok()?;
    let version = variable.version();
    let value = variable.read().ok()?;
    // A scalar may be a flag that a running loop expects another thread to set.
    (value.dtype().is_float() && value.rank() > 0).then_some((variable, version, value))
}

/// Returns the variables that were folded, with their versions.
pub fn fold(ir: &mut Ir, options: &PassOptions) -> Vec<(Arc<Variable>, u64)> {
    if !ir.has_any(&["VarHandleOp", "Variable", "VariableV2"]) {
        return Vec::new();
    }
    let order = ir.order();
    let nodes = || order.iter().map(|&id| &ir.nodes[id]);
    // A Python function can run this session, and so write anything.
    if nodes().any(|node| node.op.effect() == Effect::Mutates || node.op.name.starts_with("PyFunc"))
    {
        return Vec::new();
    }
    let needs_references =
        nodes().any(|node| node.op.signature().inputs.iter().any(|input| input.is_ref));

    let mut snapshots = FxHashMap::<NodeId, _>::default();
    for id in order {
        let node = &ir.nodes[id];
        let (mut source, mut control) = (id, node.control.clone());
        if node.is("ReadVariableOp") {
            // A handle reaches a function's body through its arguments.
            while source == id || ir.nodes[source].is("Identity") {
                source = ir.nodes[source].inputs[0].node;
                control.extend(&ir.nodes[source].control);
            }
        }
        match ir.nodes[source].op.name {
            "VarHandleOp" if source != id => {}
            "Variable" | "VariableV2" if source == id && !needs_references => {}
            _ => continue,
        }
        let taken = snapshots.entry(source).or_insert_with(|| snapshot(&ir.nodes[source], options));
        let Some((.., value)) =
            taken.as_ref().filter(|(.., value)| value.dtype() == node.outputs[0].dtype)
        else {
            continue;
        };
        let constant = ir.push_constant(ir.nodes[source].name.clone(), value.clone());
        ir.replace_by_identity(id, constant);
        ir.nodes[id].control = control;
    }
    snapshots.into_values().flatten().map(|(variable, version, _)| (variable, version)).collect()
}
