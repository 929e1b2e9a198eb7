//! A value for each attribute of an op.

use tinytf_graph::{Attr, FunctionRef};
use tinytf_ops::{AttrKind, AttrSpec, Entry, Typing};
use tinytf_tensor::{DType, PartialShape, Result};

use super::hints::Fill;
use super::tensors::{FLOATS, INTS, Theme, declared_shape};
use crate::choices::Choices;

/// Types that hold indices, sizes or keys, which a signature does not always say.
const INDEX_TYPES: &[&str] = &["key_dtype", "Tin", "Tkey", "Tkeys", "Tidx", "Tindices", "Tshape"];

fn usual_dtype(spec: &AttrSpec, theme: &Theme) -> Attr {
    let is_index = INDEX_TYPES.contains(&spec.name);
    let wanted = Attr::Type(if is_index { DType::I64 } else { theme.dtype });
    match spec.allowed.is_empty() || spec.allowed.contains(&wanted) {
        true => wanted,
        false => spec.default.clone().filter(|_| !spec.is_list).unwrap_or(spec.allowed[0].clone()),
    }
}

fn usual_int(name: &str, position: usize, theme: &Theme) -> i64 {
    match name {
        "num" | "num_split" => theme.sizes.first().map_or(1, |&size| size as i64),
        "block_size" | "window_size" | "num_partitions" | "num_buckets" => 2,
        "concat_dim" => 0,
        "states" => -(position as i64),
        "results" => 2,
        "ksize" | "ksizes" if position == 1 => 2,
        _ => 1,
    }
}

fn usual_text(name: &str, theme: &Theme) -> Attr {
    match (name, theme.count) {
        ("equation", 1) => "ij->ji".into(),
        ("equation", _) => "ij,jk->ik".into(),
        ("input_encoding", _) => "utf-8".into(),
        ("row_partition_types", _) => "ROW_SPLITS".into(),
        ("fused_ops", _) => "BiasAdd".into(),
        ("set_operation", _) => "union".into(),
        ("interpolation", _) => "BILINEAR".into(),
        _ => Attr::String(theme.word(0).into()),
    }
}

fn usual_item(spec: &AttrSpec, position: usize, theme: &Theme) -> Result<Attr> {
    let usual = &mut Choices::default();
    Ok(match spec.kind {
        AttrKind::Type => usual_dtype(spec, theme),
        _ if !spec.allowed.is_empty() => spec.allowed[0].clone(),
        AttrKind::Int => Attr::Int(usual_int(spec.name, position, theme)),
        AttrKind::Float => Attr::Float(position as f32),
        AttrKind::Bool => Attr::Bool(position == 1),
        AttrKind::String => usual_text(spec.name, theme),
        AttrKind::Shape => {
            let shape = theme.shape(if spec.is_list { "1" } else { "*" }, usual);
            Attr::Shape(declared_shape(&shape, 2, 0))
        }
        AttrKind::Tensor => Attr::Tensor(theme.tensor(theme.dtype, ("*", Fill::Noise), usual)?),
        AttrKind::Function => Attr::Function(FunctionRef::default()),
    })
}

fn unusual_item(spec: &AttrSpec, theme: &Theme, choices: &mut Choices) -> Result<Attr> {
    Ok(match spec.kind {
        _ if !spec.allowed.is_empty() => choices.pick(&spec.allowed),
        AttrKind::Int => Attr::Int(choices.pick(INTS)),
        AttrKind::Float => Attr::Float(choices.pick(FLOATS) as f32),
        AttrKind::Bool => Attr::Bool(choices.below(2) == 0),
        AttrKind::String => Attr::String(theme.word(choices.byte() as i64 - 32).into()),
        AttrKind::Type => Attr::Type(choices.pick(&DType::ALL[1..])),
        AttrKind::Shape => {
            let (kind, letters) = (choices.byte(), choices.pick(&["*", "+", "1", "", "21"]));
            Attr::Shape(declared_shape(&theme.shape(letters, choices), kind, kind / 8))
        }
        AttrKind::Tensor | AttrKind::Function => usual_item(spec, 0, theme)?,
    })
}

fn usual_list(spec: &AttrSpec, theme: &Theme) -> Result<Vec<Attr>> {
    let len = match (spec.name, &spec.default) {
        ("fused_ops", _) => 1,
        (_, Some(Attr::List(items))) if matches!(spec.kind, AttrKind::Int | AttrKind::String) => {
            return Ok(items.clone());
        }
        ("strides" | "ksize" | "ksizes" | "rates", _) => theme.sizes.len(),
        ("key", _) => 2,
        ("states" | "sequences", _) => 2 * theme.count + 1,
        _ => theme.count,
    };
    (0..len).map(|position| usual_item(spec, position, theme)).collect()
}

fn list(spec: &AttrSpec, theme: &Theme, choices: &mut Choices) -> Result<Attr> {
    let mut items = usual_list(spec, theme)?;
    if let Some(len) = choices.pick_unusual(&[0, 1, 2, 3, 4, 5, 8, 8]) {
        items.resize(
            len,
            if spec.kind == AttrKind::Int { 0.into() } else { usual_item(spec, 0, theme)? },
        );
    }
    for _ in 0..2 {
        let (position, len) = (choices.unusual(), items.len());
        let item = unusual_item(spec, theme, choices)?;
        match position.filter(|_| len > 0) {
            // The spatial axes of a window.
            Some(..48) if len > 2 => items[1..len - 1].fill(item),
            Some(position) => items[position % len] = item,
            None => {}
        }
    }
    Ok(Attr::List(items))
}

pub fn attr(op: &Entry, spec: &AttrSpec, theme: &Theme, choices: &mut Choices) -> Result<Attr> {
    let is_shape = spec.kind == AttrKind::Shape;
    let choices = &mut choices.share(2 + 3 * usize::from(spec.is_list) + 7 * usize::from(is_shape));
    if spec.is_list {
        return list(spec, theme, choices);
    }
    let signature = op.signature();
    let counts = |argument: &tinytf_ops::Argument| argument.count_attr == Some(spec.name);
    if signature.inputs.iter().any(counts) {
        return Ok(Attr::Int(choices.pick_unusual(&[0, 1, 2, 3]).unwrap_or(theme.count as i64)));
    }
    if choices.unusual().is_some() {
        return unusual_item(spec, theme, choices);
    }
    let types_shape = |argument: &tinytf_ops::Argument| {
        argument.name == "shape" && argument.typing == Typing::Attr(spec.name)
    };
    match &spec.default {
        _ if signature.inputs.iter().any(types_shape) => Ok(DType::I32.into()),
        _ if op.name.starts_with("Parse") && signature.outputs.iter().any(counts) => {
            Ok(Attr::Int(theme.count as i64))
        }
        _ if spec.name == "Ncontext_dense" => Ok(Attr::Int(theme.count as i64)),
        _ if spec.name == "value_shape" && op.name.contains("OfTensors") => {
            Ok(PartialShape::known(&[1]).into())
        }
        Some(default) if spec.kind != AttrKind::Type => Ok(default.clone()),
        _ => usual_item(spec, 0, theme),
    }
}
