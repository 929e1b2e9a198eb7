//! A graph as messages.

use tinytf_formats::proto::{GraphDef, NodeDef, VersionDef};
use tinytf_tensor::Result;

use crate::{Attr, Edge, Graph, NodeId};

/// The `GraphDef` version whose op semantics tinytf follows.
pub(crate) const PRODUCER_VERSION: i32 = 2474;

impl Graph {
    /// One node; `add_shapes` records its inferred shapes in `_output_shapes`.
    pub fn export_node(&self, id: NodeId, add_shapes: bool) -> Result<NodeDef> {
        let node = self.node(id)?;
        let data = node.inputs.iter().map(|&edge| match edge {
            Edge { node, port: 0 } => self.nodes()[node].name.to_string(),
            _ => self.tensor_name(edge),
        });
        let control = node.control_inputs.iter().map(|&id| format!("^{}", self.nodes()[id].name));
        let mut attr = node.attrs.to_proto()?;
        if add_shapes && !node.outputs.is_empty() {
            let shapes: Vec<_> = node.outputs.iter().map(|fact| fact.shape.clone()).collect();
            attr.insert("_output_shapes".to_owned(), Attr::from(shapes).to_proto()?);
        }
        Ok(NodeDef {
            name: node.name.to_string(),
            op: node.op.to_string(),
            input: data.chain(control).collect(),
            device: node.device.clone(),
            attr,
            ..node.annotations.as_deref().cloned().unwrap_or_default()
        })
    }

    pub fn export(&self, add_shapes: bool) -> Result<GraphDef> {
        let nodes = (0..self.nodes().len()).map(|id| self.export_node(id, add_shapes));
        let producer = self.producer.unwrap_or(PRODUCER_VERSION);
        Ok(GraphDef {
            node: nodes.collect::<Result<_>>()?,
            library: self.library.export(),
            versions: Some(VersionDef { producer, ..VersionDef::default() }),
            ..GraphDef::default()
        })
    }
}
