//! An op's arguments and attributes, and the check of a node against them.

use tinytf_graph::{Attr, Attrs, Fact};
use tinytf_tensor::{DType, Result, ensure, invalid};

/// The most outputs that one node has.
const MAX_LIST: usize = 1 << 16;

#[derive(Debug, Default)]
pub struct Signature {
    pub inputs: Vec<Argument>,
    pub outputs: Vec<Argument>,
    pub attrs: Vec<AttrSpec>,
}

#[derive(Debug)]
pub struct Argument {
    /// The name in graphs and function bodies.
    pub name: &'static str,
    /// The name in `raw_ops`.
    pub keyword: &'static str,
    pub typing: Typing,
    /// The attribute that counts the tensors of a list of one dtype.
    pub count_attr: Option<&'static str>,
    pub is_ref: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Typing {
    Fixed(DType),
    /// The attribute that holds the dtype.
    Attr(&'static str),
    /// The attribute that holds one dtype for each tensor of a list.
    ListAttr(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttrKind {
    Int,
    Float,
    Bool,
    String,
    Type,
    Shape,
    Tensor,
    Function,
}

#[derive(Debug)]
pub struct AttrSpec {
    pub name: &'static str,
    /// The name in `raw_ops`.
    pub keyword: &'static str,
    pub kind: AttrKind,
    pub is_list: bool,
    /// The dtypes or strings to choose from; empty if any will do.
    pub allowed: Vec<Attr>,
    pub default: Option<Attr>,
}

fn describe(attr: &Attr) -> String {
    match attr {
        Attr::Type(dtype) => dtype.to_string(),
        Attr::String(text) => format!("'{}'", String::from_utf8_lossy(text)),
        other => format!("{other:?}"),
    }
}

impl AttrSpec {
    fn check(&self, value: &Attr) -> Result<()> {
        let name = self.name;
        let items = match value {
            Attr::Encoded(_) => return Ok(()),
            Attr::List(items) if self.is_list => items,
            _ if self.is_list => return Err(invalid!("attribute '{name}' must be a list")),
            _ => std::slice::from_ref(value),
        };
        for item in items {
            let kind = match item {
                Attr::Int(_) => AttrKind::Int,
                Attr::Float(_) => AttrKind::Float,
                Attr::Bool(_) => AttrKind::Bool,
                Attr::String(_) => AttrKind::String,
                Attr::Type(_) => AttrKind::Type,
                Attr::Shape(_) => AttrKind::Shape,
                Attr::Tensor(_) | Attr::Encoded(_) => AttrKind::Tensor,
                Attr::Function(_) => AttrKind::Function,
                Attr::List(_) => return Err(invalid!("attribute '{name}' must not be a list")),
            };
            ensure!(kind == self.kind, "attribute '{name}' must be {:?}, not {kind:?}", self.kind);
            ensure!(
                self.allowed.is_empty()
                    || self.allowed.contains(item)
                    || *item == Attr::Type(DType::Unknown),
                "attribute '{name}' is {}, but must be one of {}",
                describe(item),
                self.allowed.iter().map(describe).collect::<Vec<_>>().join(", ")
            );
        }
        Ok(())
    }
}

impl Argument {
    /// The attribute that gives the length, if this is a list.
    fn length_attr(&self) -> Option<&'static str> {
        match self.typing {
            Typing::ListAttr(name) => Some(name),
            _ => self.count_attr,
        }
    }

    /// How many tensors this stands for.
    pub fn count(&self, attrs: &Attrs) -> Result<usize> {
        match (self.typing, self.count_attr) {
            (Typing::ListAttr(name), _) => Ok(attrs.dtypes(name)?.len()),
            (_, Some(name)) => attrs.size(name),
            _ => Ok(1),
        }
    }

    fn dtypes(&self, attrs: &Attrs) -> Result<Vec<DType>> {
        let dtype = match self.typing {
            Typing::ListAttr(name) => return attrs.dtypes(name),
            Typing::Attr(name) => attrs.dtype(name)?,
            Typing::Fixed(dtype) => dtype,
        };
        Ok(vec![dtype; self.count(attrs)?])
    }
}

impl Signature {
    pub fn attr(&self, name: &str) -> Option<&AttrSpec> {
        self.attrs.iter().find(|spec| spec.name == name)
    }

    fn add_defaults(&self, attrs: &mut Attrs) {
        for spec in &self.attrs {
            if let (None, Some(default)) = (attrs.get(spec.name), &spec.default) {
                attrs.set(spec.name, default.clone());
            }
        }
    }

    /// How many of `total` inputs each argument takes. One list's length may be left unsaid.
    fn input_counts(&self, attrs: &Attrs, total: usize) -> Result<Vec<usize>> {
        let stated = |argument: &Argument| match argument.length_attr() {
            Some(name) if attrs.get(name).is_none() => match &self.attr(name)?.default {
                Some(Attr::Int(count)) => Some(Ok(*count as usize)),
                Some(Attr::List(dtypes)) => Some(Ok(dtypes.len())),
                _ => None,
            },
            _ => Some(argument.count(attrs)),
        };
        let counts = self.inputs.iter().map(|argument| stated(argument).transpose());
        let counts = counts.collect::<Result<Vec<_>>>()?;
        let known = counts.iter().flatten().fold(0usize, |sum, &count| sum.saturating_add(count));
        let open = counts.iter().filter(|count| count.is_none()).count();
        let each = total.saturating_sub(known).checked_div(open).unwrap_or(0);
        let expected = known + each * open;
        ensure!(expected == total, "expected {expected} inputs, but got {total}");
        Ok(counts.into_iter().map(|count| count.unwrap_or(each)).collect())
    }

    /// Each input argument, with the inputs that it takes.
    fn grouped<'a>(
        &self,
        attrs: &Attrs,
        mut inputs: &'a [&'a Fact],
    ) -> Result<impl Iterator<Item = (&Argument, &'a [&'a Fact])> + use<'a, '_>> {
        let groups = self.input_counts(attrs, inputs.len())?.into_iter().map(move |count| {
            let given;
            (given, inputs) = inputs.split_at(count);
            given
        });
        Ok(self.inputs.iter().zip(groups))
    }

    pub fn is_complete(&self, attrs: &Attrs) -> bool {
        self.attrs.iter().all(|spec| attrs.get(spec.name).is_some())
    }

    /// Completes `attrs` from the inputs and the defaults, and then does [`Self::verify`].
    pub fn check(&self, attrs: &mut Attrs, inputs: &[&Fact]) -> Result<Vec<Fact>> {
        for (argument, given) in self.grouped(attrs, inputs)? {
            if let Some(name) = argument.count_attr.filter(|name| attrs.get(name).is_none()) {
                attrs.set(name, given.len() as i64);
            }
            match (argument.typing, given.first()) {
                (Typing::Attr(name), Some(first)) if attrs.get(name).is_none() => {
                    attrs.set(name, first.dtype);
                }
                (Typing::ListAttr(name), _) if attrs.get(name).is_none() => {
                    attrs.set(name, given.iter().map(|fact| fact.dtype).collect::<Vec<_>>());
                }
                _ => {}
            }
        }
        self.add_defaults(attrs);
        self.verify(attrs, inputs)
    }

    /// Checks the inputs and complete attributes, and gives the outputs' dtypes.
    pub fn verify(&self, attrs: &Attrs, inputs: &[&Fact]) -> Result<Vec<Fact>> {
        for (argument, given) in self.grouped(attrs, inputs)? {
            if given.is_empty() {
                continue;
            }
            let (name, dtypes) = (argument.keyword, argument.dtypes(attrs)?);
            ensure!(dtypes.len() == given.len(), "input '{name}' must be {} tensors", dtypes.len());
            for (fact, dtype) in given.iter().zip(dtypes) {
                let agrees = fact.dtype == dtype || [fact.dtype, dtype].contains(&DType::Unknown);
                ensure!(agrees, "input '{name}' must be {dtype}, not {}", fact.dtype);
                ensure!(
                    fact.is_ref || !argument.is_ref || fact.dtype == DType::Unknown,
                    "input '{name}' must be a variable, but is a constant or computed value; \
                     if this graph was frozen, remove its update ops"
                );
            }
        }
        for spec in &self.attrs {
            let value = attrs.get(spec.name);
            spec.check(value.ok_or_else(|| invalid!("attribute '{}' is missing", spec.name))?)?;
        }

        let mut outputs = Vec::with_capacity(self.outputs.len());
        for argument in &self.outputs {
            let count = argument.count(attrs)?.saturating_add(outputs.len());
            ensure!(count <= MAX_LIST, "{count} outputs are over the limit of {MAX_LIST}");
            let fact = |dtype| Fact { is_ref: argument.is_ref, ..Fact::of_dtype(dtype) };
            outputs.extend(argument.dtypes(attrs)?.into_iter().map(fact));
        }
        Ok(outputs)
    }

    /// The first port of the output called `name`.
    pub fn first_port(&self, attrs: &Attrs, name: &str) -> Result<usize> {
        let position = self.outputs.iter().position(|output| output.name == name);
        let position = position.ok_or_else(|| invalid!("there is no output '{name}'"))?;
        if position == 0 {
            return Ok(0);
        }
        let mut attrs = attrs.clone();
        self.add_defaults(&mut attrs);
        self.outputs[..position].iter().map(|output| Ok(output.count(&attrs)?.min(MAX_LIST))).sum()
    }
}
