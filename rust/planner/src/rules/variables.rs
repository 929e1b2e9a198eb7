//! Turns weights that a plan only reads into constants, so that they are folded and packed.

use rustc_hash::{FxHashMap, FxHashSet};
use tinytf_ops::Setup;
use tinytf_ops::variables::{Variable, variable_of};
use tinytf_tensor::{DType, Tensor};

use super::live_variables;
use crate::Planner;
use crate::ir::Node;
use crate::plan::Folded;
use crate::rewriter::Rewriter;

fn is_variable(node: &Node) -> bool {
    matches!(node.kind(), "VarHandleOp" | "Variable" | "VariableV2")
        || node.is("Const") && node.outputs[0].dtype == DType::Resource
}

/// The handle of the variable that a node stands for, or has captured.
fn handle_of(node: &Node, planner: &Planner) -> Option<Tensor> {
    let Planner { environment, pool, .. } = *planner;
    let (name, attrs, outputs) = (&node.name, &node.attrs, &node.outputs);
    let setup = Setup { name, attrs, inputs: &[], outputs, environment, pool };
    let own = || variable_of(&setup).ok().map(|variable| Tensor::resource(variable));
    is_variable(node).then(|| outputs[0].value.clone().or_else(own))?
}

/// Several nodes may name one variable.
fn identity(handle: &Tensor) -> Option<usize> {
    Some(std::ptr::from_ref(handle.object::<Variable>().ok()?).addr())
}

fn snapshot(handle: Tensor) -> Option<(Folded, Tensor)> {
    let variable = handle.object::<Variable>().ok()?;
    let (version, value) = (variable.version(), variable.read().ok()?);
    // Counters, flags and rates change often, and gain nothing.
    (value.dtype().is_float() && value.rank() > 0).then_some((Folded { handle, version }, value))
}

pub fn run(rewriter: &mut Rewriter) -> Option<()> {
    let (ir, planner, survey) = (rewriter.ir(), rewriter.planner, rewriter.survey(is_variable)?);
    let live = live_variables::find(ir, &survey.order)?;
    let live = live.iter().filter_map(|&id| handle_of(&ir[id], planner));
    let restless = planner.restless.iter().map(|variable| variable.handle.clone());
    let live: FxHashSet<_> = live.chain(restless).filter_map(|handle| identity(&handle)).collect();

    let mut snapshots = FxHashMap::default();
    rewriter.sweep(&survey, |site| {
        let (ir, node) = (site.ir, site.node);
        let is_passing = matches!(node.op_name(), "Identity" | "Switch") && node.outputs[0].is_ref;
        if is_passing && !ir.fact(node.inputs[0]).is_ref {
            return site.patch().finish(node.clone());
        }
        let is_read = matches!(node.kind(), "ReadVariableOp" | "Variable" | "VariableV2");
        let (mut source, mut patch) = (node, is_read.then(|| site.patch())?);
        // A handle reaches a function's body through its arguments.
        while source.is("ReadVariableOp") && std::ptr::eq(source, node) || source.is("Identity") {
            source = &ir[source.inputs[0].node];
            patch.absorb(&source.control);
        }
        let handle = handle_of(source, planner)?;
        let variable = identity(&handle)?;
        site.require(!live.contains(&variable), "the variable may change")?;
        let (_, value) = snapshots.entry(variable).or_insert_with(|| snapshot(handle)).as_ref()?;
        let value = (value.dtype() == node.outputs[0].dtype).then(|| value.clone())?;
        let constant = patch.constant(Ok(value))?;
        patch.forward(constant)
    });
    rewriter.folded.extend(snapshots.into_values().flatten().map(|(folded, _)| folded));
    Some(())
}
