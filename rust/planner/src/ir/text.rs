//! The IR as people read it.

use std::fmt::{self, Display, Formatter};

use tinytf_graph::{Edge, NodeId};

use super::{Ir, ROOT_FRAME};

fn listed(edges: &[Edge], control: &[NodeId]) -> String {
    let edges = edges.iter().map(|edge| match edge.port {
        0 => format!("%{}", edge.node),
        port => format!("%{}:{port}", edge.node),
    });
    edges.chain(control.iter().map(|id| format!("^{id}"))).collect::<Vec<_>>().join(", ")
}

impl Display for Ir {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for id in self.order() {
            let node = &self[id];
            let outputs = node.outputs.iter().map(|fact| format!(" {}{}", fact.dtype, fact.shape));
            let (op, inputs) = (node.op_name(), listed(&node.inputs, &node.control));
            write!(f, "  %{id} = {op}({inputs}){} {:?}", outputs.collect::<String>(), node.name)?;
            if node.frame != ROOT_FRAME {
                write!(f, " in loop {}", node.frame)?;
            }
            writeln!(f)?;
        }
        write!(f, "  return {}", listed(&self.fetches, &self.targets))
    }
}

impl Ir {
    /// A node's name, op and inputs.
    pub fn outline(&self, id: NodeId) -> (&str, &str, &[Edge]) {
        (&self[id].name, self[id].op_name(), &self[id].inputs)
    }
}
