//! Reads an op's declaration.

use tinytf_graph::{Attr, FunctionRef};
use tinytf_tensor::{DType, PartialShape, Tensor};

use super::signature::{Argument, AttrKind, AttrSpec, Signature, Typing};

type Text = &'static str;
type Parsed<T> = Result<T, String>;

/// Splits at each `separator` that is outside brackets and quotes.
fn split(text: Text, separator: char) -> impl Iterator<Item = Text> {
    let (mut depth, mut quoted) = (0, false);
    let is_separator = move |c: char| {
        match c {
            '\'' => quoted = !quoted,
            '(' | '[' | '{' if !quoted => depth += 1,
            ')' | ']' | '}' if !quoted => depth -= 1,
            _ => {}
        }
        c == separator && depth == 0 && !quoted
    };
    text.split(is_separator).map(str::trim).filter(|part| !part.is_empty())
}

fn between(text: Text, open: &str, close: &str) -> Option<Text> {
    text.strip_prefix(open)?.strip_suffix(close)
}

/// Splits `name as keyword: rest`.
fn named(text: Text) -> Parsed<(Text, Text, Text)> {
    let (names, rest) = text.split_once(':').ok_or(format!("no colon in '{text}'"))?;
    let (name, keyword) = names.split_once(" as ").unwrap_or((names, names));
    Ok((name.trim(), keyword.trim(), rest.trim()))
}

fn dtype_set(name: Text) -> Parsed<Vec<Attr>> {
    let is_real = |dtype: DType| dtype.is_float() || dtype.is_integer();
    let contains = |dtype: &&DType| match name {
        "floating" => dtype.is_float(),
        "integer" => dtype.is_integer(),
        "index" => matches!(dtype, DType::I32 | DType::I64),
        "complex" => dtype.is_complex(),
        "quantized" => dtype.is_quantized(),
        "real" => is_real(**dtype),
        "number" => is_real(**dtype) || dtype.is_complex(),
        _ => dtype.name() == name,
    };
    let set: Vec<_> = DType::ALL.iter().filter(contains).map(|&dtype| Attr::Type(dtype)).collect();
    if set.is_empty() { Err(format!("'{name}' is no dtype")) } else { Ok(set) }
}

fn literal(kind: AttrKind, text: Text) -> Option<Attr> {
    Some(match kind {
        AttrKind::Int => Attr::Int(text.parse().ok()?),
        AttrKind::Float => Attr::Float(text.parse().ok()?),
        AttrKind::Bool => Attr::Bool(text.parse().ok()?),
        AttrKind::String => between(text, "'", "'")?.into(),
        AttrKind::Type => DType::from_name(text)?.into(),
        AttrKind::Shape if text == "?" => PartialShape::unknown().into(),
        AttrKind::Shape => {
            PartialShape::new(split(between(text, "[", "]")?, ',').map(|s| s.parse().ok())).into()
        }
        AttrKind::Tensor => {
            let bytes = split(between(text, "[", "]")?, ',').map(|byte| byte.parse::<u8>().ok());
            Tensor::vector(&bytes.collect::<Option<Vec<_>>>()?).ok()?.into()
        }
        AttrKind::Function => Attr::Function(FunctionRef::default()),
    })
}

fn attr(text: Text) -> Parsed<AttrSpec> {
    let (name, keyword, rest) = named(text)?;
    let mut parts = split(rest, '=');
    let kind_text = parts.next().ok_or(format!("'{name}' has no kind"))?;
    let item_text = between(kind_text, "list(", ")");
    let (is_list, item_text) = (item_text.is_some(), item_text.unwrap_or(kind_text));
    let (kind, allowed) = match (item_text, between(item_text, "{", "}")) {
        ("int", _) => (AttrKind::Int, Vec::new()),
        ("float", _) => (AttrKind::Float, Vec::new()),
        ("bool", _) => (AttrKind::Bool, Vec::new()),
        ("string", _) => (AttrKind::String, Vec::new()),
        ("type", _) => (AttrKind::Type, Vec::new()),
        ("shape", _) => (AttrKind::Shape, Vec::new()),
        ("tensor", _) => (AttrKind::Tensor, Vec::new()),
        ("func", _) => (AttrKind::Function, Vec::new()),
        (_, Some(choices)) if choices.starts_with('\'') => {
            let choices = split(choices, ',').map(|choice| choice.trim_matches('\'').into());
            (AttrKind::String, choices.collect())
        }
        (_, choices) => {
            let sets = split(choices.unwrap_or(item_text), ',').map(dtype_set);
            (AttrKind::Type, sets.collect::<Parsed<Vec<_>>>()?.concat())
        }
    };
    let default = parts.next().map(|text| {
        let list = || {
            split(between(text, "[", "]")?, ',').map(|t| literal(kind, t)).collect::<Option<_>>()
        };
        let value = if is_list { list().map(Attr::List) } else { literal(kind, text) };
        value.ok_or(format!("bad default '{text}'"))
    });
    Ok(AttrSpec { name, keyword, kind, is_list, allowed, default: default.transpose()? })
}

/// Parses an argument, and declares the attributes that it implies.
fn argument(text: Text, attrs: &mut Vec<AttrSpec>) -> Parsed<Argument> {
    let mut declare = |name: Text, kind| match attrs.iter().find(|spec| spec.name == name) {
        Some(spec) => spec.is_list,
        None => {
            let (allowed, default) = (Vec::new(), None);
            attrs.push(AttrSpec { name, keyword: name, kind, is_list: false, allowed, default });
            false
        }
    };
    let (name, keyword, rest) = named(text)?;
    let (is_ref, rest) = (rest.starts_with('&'), rest.trim_start_matches('&'));
    let (count_attr, dtype) = rest.split_once(" * ").map_or((None, rest), |(n, t)| (Some(n), t));
    if let Some(count) = count_attr {
        declare(count, AttrKind::Int);
    }
    let typing = match DType::from_name(dtype) {
        Some(dtype) => Typing::Fixed(dtype),
        None if declare(dtype, AttrKind::Type) => Typing::ListAttr(dtype),
        None => Typing::Attr(dtype),
    };
    Ok(Argument { name, keyword, typing, count_attr, is_ref })
}

pub(super) fn signature(declaration: Text) -> Parsed<Signature> {
    let mut parts = split(declaration, ';');
    let head = parts.next().unwrap_or_default();
    let mut attrs = parts.map(attr).collect::<Parsed<Vec<_>>>()?;
    let (call, outputs) = head.split_once("->").unwrap_or((head, ""));
    let inputs = call.trim().split_once('(').and_then(|(_, rest)| rest.strip_suffix(')'));
    let mut arguments =
        |list| -> Parsed<_> { split(list, ',').map(|text| argument(text, &mut attrs)).collect() };
    let (inputs, outputs) = (arguments(inputs.ok_or("no input list")?)?, arguments(outputs)?);
    Ok(Signature { inputs, outputs, attrs })
}
