//! Which variables a plan must read when it runs.

use rustc_hash::FxHashSet;
use tinytf_graph::{Edge, NodeId};
use tinytf_ops::Effect;
use tinytf_tensor::DType;

use crate::ir::{Ir, Node, ROOT_FRAME};

/// The inputs that an output may be, if the node passes handles or references on.
fn passed_on(ir: &Ir, edge: Edge) -> Option<&[Edge]> {
    let node = &ir[edge.node];
    match node.kind() {
        "Merge" => Some(&node.inputs),
        "IdentityN" => Some(&node.inputs[edge.port..][..1]),
        "Identity" | "Switch" | "_SwitchN" | "Enter" | "Exit" | "NextIteration" => {
            Some(&node.inputs[..1])
        }
        _ if node.needs_reference(0) && ir.fact(edge).is_ref => Some(&node.inputs[..1]),
        _ => None,
    }
}

/// Whether a node makes its handle, rather than taking it from a feed or a container.
fn is_origin(node: &Node) -> bool {
    let takes_none = node.inputs.is_empty() && !node.kind().starts_with("Placeholder");
    takes_none
        || matches!(node.kind(), "TensorArrayV3" | "TensorArrayGradV3" | "StackV2")
        || node.kind().contains("HashTable")
}

/// The nodes that a run may write through or needs as references; `None` if that may be any.
fn written(ir: &Ir, order: &[NodeId]) -> Option<Vec<NodeId>> {
    let mut pending = Vec::new();
    for node in order.iter().map(|&id| &ir[id]) {
        // A Python function can run this session, and so write anything.
        let is_harmless = node.is("IteratorGetNext") && !ir.has_writing_datasets();
        if node.effect() == Effect::CallsHost && !is_harmless {
            return None;
        }
        let is_exposed = |&(index, &edge): &(usize, &Edge)| {
            node.needs_reference(index)
                || node.effect() == Effect::Mutates && ir.fact(edge).dtype == DType::Resource
        };
        pending.extend(node.inputs.iter().enumerate().filter(is_exposed).map(|(_, &edge)| edge));
    }
    let (mut seen, mut origins) = (FxHashSet::default(), Vec::new());
    while let Some(edge) = pending.pop() {
        match passed_on(ir, edge) {
            _ if !seen.insert(edge) => {}
            Some(sources) => pending.extend(sources),
            None => origins.push(is_origin(&ir[edge.node]).then_some(edge.node)?),
        }
    }
    Some(origins)
}

/// What loops read to decide whether to go on, which may be a flag that another thread sets. The
/// search stops at products, whose operands are weights and data.
fn polled(ir: &Ir, order: &[NodeId]) -> Vec<NodeId> {
    let decides = |node: &&Node| node.is_switch() && node.frame != ROOT_FRAME;
    let switches = order.iter().map(|&id| &ir[id]).filter(decides);
    let mut pending: Vec<_> = switches.map(|switch| switch.inputs[1]).collect();
    let (mut seen, mut origins) = (FxHashSet::default(), Vec::new());
    while let Some(edge) = pending.pop() {
        let (node, fact) = (&ir[edge.node], ir.fact(edge));
        let is_product = ["MatMul", "Conv", "Einsum"].iter().any(|name| node.kind().contains(name));
        let is_fixed = node.frame == ROOT_FRAME && !fact.is_ref && fact.dtype != DType::Resource;
        if !is_product && !is_fixed && seen.insert(edge) {
            origins.extend(node.inputs.is_empty().then_some(edge.node));
            pending.extend(&node.inputs);
        }
    }
    origins
}

/// The nodes, among those that stand for variables, that must stay live; `None` for all.
pub fn find(ir: &Ir, order: &[NodeId]) -> Option<Vec<NodeId>> {
    Some([written(ir, order)?, polled(ir, order)].concat())
}
