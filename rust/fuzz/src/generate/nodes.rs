//! Adding a node of any op, with the constants, feeds and resources that it needs.

use tinytf_formats::proto::{FunctionDef, FunctionDefLibrary, GraphDef, NodeDef};
use tinytf_graph::{Attr, Attrs, Fact};
use tinytf_ops::{Argument, Entry, Typing, lookup};
use tinytf_tensor::{DType, PartialShape, Result, Tensor, invalid};

use super::tensors::{Theme, declared_shape};
use super::{attrs, hints};
use crate::choices::Choices;

/// The attribute in which a placeholder carries the value to feed it.
pub const FEED: &str = "_feed";

/// Part of an op's name, the ops that make the handle that it takes, and those that fill one.
const HANDLES: &[(&str, &[&str], &[&str])] = &[
    (
        "TensorList",
        &["TensorListFromTensor", "TensorListReserve", "EmptyTensorList", "TensorListScatterV2"],
        &[],
    ),
    (
        "TensorArray",
        &["TensorArrayV3"],
        &["TensorArrayScatterV3", "TensorArrayWriteV3", "TensorArraySizeV3", "TensorArrayCloseV3"],
    ),
    ("Stack", &["StackV2"], &["StackPushV2", "StackCloseV2"]),
    ("InitializeTable", &["HashTableV2"], &[]),
    (
        "Table",
        &[
            "MutableHashTableV2",
            "HashTableV2",
            "MutableHashTableOfTensorsV2",
            "MutableDenseHashTableV2",
        ],
        &["LookupTableImportV2", "LookupTableSizeV2"],
    ),
    ("", &["VarHandleOp"], &["AssignVariableOp", "VarIsInitializedOp"]),
];

#[derive(Clone)]
pub struct Value {
    /// As an input spells it, which differs inside a function.
    pub name: String,
    pub dtype: DType,
    pub is_ref: bool,
}

pub struct Builder<'a> {
    pub choices: Choices<'a>,
    pub(super) theme: Theme,
    pub(super) nodes: Vec<NodeDef>,
    pub(super) functions: Vec<FunctionDef>,
    pub(super) is_in_function: bool,
    /// Earlier results that a node may take, the latest last.
    pub(super) scope: Vec<Value>,
    /// How inputs are given, unless one says otherwise.
    source: usize,
}

impl<'a> Builder<'a> {
    /// Starts a graph whose shapes suit `op`.
    pub fn new(op: &str, text: &[u8], mut choices: Choices<'a>) -> Self {
        let theme = Theme::new(hints::rank(op), text, &mut choices);
        let source = choices.byte();
        let (nodes, functions, scope) = Default::default();
        Self { choices, theme, nodes, functions, is_in_function: false, scope, source }
    }

    pub fn finish(self) -> GraphDef {
        let library = FunctionDefLibrary { function: self.functions, ..Default::default() };
        GraphDef { node: self.nodes, library: Some(library), version: 27, ..GraphDef::default() }
    }

    /// Adds a node with exactly these inputs, and completes its attributes.
    pub(super) fn add(
        &mut self,
        op: &str,
        inputs: &[Value],
        mut attrs: Attrs,
    ) -> Result<Vec<Value>> {
        let signature = lookup(op).ok_or_else(|| invalid!("there is no op {op}"))?.signature();
        let fact = |value: &Value| Fact { is_ref: value.is_ref, ..Fact::of_dtype(value.dtype) };
        let facts: Vec<_> = inputs.iter().map(fact).collect();
        let facts = signature.check(&mut attrs, &Vec::from_iter(&facts))?;
        let (name, mut outputs) = (format!("n{}", self.nodes.len()), Vec::new());
        for output in &signature.outputs {
            for index in 0..output.count(&attrs)? {
                let Fact { dtype, is_ref, .. } = facts[outputs.len()];
                let name = match self.is_in_function {
                    true => format!("{name}:{}:{index}", output.name),
                    false => format!("{name}:{}", outputs.len()),
                };
                outputs.push(Value { name, dtype, is_ref });
            }
        }
        let (input, attr) = (inputs.iter().map(|v| v.name.clone()).collect(), attrs.to_proto()?);
        self.nodes.push(NodeDef { name, op: op.into(), input, attr, ..NodeDef::default() });
        Ok(outputs)
    }

    pub(super) fn add_one(&mut self, op: &str, inputs: &[Value], attrs: Attrs) -> Result<Value> {
        Ok(self.add(op, inputs, attrs)?.swap_remove(0))
    }

    pub(super) fn constant(&mut self, value: Tensor) -> Result<Value> {
        let attrs = Attrs::default().with("dtype", value.dtype()).with("value", value);
        self.add_one("Const", &[], attrs)
    }

    /// A constant, or a placeholder that says more or less of its value's shape.
    pub(super) fn source(&mut self, value: Tensor, kind: Option<usize>) -> Result<Value> {
        let kind = kind.unwrap_or(self.source);
        if kind % 3 == 1 || self.is_in_function {
            return self.constant(value);
        }
        let shape = declared_shape(value.shape(), kind / 3, kind / 2);
        let attrs = Attrs::default().with("dtype", value.dtype()).with("shape", shape);
        self.add_one("Placeholder", &[], attrs.with(FEED, value))
    }

    /// A variable, table, list, array or stack, and the node that fills it.
    fn handle(&mut self, op: &str, wanted: &Value, after: &mut Vec<String>) -> Result<Value> {
        let family = if wanted.dtype == DType::Variant { "TensorList" } else { op };
        let fits = |(part, ..): &&(&str, _, _)| family.contains(part);
        let (part, makers, fillers) = HANDLES.iter().find(fits).expect("the last fits all");
        let (maker, filler) = (self.choices.pick(makers), self.choices.below(fillers.len()));
        let (mut maker, mut filler) = (maker, fillers.get(filler).copied());
        let mut theme = self.theme.clone();
        if wanted.is_ref && part.is_empty() {
            (maker, filler, theme.dtype) = ("VariableV2", Some("Assign"), wanted.dtype);
        } else if wanted.is_ref {
            let legacy = |op: &'static str| op.trim_end_matches("V2");
            (maker, filler) = (legacy(maker), filler.map(legacy));
        }
        // A list of lists would never end.
        if !theme.dtype.is_plain() && theme.dtype != DType::String {
            theme.dtype = DType::F32;
        }
        let theme = std::mem::replace(&mut self.theme, theme);
        let handle = self.op_on(maker, None, false)?.swap_remove(0);
        if let Some(filler) = filler {
            self.op_on(filler, Some(handle.clone()), false)?;
            after.push(format!("^n{}", self.nodes.len() - 1));
        }
        self.theme = theme;
        Ok(handle)
    }

    fn input(
        &mut self,
        op: &str,
        argument: &Argument,
        dtype: DType,
        may_nest: bool,
        after: &mut Vec<String>,
    ) -> Result<Value> {
        let (is_ref, form) = (argument.is_ref, hints::form(op, argument.name));
        let choices = &mut self.choices.share(14);
        let (distance, kind) = (choices.byte(), choices.unusual());
        let fits = |value: &&Value| value.dtype == dtype && (value.is_ref || !is_ref);
        let is_handle = is_ref || matches!(dtype, DType::Resource | DType::Variant);
        let reuses = (form.0 == "*" || is_handle) == (distance < 192);
        let mut earlier = self.scope.iter().rev().filter(fits).filter(|_| reuses);
        match earlier.nth(distance % 4) {
            Some(value) => Ok(value.clone()),
            None if is_handle && may_nest => {
                self.handle(op, &Value { name: String::new(), dtype, is_ref }, after)
            }
            None => self.source(self.theme.tensor(dtype, form, choices)?, kind),
        }
    }

    /// `first` is the first input, if that is settled. Only if `may_nest` are handles made.
    fn op_on(&mut self, op: &str, mut first: Option<Value>, may_nest: bool) -> Result<Vec<Value>> {
        let entry = lookup(op).ok_or_else(|| invalid!("there is no op {op}"))?;
        let (signature, mut attrs) = (entry.signature(), Attrs::default());
        for spec in &signature.attrs {
            attrs.set(spec.name, attrs::attr(entry, spec, &self.theme, &mut self.choices)?);
        }
        if op.contains("Var") && !may_nest && self.theme.count != 1 {
            attrs.set("shape", PartialShape::unknown());
            attrs.set("validate_shape", Attr::Bool(false));
        }
        let (mut inputs, mut after) = (Vec::new(), Vec::new());
        for argument in &signature.inputs {
            let dtypes = match argument.typing {
                Typing::ListAttr(name) => attrs.dtypes(name)?,
                Typing::Attr(name) => vec![attrs.dtype(name)?; argument.count(&attrs)?],
                Typing::Fixed(dtype) => vec![dtype; argument.count(&attrs)?],
            };
            for dtype in dtypes {
                inputs.push(match first.take() {
                    Some(value) => value,
                    None => self.input(op, argument, dtype, may_nest, &mut after)?,
                });
            }
        }
        let outputs = self.add(op, &inputs, attrs)?;
        self.nodes.last_mut().expect("it was just added").input.extend(after);
        Ok(outputs)
    }

    /// Adds a node of `op`, whose results later nodes may take.
    pub fn op(&mut self, op: &Entry) -> Result<()> {
        let outputs = self.op_on(op.name, None, true)?;
        self.scope.extend(outputs.into_iter().take(4));
        Ok(())
    }
}
