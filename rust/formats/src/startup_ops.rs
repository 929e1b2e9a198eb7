//! The restore op and init op of a SavedModel that has only collections, as a TF1 Hub module does.

use std::collections::BTreeMap;
use std::path::Path;

use bytes::Bytes;
use prost::Message;
use tinytf_tensor::{ByteString, DType, Result, Tensor, status};

use crate::proto::attr_value::{ListValue, Value};
use crate::proto::collection_def::{Kind, NodeList};
use crate::proto::{AttrValue, CollectionDef, MetaGraphDef, NodeDef, SaverDef, VariableDef};
use crate::saved_model::{INIT_COLLECTIONS, INIT_SIGNATURE, collection};
use crate::tensor_proto;

const SCOPE: &str = "tinytf_startup";

fn node(name: &str, op: &str, input: Vec<String>, attrs: Vec<(&str, Value)>) -> NodeDef {
    let attr = |(key, value): (&str, _)| (key.to_owned(), AttrValue { value: Some(value) });
    let (name, op, attr) = (name.to_owned(), op.to_owned(), attrs.into_iter().map(attr).collect());
    NodeDef { name, op, input, attr, ..NodeDef::default() }
}

fn text_constant(name: &str, text: &str, shape: &[usize]) -> Result<NodeDef> {
    let value = Tensor::scalar(ByteString::from(text.to_owned())).reshape(shape)?;
    let value = Value::Tensor(Box::new(tensor_proto::encode(&value)?));
    let attrs = vec![("dtype", Value::Type(DType::String.number())), ("value", value)];
    Ok(node(name, "Const", Vec::new(), attrs))
}

fn node_name(tensor: &str) -> &str {
    tensor.split(':').next().unwrap_or(tensor)
}

/// A variable's name in a checkpoint, and which part of that tensor it is.
fn key_and_slice(variable: &VariableDef) -> (&str, String) {
    let Some(part) = &variable.save_slice_info_def else {
        return (node_name(&variable.variable_name), String::new());
    };
    let sizes: String = part.full_shape.iter().map(|size| format!("{size} ")).collect();
    let extents = part.var_offset.iter().zip(&part.var_shape);
    let extents: Vec<_> = extents.map(|(start, length)| format!("{start},{length}")).collect();
    (&part.full_name, sizes + &extents.join(":"))
}

/// The first takes the checkpoint's prefix, and the last is the op to run.
fn restore_nodes(variables: &[Bytes], nodes: &[NodeDef]) -> Result<Vec<NodeDef>> {
    let by_name: BTreeMap<_, _> = nodes.iter().map(|node| (node.name.as_str(), node)).collect();
    let (prefix, mut assignments) = (format!("{SCOPE}/prefix"), Vec::new());
    let mut added = vec![text_constant(&prefix, "", &[])?];
    for (index, wire) in variables.iter().enumerate() {
        let corrupt = || status!(DataLoss, "item {index} of the collection 'variables' is corrupt");
        let variable = VariableDef::decode(wire.clone()).map_err(|_| corrupt())?;
        let holder = by_name.get(node_name(&variable.variable_name)).ok_or_else(corrupt)?;
        let dtype = holder.attr.get("dtype").and_then(|attr| attr.value.as_ref());
        let Some(&Value::Type(dtype)) = dtype else { return Err(corrupt()) };
        let [keys, slices, read, assign] =
            ["keys", "slices", "read", "assign"].map(|role| format!("{SCOPE}/{index}/{role}"));
        let (key, slice) = key_and_slice(&variable);
        added.extend([text_constant(&keys, key, &[1])?, text_constant(&slices, &slice, &[1])?]);
        let dtypes = Value::List(Box::new(ListValue { r#type: vec![dtype], ..Default::default() }));
        let inputs = vec![prefix.clone(), keys, slices];
        added.push(node(&read, "RestoreV2", inputs, vec![("dtypes", dtypes)]));
        let (op, attr) =
            if variable.is_resource { ("AssignVariableOp", "dtype") } else { ("Assign", "T") };
        let inputs = vec![variable.variable_name.clone(), read];
        added.push(node(&assign, op, inputs, vec![(attr, Value::Type(dtype))]));
        assignments.push(format!("^{assign}"));
    }
    added.push(node(&format!("{SCOPE}/restore"), "NoOp", assignments, Vec::new()));
    Ok(added)
}

pub fn add_missing(meta: &mut MetaGraphDef, folder: &Path) -> Result<()> {
    let mut added = Vec::new();
    if let (None, Some(Kind::BytesList(variables)), Some(graph)) =
        (&meta.saver_def, collection(meta, "variables"), &meta.graph_def)
        // A graph that was frozen may keep the collection.
        && folder.join("variables/variables.index").exists()
        && graph.node.iter().any(|node| node.op.starts_with("Var"))
    {
        added = restore_nodes(&variables.value, &graph.node)?;
        meta.saver_def = Some(SaverDef {
            filename_tensor_name: format!("{SCOPE}/prefix:0"),
            restore_op_name: format!("{SCOPE}/restore"),
            ..SaverDef::default()
        });
    }
    let has_init_op = meta.signature_def.contains_key(INIT_SIGNATURE)
        || INIT_COLLECTIONS.iter().any(|key| meta.collection_def.contains_key(*key));
    if let (false, Some(Kind::NodeList(tables))) =
        (has_init_op, collection(meta, "table_initializer"))
    {
        let (name, after) = (format!("{SCOPE}/init"), tables.value.iter());
        let after = after.map(|op| format!("^{}", node_name(op))).collect();
        added.push(node(&name, "NoOp", after, Vec::new()));
        let kind = Some(Kind::NodeList(NodeList { value: vec![name] }));
        meta.collection_def.insert(INIT_COLLECTIONS[0].to_owned(), CollectionDef { kind });
    }
    meta.graph_def.iter_mut().for_each(|graph| graph.node.append(&mut added));
    Ok(())
}
