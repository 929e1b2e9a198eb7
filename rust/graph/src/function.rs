//! The function library, and a function's body as a graph.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;

use prost::Message;
use rustc_hash::FxHashMap;
use tinytf_formats::proto::attr_value::Value;
use tinytf_formats::proto::op_def::ArgDef;
use tinytf_formats::proto::{AttrValue, FunctionDef, FunctionDefLibrary, GraphDef, NodeDef, OpDef};
use tinytf_tensor::{DType, Result, ensure, invalid, status};

use crate::{Attr, Attrs, Edge, FunctionRef, Graph, ImportOptions, NodeId, OpSchema};

/// The most tensors that a function takes, or returns.
const MAX_ARGUMENTS: usize = 1 << 16;
/// The most bytes by which attributes and list arguments, spelled out, enlarge a template's body.
const MAX_GROWTH: usize = 16 << 20;

/// Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Library {
    functions: Arc<BTreeMap<String, Arc<FunctionDef>>>,
    /// The gradient entries, kept for export.
    gradients: Arc<FunctionDefLibrary>,
}

/// An instantiated function.
#[derive(Debug)]
pub struct Body {
    pub graph: Graph,
    /// The placeholders that stand for the arguments.
    pub arguments: Vec<NodeId>,
    pub results: Vec<Edge>,
    /// Nodes that run for their effects.
    pub control_results: Vec<NodeId>,
}

/// The dtype of each tensor that an argument stands for.
fn argument_dtypes(argument: &ArgDef, attrs: &Attrs) -> Result<Vec<DType>> {
    if !argument.type_list_attr.is_empty() {
        return attrs.dtypes(&argument.type_list_attr);
    }
    let dtype = match argument.type_attr.as_str() {
        "" => DType::from_number(argument.r#type)?,
        name => attrs.dtype(name)?,
    };
    let count = match argument.number_attr.as_str() {
        "" => 1,
        name => attrs.size(name)?,
    };
    ensure!(count <= MAX_ARGUMENTS, "argument '{}' is a list of {count}", argument.name);
    Ok(vec![dtype; count])
}

/// The dtypes of each of a function's arguments, or results.
fn all_dtypes(arguments: &[ArgDef], attrs: &Attrs) -> Result<Vec<Vec<DType>>> {
    let mut count = 0;
    let dtypes = |argument| {
        let dtypes = argument_dtypes(argument, attrs)?;
        count += dtypes.len();
        ensure!(count <= MAX_ARGUMENTS, "a function is past the limit of {MAX_ARGUMENTS} tensors");
        Ok(dtypes)
    };
    arguments.iter().map(dtypes).collect()
}

/// How many bytes a template's body has gained.
#[derive(Default)]
struct Growth(Cell<usize>);

impl Growth {
    fn add(&self, bytes: usize) -> Result<()> {
        self.0.set(self.0.get().saturating_add(bytes));
        ensure!(self.0.get() <= MAX_GROWTH, "the body grows past the limit of {MAX_GROWTH} bytes");
        Ok(())
    }
}

/// Replaces a template's placeholders by the caller's attributes.
fn substitute(
    protos: &mut BTreeMap<String, AttrValue>,
    attrs: &Attrs,
    growth: &Growth,
) -> Result<()> {
    for proto in protos.values_mut() {
        match &mut proto.value {
            Some(Value::Placeholder(name)) => {
                let value =
                    attrs.get(name).ok_or_else(|| invalid!("attribute '{name}' is unset"))?;
                *proto = value.to_proto()?;
                let wire = proto.encode_to_vec();
                growth.add(wire.len())?;
                if matches!(value, Attr::Function(_)) {
                    // Each call can wrap it in more functions, and decoding limits the nesting.
                    let is_shallow = AttrValue::decode(&wire[..]).is_ok();
                    ensure!(is_shallow, "an attribute nests deeper than the limit of 100");
                }
            }
            Some(Value::Func(function)) => substitute(&mut function.attr, attrs, growth)?,
            _ => {}
        }
    }
    Ok(())
}

impl Library {
    pub fn contains(&self, name: &str) -> bool {
        self.functions.contains_key(name)
    }

    pub fn functions(&self) -> impl Iterator<Item = (&str, &FunctionDef)> {
        self.functions.iter().map(|(name, function)| (name.as_str(), &**function))
    }

    pub fn nodes_of(&self, name: &str) -> &[NodeDef] {
        self.functions.get(name).map_or(&[], |function| &function.node_def)
    }

    fn get(&self, name: &str) -> Result<(&FunctionDef, &OpDef)> {
        let found = self.functions.get(name).and_then(|f| Some((&**f, f.signature.as_ref()?)));
        found.ok_or_else(|| status!(NotFound, "the graph's library has no function '{name}'"))
    }

    pub(crate) fn extend(&mut self, library: FunctionDefLibrary) -> Result<()> {
        for function in library.function {
            let name = function.signature.as_ref().map(|signature| signature.name.clone());
            let name = name.ok_or_else(|| invalid!("a function has no signature"))?;
            let is_consistent = self.functions.get(&name).is_none_or(|known| **known == function);
            ensure!(is_consistent, "the graph already has a different function named '{name}'");
            Arc::make_mut(&mut self.functions).insert(name, Arc::new(function));
        }
        if !library.gradient.is_empty() || !library.registered_gradients.is_empty() {
            let gradients = Arc::make_mut(&mut self.gradients);
            gradients.gradient.extend(library.gradient);
            gradients.registered_gradients.extend(library.registered_gradients);
        }
        Ok(())
    }

    /// Shares the functions of `other`.
    pub fn include(&mut self, other: &Self) -> Result<()> {
        if self.functions.is_empty() {
            self.functions = other.functions.clone();
        }
        if Arc::ptr_eq(&self.functions, &other.functions) {
            return Ok(());
        }
        for (name, function) in &*other.functions {
            let known = Arc::make_mut(&mut self.functions).entry(name.clone());
            let known = known.or_insert_with(|| function.clone());
            let is_consistent = Arc::ptr_eq(known, function) || known == function;
            ensure!(is_consistent, "the graph already has a different function named '{name}'");
        }
        Ok(())
    }

    pub(crate) fn export(&self) -> Option<FunctionDefLibrary> {
        (!self.functions.is_empty()).then(|| FunctionDefLibrary {
            function: self.functions().map(|(_, function)| function.clone()).collect(),
            ..FunctionDefLibrary::clone(&self.gradients)
        })
    }

    pub fn argument_dtypes(&self, name: &str, attrs: &Attrs) -> Result<Vec<DType>> {
        Ok(all_dtypes(&self.get(name)?.1.input_arg, attrs)?.concat())
    }

    pub fn result_dtypes(&self, name: &str, attrs: &Attrs) -> Result<Vec<DType>> {
        Ok(all_dtypes(&self.get(name)?.1.output_arg, attrs)?.concat())
    }

    fn first_port(&self, def: &NodeDef, output: &str, schema: &dyn OpSchema) -> Result<usize> {
        // Only counts and dtypes decide ports, and decoding a constant here would be wasted.
        let is_tensor = |proto: &AttrValue| matches!(proto.value, Some(Value::Tensor(_)));
        let attrs = (def.attr.iter().filter(|(_, proto)| !is_tensor(proto)))
            .fold(Attrs::default(), |attrs, (name, proto)| {
                attrs.with(name, Attr::from_proto(proto))
            });
        if !self.contains(&def.op) {
            // An unsupported op never runs, so any port serves.
            return Ok(schema.first_port(&def.op, &attrs, output)?.unwrap_or(0));
        }
        let mut port = 0;
        for result in &self.get(&def.op)?.1.output_arg {
            if result.name == output {
                return Ok(port);
            }
            port += argument_dtypes(result, &attrs)?.len();
        }
        Err(invalid!("function '{}' has no result '{output}'", def.op))
    }

    pub fn instantiate(&self, function: &FunctionRef, schema: &dyn OpSchema) -> Result<Body> {
        let (def, signature) = self.get(&function.name)?;
        self.build_body(def, signature, &function.attrs, schema)
            .map_err(|error| error.context(format_args!("in function '{}'", function.name)))
    }

    fn build_body(
        &self,
        def: &FunctionDef,
        signature: &OpDef,
        attrs: &Attrs,
        schema: &dyn OpSchema,
    ) -> Result<Body> {
        let mut nodes = Vec::new();
        let mut arguments = FxHashMap::<&str, Vec<String>>::default();
        let (declared, growth) = (&signature.input_arg, &Growth::default());
        for (argument, dtypes) in declared.iter().zip(all_dtypes(declared, attrs)?) {
            growth.add(dtypes.len().saturating_sub(1) * argument.name.len())?;
            for (index, dtype) in dtypes.into_iter().enumerate() {
                // No node of a function has a bracket in its name.
                let name = format!("{}[{index}]", argument.name);
                arguments.entry(&argument.name).or_default().push(name.clone());
                let attr = Attrs::default().with("dtype", dtype).to_proto()?;
                nodes.push(NodeDef { name, op: "Placeholder".into(), attr, ..NodeDef::default() });
            }
        }
        let argument_count = nodes.len();

        let mut templates = def.node_def.clone();
        templates.iter_mut().try_for_each(|node| substitute(&mut node.attr, attrs, growth))?;
        let by_name: FxHashMap<_, _> = templates.iter().map(|n| (n.name.as_str(), n)).collect();
        // Inside a function, a tensor is `argument`, `argument:index` or `node:output:index`.
        let translate = |reference: &str| -> Result<Vec<String>> {
            let unknown = || invalid!("'{reference}' names no argument or output");
            if let Some(name) = reference.strip_prefix('^') {
                let argument = arguments.get(name).and_then(|names| names.first());
                return Ok(vec![format!("^{}", argument.map_or(name, String::as_str))]);
            }
            let (name, output, index) = match *reference.split(':').collect::<Vec<_>>() {
                [name] => {
                    let list = arguments.get(name).ok_or_else(unknown)?;
                    growth.add(list.iter().skip(1).map(String::len).sum())?;
                    return Ok(list.clone());
                }
                [name, index] if arguments.contains_key(name) => {
                    return Ok(vec![format!("{name}[{index}]")]);
                }
                [name, output] => (name, output, 0),
                [name, output, index] => {
                    (name, output, index.parse::<u32>().map_err(|_| unknown())?)
                }
                _ => return Err(unknown()),
            };
            let port = self.first_port(by_name.get(name).ok_or_else(unknown)?, output, schema)?;
            Ok(vec![format!("{name}:{}", port + index as usize)])
        };
        let translate_all = |references: &mut dyn Iterator<Item = &String>| {
            Ok(references.map(|r| translate(r)).collect::<Result<Vec<_>>>()?.concat())
        };

        for template in &templates {
            let input: Result<_> = translate_all(&mut template.input.iter());
            nodes.push(NodeDef { input: input?, ..template.clone() });
        }
        let returned = signature.output_arg.iter().map(|result| {
            def.ret.get(&result.name).ok_or_else(|| invalid!("result '{}' is unset", result.name))
        });
        let results = translate_all(&mut returned.collect::<Result<Vec<_>>>()?.into_iter())?;
        // A last node consumes the results, which also tells how many outputs unsupported ops have.
        let control = def.control_ret.values().map(|name| format!("^{name}"));
        let input = results.into_iter().chain(control).collect();
        nodes.push(NodeDef {
            name: "[results]".into(),
            op: "[results]".into(),
            input,
            ..NodeDef::default()
        });

        let mut graph = Graph::default();
        graph.library = self.clone();
        let def = GraphDef { node: nodes, version: i32::MAX, ..GraphDef::default() };
        let ids = graph.import(def, &ImportOptions::default(), schema)?;
        let sink = graph.node(ids[ids.len() - 1])?;
        let (results, control_results) = (sink.inputs.clone(), sink.control_inputs.clone());
        Ok(Body { arguments: ids[..argument_count].to_vec(), results, control_results, graph })
    }
}
