//! A model's named inputs and outputs, from a `SignatureDef` or from a bare graph.

use std::collections::BTreeMap;

use prost::Message;
use rustc_hash::FxHashSet;
use tinytf_formats::proto::collection_def::Kind;
use tinytf_formats::proto::tensor_info::Encoding;
use tinytf_formats::proto::type_spec_proto::TypeSpecClass;
use tinytf_formats::proto::{MetaGraphDef, TensorInfo, TensorProto, TensorShapeProto};
use tinytf_formats::saved_model::RESERVED_SIGNATURES;
use tinytf_graph::{Edge, Graph, Node, NodeId, split_tensor_name};
use tinytf_ops::{Effect, lookup};
use tinytf_tensor::{Result, ensure, invalid};

use super::Selection;
use super::inventory::needed_nodes;
use crate::Request;

pub(super) const DEFAULT_NAME: &str = "serving_default";
/// Collections of keys, in which a converted Keras model keeps the order of its ports.
const INPUT_ORDER: &str = "tinytf_input_order";
const OUTPUT_ORDER: &str = "tinytf_output_order";
const SPARSE_PARTS: [&str; 3] = ["indices", "values", "dense_shape"];
/// The most names that an error lists.
const LISTED: usize = 12;

/// One array of a signature. These are messages because pickles hold them.
#[derive(Clone, PartialEq, Message)]
pub struct Port {
    /// A part of a sparse or ragged tensor is `KEY:PART`.
    #[prost(string, tag = 1)]
    pub key: String,
    /// A tensor's name; for an output, possibly that of an op without outputs.
    #[prost(string, tag = 2)]
    pub tensor: String,
    /// What the model's author stated, which may say more than inference does.
    #[prost(message, optional, tag = 3)]
    pub declared_shape: Option<TensorShapeProto>,
    #[prost(int32, tag = 4)]
    pub declared_dtype: i32,
    #[prost(message, optional, tag = 5)]
    pub default_value: Option<TensorProto>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Signature {
    #[prost(message, repeated, tag = 1)]
    pub inputs: Vec<Port>,
    #[prost(message, repeated, tag = 2)]
    pub outputs: Vec<Port>,
}

impl Port {
    fn new(key: impl Into<String>, tensor: &str) -> Self {
        Self { key: key.into(), tensor: tensor.to_owned(), ..Self::default() }
    }
}

fn part_name(class: TypeSpecClass, position: usize) -> String {
    match (class, position) {
        (TypeSpecClass::SparseTensorSpec, 0..3) => SPARSE_PARTS[position].to_owned(),
        (TypeSpecClass::RaggedTensorSpec, 0) => "values".to_owned(),
        (TypeSpecClass::RaggedTensorSpec, 1) => "row_splits".to_owned(),
        (TypeSpecClass::RaggedTensorSpec, _) => format!("row_splits_{}", position - 1),
        _ => position.to_string(),
    }
}

fn ports_of(key: &str, info: &TensorInfo) -> Vec<Port> {
    match &info.encoding {
        None => Vec::new(),
        Some(Encoding::Name(name)) => {
            let (declared_shape, declared_dtype) = (info.tensor_shape.clone(), info.dtype);
            vec![Port { declared_shape, declared_dtype, ..Port::new(key, name) }]
        }
        Some(Encoding::CooSparse(coo)) => {
            let names =
                [&coo.indices_tensor_name, &coo.values_tensor_name, &coo.dense_shape_tensor_name];
            let parts = SPARSE_PARTS.iter().zip(names);
            parts.map(|(part, name)| Port::new(format!("{key}:{part}"), name)).collect()
        }
        Some(Encoding::CompositeTensor(composite)) => {
            let class = composite.type_spec.as_ref().map(|spec| spec.type_spec_class());
            let key =
                |position| format!("{key}:{}", part_name(class.unwrap_or_default(), position));
            let parts = composite.components.iter().enumerate();
            parts.flat_map(|(position, part)| ports_of(&key(position), part)).collect()
        }
    }
}

fn is_placeholder(node: &Node) -> bool {
    node.op.starts_with("Placeholder")
}

/// The outputs of the nodes that nothing uses, less the leftovers of control flow and training.
fn final_ports(graph: &Graph) -> Vec<Port> {
    let nodes = graph.nodes();
    let sources = nodes.iter().flat_map(|node| {
        node.inputs.iter().map(|edge| edge.node).chain(node.control_inputs.iter().copied())
    });
    let used: FxHashSet<NodeId> = sources.collect();
    let is_switch = |node: &Node| node.op.ends_with("Switch");
    let is_leftover = |node: &Node| {
        is_switch(node)
            || (&*node.op == "Identity" && is_switch(&nodes[node.inputs[0].node]))
            || lookup(&node.op).is_some_and(|entry| entry.effect() == Effect::Mutates)
    };
    let unused = nodes.iter().enumerate().filter(|(id, _)| !used.contains(id));
    let unused = unused.map(|(_, node)| node).filter(|n| !n.outputs.is_empty() && !is_leftover(n));
    let (weak, strong): (Vec<_>, Vec<_>) =
        unused.partition(|node| node.inputs.is_empty() || node.op.ends_with("Exit"));
    let ports = |node: &Node| {
        let name = node.name.clone();
        // The second output of a Merge only tells which branch ran.
        let count = if &*node.op == "Merge" { 1 } else { node.outputs.len() };
        (0..count).map(move |port| {
            let tensor = format!("{name}:{port}");
            Port::new(if port == 0 { &*name } else { &tensor }, &tensor)
        })
    };
    if strong.is_empty() { weak } else { strong }.into_iter().flat_map(ports).collect()
}

fn placeholder_ports<'a>(nodes: impl Iterator<Item = &'a Node>) -> Vec<Port> {
    let placeholders = nodes.filter(|node| is_placeholder(node));
    placeholders.map(|node| Port::new(&*node.name, &format!("{}:0", node.name))).collect()
}

/// How far apart two node names are, if they differ by one slip of the hand or only in their scopes.
fn distance(known: &str, wanted: &str) -> Option<usize> {
    const SLIP: usize = 2;
    let is_same = |(a, b): &(u8, u8)| a.eq_ignore_ascii_case(b);
    let start = known.bytes().zip(wanted.bytes()).take_while(is_same).count();
    let end = known.bytes().rev().zip(wanted.bytes().rev()).take_while(is_same).count();
    let shared = (start + end).min(known.len()).min(wanted.len());
    let differing = known.len().max(wanted.len()) - shared;
    let [last, wanted_last] = [known, wanted].map(|name| name.rsplit('/').next().unwrap_or(name));
    (differing <= SLIP.min(shared) || last.eq_ignore_ascii_case(wanted_last)).then_some(differing)
}

/// The ports with these names. An error offers near names, and then `usual`.
fn named_ports(
    graph: &Graph,
    names: &[String],
    role: &str,
    usual: &dyn Fn() -> Vec<Port>,
) -> Result<Vec<Port>> {
    let port = |name: &String| {
        let node = split_tensor_name(name).0;
        if graph.find(node).is_some_and(|id| graph.nodes()[id].outputs.is_empty()) {
            return Ok(Port::new(name, node));
        } else if graph.find(node).is_some() {
            return Ok(Port::new(name, &graph.tensor_name(graph.find_tensor(name)?)));
        }
        let known = graph.nodes().iter().map(|known| &*known.name);
        let mut near: Vec<_> =
            known.filter_map(|known| Some((distance(known, node)?, known))).collect();
        near.sort_by_key(|&(distance, _)| distance);
        let mut offered: Vec<_> = near.iter().take(3).map(|(_, known)| known.to_string()).collect();
        let usual: Vec<_> =
            usual().into_iter().map(|port| port.key).filter(|key| !offered.contains(key)).collect();
        offered.extend(usual.into_iter().take(LISTED));
        Err(invalid!("the graph has no {role} '{name}'; its likely {role}s are {offered:?}"))
    };
    names.iter().map(port).collect()
}

impl Signature {
    pub(super) fn all_of(meta: &MetaGraphDef) -> BTreeMap<String, Self> {
        let ports = |infos: &BTreeMap<String, TensorInfo>, order: &str| -> Vec<Port> {
            let order = match meta.collection_def.get(order).and_then(|it| it.kind.as_ref()) {
                Some(Kind::BytesList(keys)) => keys.value.iter().map(|key| &key[..]).collect(),
                _ => Vec::new(),
            };
            let positions: BTreeMap<_, _> = order.into_iter().zip(0usize..).collect();
            let mut infos = Vec::from_iter(infos);
            infos.sort_by_key(|(key, _)| positions.get(key.as_bytes()));
            infos.into_iter().flat_map(|(key, info)| ports_of(key, info)).collect()
        };
        let public =
            meta.signature_def.iter().filter(|(name, _)| !name.starts_with(RESERVED_SIGNATURES));
        let convert = |(name, def): (&String, &tinytf_formats::proto::SignatureDef)| {
            let mut inputs = ports(&def.inputs, INPUT_ORDER);
            inputs
                .iter_mut()
                .for_each(|port| port.default_value = def.defaults.get(&port.key).cloned());
            (name.clone(), Self { inputs, outputs: ports(&def.outputs, OUTPUT_ORDER) })
        };
        public.map(convert).collect()
    }

    /// By default the outputs are the final nodes, and the inputs the placeholders they need.
    pub(super) fn infer(graph: &Graph, selection: &Selection) -> Result<Self> {
        let outputs = match &selection.outputs {
            Some(names) => named_ports(graph, names, "output", &|| final_ports(graph))?,
            None => final_ports(graph),
        };
        ensure!(!outputs.is_empty(), "the graph has no final nodes: name some with outputs=");
        let mut signature = Self { inputs: Vec::new(), outputs };
        signature.inputs = match &selection.inputs {
            Some(names) => {
                named_ports(graph, names, "input", &|| placeholder_ports(graph.nodes().iter()))?
            }
            None => {
                let needed = needed_nodes(graph, &signature.request(graph, &[])?);
                placeholder_ports(needed.into_iter().map(|id| &graph.nodes()[id]))
            }
        };
        Ok(signature)
    }

    /// What to run when the inputs at these positions are given.
    pub fn request(&self, graph: &Graph, given: &[usize]) -> Result<Request> {
        let mut request = Request::default();
        for &position in given {
            let port = self.inputs.get(position).ok_or_else(|| invalid!("no input {position}"))?;
            request.feeds.push(graph.find_tensor(&port.tensor)?);
        }
        for port in &self.outputs {
            match port.op_without_outputs(graph) {
                Some(id) => request.targets.push(id),
                None => request.fetches.push(graph.find_tensor(&port.tensor)?),
            }
        }
        Ok(request)
    }

    /// What to run when every input is given.
    pub fn full_request(&self, graph: &Graph) -> Result<Request> {
        self.request(graph, &Vec::from_iter(0..self.inputs.len()))
    }
}

impl Port {
    pub fn op_without_outputs(&self, graph: &Graph) -> Option<NodeId> {
        let id = graph.find(split_tensor_name(&self.tensor).0)?;
        graph.nodes()[id].outputs.is_empty().then_some(id)
    }
}

impl super::Model {
    /// The tensors of the placeholders that `request` needs and does not feed.
    pub fn unfed(&self, request: &Request) -> Vec<String> {
        let graph = self.graph().read();
        let is_required =
            |&id: &NodeId| matches!(&*graph.nodes()[id].op, "Placeholder" | "PlaceholderV2");
        let required = needed_nodes(&graph, request).into_iter().filter(is_required);
        required.map(|id| graph.tensor_name(Edge::new(id, 0))).collect()
    }
}
