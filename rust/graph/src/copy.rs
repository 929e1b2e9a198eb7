//! Putting the nodes and functions of one graph into another.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use tinytf_formats::proto::attr_value::Value;
use tinytf_formats::proto::{AttrValue, GraphDef, NodeDef};
use tinytf_tensor::Result;

use crate::{Edge, Graph, Node, NodeId, OpSchema};

impl Graph {
    /// Adds a node like `original`, with other inputs and with `prefix` before its loop's name.
    /// Constants are shared.
    pub fn add_copy(
        &mut self,
        original: &Node,
        name: &str,
        prefix: &str,
        (inputs, control_inputs): (Vec<Edge>, Vec<NodeId>),
        schema: &dyn OpSchema,
    ) -> Result<NodeId> {
        let mut node = Node { name: name.into(), inputs, control_inputs, ..original.clone() };
        let attrs = Arc::make_mut(&mut node.attrs);
        attrs.remove("_class");
        if let Ok(frame) = original.attrs.text("frame_name") {
            attrs.set("frame_name", format!("{prefix}{frame}").as_str());
        }
        let id = self.add_imported(node, schema)?;
        for (port, fact) in original.outputs.iter().enumerate() {
            // A mismatch is for the run to report, if the node runs.
            let _ = self.refine_shape(Edge::new(id, port), &fact.shape);
        }
        Ok(id)
    }
}

fn rename_in_attrs(attrs: &mut BTreeMap<String, AttrValue>, rename: &impl Fn(&mut String)) {
    for attr in attrs.values_mut() {
        let functions = match &mut attr.value {
            Some(Value::Func(function)) => std::slice::from_mut(&mut **function),
            Some(Value::List(list)) => &mut list.func[..],
            _ => &mut [],
        };
        for function in functions {
            rename(&mut function.name);
            rename_in_attrs(&mut function.attr, rename);
        }
    }
}

/// Appends `suffix` to each function's name, so that two models can be called in one graph.
pub fn rename_functions(def: &mut GraphDef, suffix: &str) {
    let Some(library) = &mut def.library else { return };
    let signatures = library.function.iter().filter_map(|function| function.signature.as_ref());
    let names: FxHashSet<_> = signatures.map(|signature| signature.name.clone()).collect();
    let rename = |name: &mut String| name.push_str(if names.contains(name) { suffix } else { "" });
    let rename_in = |node: &mut NodeDef| {
        rename(&mut node.op);
        rename_in_attrs(&mut node.attr, &rename);
    };
    for function in &mut library.function {
        function.signature.iter_mut().for_each(|signature| rename(&mut signature.name));
        function.node_def.iter_mut().for_each(rename_in);
    }
    for entry in &mut library.gradient {
        rename(&mut entry.function_name);
        rename(&mut entry.gradient_func);
    }
    library.registered_gradients.iter_mut().for_each(|entry| rename(&mut entry.gradient_func));
    def.node.iter_mut().for_each(rename_in);
}
