//! Adding a `GraphDef`'s nodes to a graph.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tinytf_formats::proto::{GraphDef, NodeDef};
use tinytf_tensor::{DType, PartialShape, Result, ensure, invalid};

use crate::frozen::Unchecked;
use crate::{Attr, Attrs, Edge, Fact, Graph, Node, NodeId, OpSchema, split_tensor_name};

/// The most outputs that an unsupported op is taken to have.
const MAX_PORTS: usize = 1 << 16;
/// Up to this producer version, a placeholder's empty shape meant an unknown one.
const LAST_AMBIGUOUS_SCALAR_VERSION: i32 = 21;

#[derive(Debug, Default)]
pub struct ImportOptions {
    /// Put before every name; empty, or ending in a slash.
    pub prefix: String,
    /// Existing tensors that replace imported ones, by name. `^node` replaces a control input.
    pub input_map: Vec<(String, Edge)>,
}

/// Where an input comes from.
#[derive(Clone, Copy)]
enum Source {
    /// An output of the node at this position in the `GraphDef`.
    Imported(Edge),
    Existing(Edge),
}

#[derive(Default)]
struct Wiring {
    inputs: SmallVec<[Source; 2]>,
    control_inputs: SmallVec<[Source; 2]>,
}

struct Importer<'a> {
    defs: &'a [NodeDef],
    prefix: &'a str,
    producer: i32,
    positions: FxHashMap<&'a str, usize>,
    wirings: Vec<Wiring>,
    /// How many of each node's outputs are referred to.
    used_ports: Vec<usize>,
    ids: Vec<NodeId>,
}

impl Graph {
    /// Imports all nodes or none, and returns their ids in the `GraphDef`'s order. A name that is
    /// taken gets a numeric suffix.
    pub fn import(
        &mut self,
        mut def: GraphDef,
        options: &ImportOptions,
        schema: &dyn OpSchema,
    ) -> Result<Vec<NodeId>> {
        if let Some(versions) = &def.versions {
            let (ours, least) = (crate::export::PRODUCER_VERSION, versions.min_consumer);
            ensure!(
                least <= ours && !versions.bad_consumers.contains(&ours),
                "the graph excludes consumer version {ours}, which tinytf is (min_consumer {least}, \
                 bad_consumers {:?}): upgrade tinytf, or export it with TensorFlow 2.22 or earlier",
                versions.bad_consumers
            );
        }
        let (len, library) = (self.nodes().len(), self.library.clone());
        let producer = def.versions.as_ref().map_or(def.version, |versions| versions.producer);
        let result = self
            .library
            .extend(def.library.take().unwrap_or_default())
            .and_then(|()| Importer::new(&def.node, options, producer)?.run(self, schema));
        if result.is_err() {
            self.truncate(len);
            self.library = library;
        } else if def.versions.is_some() || def.version > 0 {
            let oldest = self.producer.unwrap_or(crate::export::PRODUCER_VERSION);
            self.producer = Some(oldest.min(producer));
        }
        result
    }

    pub(crate) fn add_imported(&mut self, mut node: Node, schema: &dyn OpSchema) -> Result<NodeId> {
        let is_leftover = self.adapt_to_frozen(&mut node);
        self.add(node, if is_leftover { &Unchecked } else { schema })
    }
}

impl<'a> Importer<'a> {
    fn new(defs: &'a [NodeDef], options: &'a ImportOptions, producer: i32) -> Result<Self> {
        let mut positions = FxHashMap::with_capacity_and_hasher(defs.len(), Default::default());
        for (position, def) in defs.iter().enumerate() {
            ensure!(!def.name.is_empty(), "a node of op '{}' has no name", def.op);
            ensure!(!def.op.is_empty(), "node '{}' has no op", def.name);
            let is_new = positions.insert(def.name.as_str(), position).is_none();
            ensure!(is_new, "two nodes are named '{}'", def.name);
        }
        let mut importer = Self {
            defs,
            prefix: &options.prefix,
            producer,
            positions,
            wirings: Vec::with_capacity(defs.len()),
            used_ports: vec![1; defs.len()],
            ids: vec![NodeId::MAX; defs.len()],
        };
        let mut replaced = FxHashMap::default();
        for (name, edge) in &options.input_map {
            let key = importer.resolve(name).map_err(|error| error.context("in input_map"))?;
            replaced.insert(key, *edge);
        }
        for def in defs {
            let mut wiring = Wiring::default();
            for name in &def.input {
                let key = importer.resolve(name).map_err(|e| e.at_node(&def.name, &def.op))?;
                let (edge, is_control) = key;
                let source =
                    replaced.get(&key).map_or(Source::Imported(edge), |&e| Source::Existing(e));
                if is_control { &mut wiring.control_inputs } else { &mut wiring.inputs }
                    .push(source);
            }
            importer.wirings.push(wiring);
        }
        Ok(importer)
    }

    /// The position and port that an input names, and whether it is a control input.
    fn resolve(&mut self, input: &str) -> Result<(Edge, bool)> {
        let (name, port) = split_tensor_name(input.strip_prefix('^').unwrap_or(input));
        let position = self.positions.get(name).copied();
        let position =
            position.ok_or_else(|| invalid!("input '{input}' is not in the GraphDef"))?;
        let port = port.unwrap_or(0);
        ensure!(port < MAX_PORTS, "input '{input}' is past the limit of {MAX_PORTS} outputs");
        self.used_ports[position] = self.used_ports[position].max(port + 1);
        Ok((Edge::new(position, port), input.starts_with('^')))
    }

    fn is_back_edge(&self, position: usize, source: Source) -> bool {
        matches!(source, Source::Imported(edge)
            if matches!(self.defs[position].op.as_str(), "Merge" | "RefMerge")
                && matches!(self.defs[edge.node].op.as_str(), "NextIteration" | "RefNextIteration"))
    }

    /// Positions with every node after its inputs, and otherwise as in the file.
    fn order(&self) -> Result<Vec<usize>> {
        let mut consumers = vec![SmallVec::<[usize; 2]>::new(); self.defs.len()];
        let mut waiting = vec![0usize; self.defs.len()];
        for (position, wiring) in self.wirings.iter().enumerate() {
            let forward = wiring.inputs.iter().filter(|&&s| !self.is_back_edge(position, s));
            for source in forward.chain(&wiring.control_inputs) {
                if let Source::Imported(edge) = source {
                    consumers[edge.node].push(position);
                    waiting[position] += 1;
                }
            }
        }
        let roots = (0..self.defs.len()).filter(|&position| waiting[position] == 0);
        let mut ready: BinaryHeap<_> = roots.map(Reverse).collect();
        let mut order = Vec::with_capacity(self.defs.len());
        while let Some(Reverse(position)) = ready.pop() {
            order.push(position);
            for &consumer in &consumers[position] {
                waiting[consumer] -= 1;
                if waiting[consumer] == 0 {
                    ready.push(Reverse(consumer));
                }
            }
        }
        match waiting.iter().position(|&count| count > 0) {
            Some(stuck) => Err(invalid!("node '{}' depends on a cycle", self.defs[stuck].name)),
            None => Ok(order),
        }
    }

    fn edge(&self, source: Source) -> Edge {
        match source {
            Source::Imported(edge) => Edge::new(self.ids[edge.node], edge.port),
            Source::Existing(edge) => edge,
        }
    }

    fn unique_names(&self, graph: &Graph) -> Vec<Arc<str>> {
        let mut renamed = FxHashSet::default();
        let unique = |def: &NodeDef| {
            let (mut name, mut suffix) = (format!("{}{}", self.prefix, def.name), 0);
            while graph.find(&name).is_some() || suffix > 0 && renamed.contains(&name) {
                name = loop {
                    suffix += 1;
                    let candidate = format!("{}_{suffix}", def.name);
                    if !self.positions.contains_key(candidate.as_str()) {
                        break format!("{}{candidate}", self.prefix);
                    }
                };
            }
            if suffix > 0 {
                renamed.insert(name.clone());
            }
            name.into()
        };
        self.defs.iter().map(unique).collect()
    }

    /// A node's attributes, with those that hold names following the renaming.
    fn attrs(&self, def: &NodeDef, names: &[Arc<str>], frame_prefix: &str) -> Attrs {
        let mut attrs = Attrs::from_proto(&def.attr);
        if let Ok(frame) = attrs.text("frame_name") {
            let frame = format!("{frame_prefix}{frame}");
            attrs.set("frame_name", frame.as_str());
        }
        if let Ok(groups) = attrs.texts("_class") {
            let rename = |group: &str| {
                let position = self.positions.get(group.strip_prefix("loc:@")?)?;
                Some(Attr::from(format!("loc:@{}", names[*position]).as_str()))
            };
            let groups = groups.into_iter().map(|group| rename(group).unwrap_or(group.into()));
            attrs.set("_class", groups.collect::<Vec<_>>());
        }
        // The first kind of variable never had another way to say so.
        if (def.op == "Variable"
            || def.op == "Placeholder" && self.producer <= LAST_AMBIGUOUS_SCALAR_VERSION)
            && attrs.shape("shape").is_ok_and(|shape| shape.rank() == Some(0))
        {
            attrs.set("shape", PartialShape::unknown());
        }
        attrs
    }

    fn run(mut self, graph: &mut Graph, schema: &dyn OpSchema) -> Result<Vec<NodeId>> {
        let names = self.unique_names(graph);
        graph.reserve(names.len());
        // Loops of two imports must not share a frame, even under one prefix.
        let is_renamed = |(name, def): (&Arc<str>, &NodeDef)| name[self.prefix.len()..] != def.name;
        let frame_prefix = match names.iter().zip(self.defs).any(is_renamed) {
            true => format!("{}import_{}/", self.prefix, graph.nodes().len()),
            false => self.prefix.to_owned(),
        };
        for position in self.order()? {
            let attrs = self.attrs(&self.defs[position], &names, &frame_prefix);
            self.ids[position] =
                self.add(graph, position, names[position].clone(), attrs, schema)?;
        }
        for (position, wiring) in self.wirings.iter().enumerate() {
            for (index, &source) in wiring.inputs.iter().enumerate() {
                if self.is_back_edge(position, source) {
                    graph.set_input(self.ids[position], index, self.edge(source))?;
                }
            }
        }
        Ok(self.ids)
    }

    fn add(
        &self,
        graph: &mut Graph,
        position: usize,
        name: Arc<str>,
        attrs: Attrs,
        schema: &dyn OpSchema,
    ) -> Result<NodeId> {
        let (def, wiring) = (&self.defs[position], &self.wirings[position]);
        // A back edge stands in as the loop's entry until its source exists.
        let entry = wiring.inputs.iter().find(|&&source| !self.is_back_edge(position, source));
        let inputs =
            wiring.inputs.iter().map(|source| match self.is_back_edge(position, *source) {
                true => entry.ok_or_else(|| invalid!("the loop at '{name}' has no Enter")),
                false => Ok(source),
            });
        let inputs = inputs.map(|source| Ok(self.edge(*source?))).collect::<Result<_>>()?;
        let recorded_shapes = attrs.shapes("_output_shapes").unwrap_or_default();
        let recorded_shapes: Vec<_> = recorded_shapes.into_iter().cloned().collect();
        let is_annotated = def.experimental_debug_info.is_some() || def.experimental_type.is_some();
        let ports = self.used_ports[position].max(recorded_shapes.len());
        let node = Node {
            name,
            op: def.op.as_str().into(),
            inputs,
            control_inputs: wiring.control_inputs.iter().map(|&s| self.edge(s).node).collect(),
            device: def.device.clone(),
            attrs: Arc::new(attrs),
            outputs: vec![Fact::of_dtype(DType::Unknown); ports],
            annotations: is_annotated.then(|| {
                Box::new(NodeDef {
                    experimental_debug_info: def.experimental_debug_info.clone(),
                    experimental_type: def.experimental_type.clone(),
                    ..NodeDef::default()
                })
            }),
        };
        let id = graph.add_imported(node, schema)?;
        let is_current = graph.nodes()[id].attrs.get("_output_shapes").is_some();
        for (port, shape) in recorded_shapes.iter().enumerate().filter(|_| is_current) {
            // Graph-editing tools leave stale shapes behind; what was inferred wins.
            let _ = graph.refine_shape(Edge::new(id, port), shape);
        }
        Ok(id)
    }
}
