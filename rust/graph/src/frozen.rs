//! What freezing leaves behind when it turns variables into constants and changes nothing else.

use std::sync::Arc;

use tinytf_tensor::{DType, Result};

use crate::{Attrs, Edge, Fact, Graph, Node, OpSchema};

const VARIABLE_OPS: [&str; 7] =
    ["Assign", "Apply", "SparseApply", "Scatter", "Resource", "IsVariableInit", "VarIsInit"];

fn is_value(fact: &Fact) -> bool {
    !fact.is_ref && !matches!(fact.dtype, DType::Resource | DType::Unknown)
}

/// Whether an op takes a variable first, but is given a plain value.
pub fn needs_frozen_variable(op: &str, first_input: &Fact) -> bool {
    is_value(first_input)
        && op != "ScatterNd"
        && op != "ScatterNdNonAliasingAdd"
        && VARIABLE_OPS.iter().any(|start| op.starts_with(start))
}

/// Checks nothing, so a node keeps the outputs that it was given.
pub(crate) struct Unchecked;

impl OpSchema for Unchecked {
    fn infer(&self, _: &str, _: &mut Attrs, _: &[&Fact]) -> Result<Option<Vec<Fact>>> {
        Ok(None)
    }

    fn first_port(&self, _: &str, _: &Attrs, _: &str) -> Result<Option<usize>> {
        Ok(None)
    }
}

impl Graph {
    fn comes_from_constant(&self, mut edge: Edge) -> bool {
        while matches!(&*self.nodes()[edge.node].op, "Identity" | "Switch" | "Enter") {
            edge = self.nodes()[edge.node].inputs[0];
        }
        &*self.nodes()[edge.node].op == "Const"
    }

    /// Makes a node that reads a frozen variable, or passes it on, take the value. Returns whether
    /// it needs the variable itself, and so can never run.
    pub(crate) fn adapt_to_frozen(&self, node: &mut Node) -> bool {
        let Some((edge, fact)) = node.inputs.first().and_then(|&e| Some((e, self.fact(e).ok()?)))
        else {
            return false;
        };
        let (op, dtype_attr) = match &*node.op {
            "RefSwitch" | "RefEnter" | "RefIdentity" => (&node.op[3..], "T"),
            "Switch" | "Enter" | "Identity"
                if node.attrs.dtype("T").is_ok_and(|dtype| dtype == DType::Resource) =>
            {
                (&*node.op, "T")
            }
            "ReadVariableOp" => ("Identity", "T"),
            "VariableShape" => ("Shape", "T"),
            "ResourceGatherNd" => ("GatherNd", "Tparams"),
            "ResourceGather" if node.attrs.int("batch_dims").unwrap_or(0) == 0 => {
                ("Gather", "Tparams")
            }
            op => return needs_frozen_variable(op, fact) && self.comes_from_constant(edge),
        };
        if is_value(fact) && self.comes_from_constant(edge) {
            node.op = op.into();
            let attrs = Arc::make_mut(&mut node.attrs);
            attrs.set(dtype_attr, fact.dtype);
            for stale in ["dtype", "batch_dims", "_output_shapes"] {
                attrs.remove(stale);
            }
        }
        false
    }
}
