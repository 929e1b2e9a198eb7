//! A graph as messages.

use tinytf_formats::proto::{GraphDef, NodeDef, VersionDef};
use tinytf_tensor::Result;

use crate::{Attr, Body, Edge, Graph, NodeId};

/// The `GraphDef` version whose op semantics tinytf follows.
pub(crate) const PRODUCER_VERSION: i32 = 2474;

impl Body {
    /// Its nodes, with the names of its arguments' and results' tensors among them.
    pub fn export(&self) -> Result<(GraphDef, Vec<String>, Vec<String>)> {
        // Brackets keep arguments apart from a function's nodes, but a graph's names have none.
        let plain = |name: &str| name.replace('[', "/argument_").replace(']', "");
        let mut def = self.graph.export(false)?;
        def.node.retain(|node| node.name != "[results]");
        def.library = None;
        for node in &mut def.node {
            node.name = plain(&node.name);
            node.input.iter_mut().for_each(|input| *input = plain(input));
        }
        let name = |edge: Edge| plain(&self.graph.tensor_name(edge));
        let arguments = self.arguments.iter().map(|&id| name(Edge::new(id, 0))).collect();
        Ok((def, arguments, self.results.iter().copied().map(name).collect()))
    }
}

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
        Ok(GraphDef {
            node: nodes.collect::<Result<_>>()?,
            library: self.library.export(),
            versions: Some(VersionDef { producer: PRODUCER_VERSION, ..VersionDef::default() }),
            ..GraphDef::default()
        })
    }
}
