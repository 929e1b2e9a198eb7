//! Nodes that cannot run. A request is refused if every run needs one; otherwise the run that
//! takes its branch fails.

use std::collections::BTreeMap;
use std::sync::Arc;

use tinytf_graph::{self as graph, Edge, Fact, NodeId};
use tinytf_tensor::{Result, Status, status};

use super::Lowering;
use crate::ir::{Node, Op};

pub fn unknown(node: &graph::Node) -> Status {
    status!(NotFound, "this branch needs the op {}, which tinytf does not support", node.op)
}

pub fn frozen(node: &graph::Node) -> Status {
    status!(
        InvalidArgument,
        "{} needs a variable, but freezing made that a constant: fetch only what inference \
         needs, and feed the graph's training flag as false",
        node.op
    )
}

impl Lowering<'_> {
    pub(super) fn add_failing(&mut self, node: &graph::Node, site: Node, error: Status) -> NodeId {
        let outputs = node.outputs.iter().map(|fact| Fact::of_dtype(fact.dtype)).collect();
        self.ir.push(Node { op: Op::Failing(Arc::new(error)), outputs, ..site })
    }

    pub(super) fn comes_from_constant(&self, mut edge: Edge) -> bool {
        while matches!(self.ir[edge.node].kind(), "Identity" | "Switch") {
            edge = self.ir[edge.node].inputs[0];
        }
        matches!(self.ir[edge.node].op_name(), "Const" | "Unsupported")
    }

    pub(super) fn refuse_unsupported(&self) -> Result<()> {
        if self.unsupported.is_empty() {
            return Ok(());
        }
        let (ir, mut examples) = (&self.ir, BTreeMap::new());
        let mut is_doomed = vec![false; ir.len()];
        for id in ir.order() {
            let node = &ir[id];
            let sources = node.inputs.iter().map(|edge| &edge.node);
            is_doomed[id] = match self.unsupported.get(&id) {
                Some(op) => {
                    examples.entry(op).or_insert(&node.name);
                    true
                }
                None if node.is("Merge") => sources.into_iter().all(|&id| is_doomed[id]),
                None => sources.chain(&node.control).any(|&id| is_doomed[id]),
            };
        }
        let mut results = ir.fetches().iter().map(|edge| &edge.node).chain(ir.targets());
        if !results.any(|&id| is_doomed[id]) {
            return Ok(());
        }
        let listed: Vec<_> =
            examples.iter().map(|(op, name)| format!("{op} (node '{name}')")).collect();
        Err(status!(
            NotFound,
            "the fetches need ops that tinytf does not support: {}. Feed their outputs, or fetch \
             tensors that do not depend on them",
            listed.join(", ")
        ))
    }
}
