//! The op table, as Python's `raw_ops` needs it.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use tinytf_ops::{Argument, Effect, Typing};

use crate::attrs::attr_to;

/// Name, keyword, fixed dtype, type attribute, count attribute, type-list attribute, is a reference.
type ArgumentRow = (Text, Text, Option<i32>, Option<Text>, Option<Text>, Option<Text>, bool);
/// Name, keyword, kind, is a list, allowed values, default.
type AttrRow<'py> = (Text, Text, String, bool, Vec<Tagged<'py>>, Option<Tagged<'py>>);
type Tagged<'py> = (Text, Bound<'py, PyAny>);
type Text = &'static str;
/// Inputs, outputs, attributes, is stateful.
type SignatureRow<'py> = (Vec<ArgumentRow>, Vec<ArgumentRow>, Vec<AttrRow<'py>>, bool);

fn argument_row(argument: &Argument) -> ArgumentRow {
    let (fixed, attr, list) = match argument.typing {
        Typing::Fixed(dtype) => (Some(dtype.number()), None, None),
        Typing::Attr(name) => (None, Some(name), None),
        Typing::ListAttr(name) => (None, None, Some(name)),
    };
    (argument.name, argument.keyword, fixed, attr, argument.count_attr, list, argument.is_ref)
}

/// The family of each op.
#[pyfunction]
fn op_names() -> BTreeMap<Text, Text> {
    tinytf_ops::entries().iter().map(|entry| (entry.name, entry.family)).collect()
}

#[pyfunction]
fn op_signature<'py>(py: Python<'py>, op: &str) -> PyResult<Option<SignatureRow<'py>>> {
    let Some(entry) = tinytf_ops::lookup(op) else { return Ok(None) };
    let signature = entry.signature();
    let attrs = signature.attrs.iter().map(|spec| {
        let allowed = spec.allowed.iter().map(|attr| attr_to(py, attr)).collect::<PyResult<_>>()?;
        let default = spec.default.as_ref().map(|attr| attr_to(py, attr)).transpose()?;
        let kind = format!("{:?}", spec.kind).to_lowercase();
        Ok((spec.name, spec.keyword, kind, spec.is_list, allowed, default))
    });
    Ok(Some((
        signature.inputs.iter().map(argument_row).collect(),
        signature.outputs.iter().map(argument_row).collect(),
        attrs.collect::<PyResult<_>>()?,
        entry.effect() != Effect::Pure,
    )))
}

/// Whether an op changes a variable or table, or calls Python, which may.
#[pyfunction]
fn op_changes_state(op: &str) -> bool {
    let effect = tinytf_ops::lookup(op).map(|entry| entry.effect());
    matches!(effect, Some(Effect::Mutates | Effect::CallsHost))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(op_changes_state, module)?)?;
    module.add_function(wrap_pyfunction!(op_names, module)?)?;
    module.add_function(wrap_pyfunction!(op_signature, module)?)
}
