//! Who uses each node.

use smallvec::SmallVec;
use tinytf_graph::{Edge, NodeId};

use crate::ir::Ir;

#[derive(Clone, Default)]
pub struct NodeUses {
    /// Each consumer with the port that it takes, once for each input.
    pub consumers: SmallVec<[(NodeId, usize); 2]>,
    pub is_fetched: bool,
    /// Whether it is a target or a control input.
    pub is_awaited: bool,
}

impl NodeUses {
    /// Whether one input of one node is all that needs it.
    pub fn is_single(&self) -> bool {
        self.consumers.len() == 1 && !self.is_fetched && !self.is_awaited
    }
}

/// The uses of each node by the nodes of `order`.
pub fn find_uses(ir: &Ir, order: &[NodeId]) -> Vec<NodeUses> {
    let mut uses = vec![NodeUses::default(); ir.len()];
    for &id in order {
        let node = &ir[id];
        node.inputs.iter().for_each(|&Edge { node, port }| uses[node].consumers.push((id, port)));
        node.control.iter().for_each(|&source| uses[source].is_awaited = true);
    }
    ir.fetches().iter().for_each(|edge| uses[edge.node].is_fetched = true);
    ir.targets().iter().for_each(|&id| uses[id].is_awaited = true);
    uses
}
