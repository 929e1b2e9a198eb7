//! Tensors as text, and printing it.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use memchr::memmem;

use super::elements::{quoted, scalar};
use super::numbers::general;
use crate::prelude::*;

pub(super) const OPS: &[Op] = &[
    Op::new(
        "StringFormat(inputs: T) -> output: string; T: list(type); template: string = '%s';
         placeholder: string = '%s'; summarize: int = 3",
        |infer| template_parts(infer.attrs, infer.inputs.len()).and_then(|_| shapes::scalar(infer)),
        string_format,
    ),
    Op::new(
        "PrintV2(input: string); output_stream: string = 'stderr'; end: string = '\n'",
        |infer| infer.shape(0).with_rank::<0>().map(drop),
        print,
    )
    .stateful(),
];

/// The text around the placeholders.
fn template_parts(attrs: &Attrs, inputs: usize) -> Result<Vec<Bytes>> {
    let (template, placeholder) = (attrs.bytes("template")?, attrs.bytes("placeholder")?);
    let (mut parts, mut start) = (Vec::new(), 0);
    for found in memmem::find_iter(template, placeholder) {
        parts.push(template.slice(start..found));
        start = found + placeholder.len();
    }
    if parts.len() != inputs {
        let (template, count) = (quoted(template), parts.len());
        return Err(status!(Internal, "{template} has {count} placeholders for {inputs} inputs"));
    }
    parts.push(template.slice(start..));
    Ok(parts)
}

fn push_escaped(text: &[u8], output: &mut Vec<u8>) {
    output.push(b'"');
    for &byte in text {
        match byte {
            b'\n' | b'\r' | b'\t' | b'"' | b'\'' | b'\\' => output.extend(byte.escape_ascii()),
            0..32 | 127 => output.extend(format!("\\{byte:03o}").bytes()),
            _ => output.push(byte),
        }
    }
    output.push(b'"');
}

/// Few digits if they give the value back, or else enough.
fn float_text(value: f64, is_double: bool) -> String {
    let short = general(value, if is_double { 15 } else { 6 });
    match is_double {
        true if short.parse() != Ok(value) => general(value, 17),
        false if short.parse() != Ok(value as f32) => general(value, 9),
        _ => short,
    }
}

fn push_element(tensor: &Tensor, index: usize, output: &mut Vec<u8>) -> Result<()> {
    let text = match tensor.dtype() {
        DType::String => {
            push_escaped(&tensor.values::<ByteString>()[index], output);
            return Ok(());
        }
        DType::Bool => u8::from(tensor.values::<bool>()[index]).to_string(),
        DType::F64 => float_text(tensor.values()[index], true),
        dtype if dtype.is_float() => dispatch!(dtype, [f32, f16, bf16], T => {
            Ok(float_text(tensor.values::<T>()[index].into(), false))
        })?,
        dtype if dtype.is_plain() => tensor.view(index, &[])?.summarize(1),
        dtype => format!("<{dtype}>"),
    };
    output.extend(text.bytes());
    Ok(())
}

/// Writes the block at `index` among those of `axis`, with `edge` items at each end of an axis.
fn push_block(
    tensor: &Tensor,
    axis: usize,
    index: usize,
    edge: usize,
    output: &mut Vec<u8>,
) -> Result<()> {
    let Some(&size) = tensor.shape().get(axis) else { return push_element(tensor, index, output) };
    let gap = match tensor.rank() - axis - 1 {
        0 => " ".to_owned(),
        inner => "\n".repeat(inner) + &" ".repeat(axis + 1),
    };
    let (head, tail) = (edge.min(size), size.saturating_sub(edge).max(edge.min(size)));
    let items =
        (0..head).map(Some).chain((head < tail).then_some(None)).chain((tail..size).map(Some));
    output.push(b'[');
    for (position, item) in items.enumerate() {
        if position > 0 || item.is_none() {
            output.extend(gap.bytes());
            budget::check(output.len())?;
        }
        match item {
            Some(item) => push_block(tensor, axis + 1, index * size + item, edge, output)?,
            None => output.extend(b"..."),
        }
    }
    output.push(b']');
    Ok(())
}

fn string_format(setup: &Setup) -> KernelResult {
    let parts = template_parts(setup.attrs, setup.inputs.len())?;
    let edge = usize::try_from(setup.attrs.int("summarize")?).unwrap_or(usize::MAX);
    kernel(move |call| {
        let mut output = parts[0].to_vec();
        for (input, after) in call.inputs.iter().zip(&parts[1..]) {
            push_block(input, 0, 0, edge.min(input.len()), &mut output)?;
            output.extend_from_slice(after);
            budget::check(output.len())?;
        }
        Ok(Tensor::scalar(ByteString::from(output)))
    })
}

enum Stream {
    Output,
    Error,
    File(PathBuf),
}

fn print(setup: &Setup) -> KernelResult {
    let (name, end) = (setup.attrs.text("output_stream")?, setup.attrs.bytes("end")?.clone());
    let stream = match (name, name.strip_prefix("file://")) {
        ("stdout", _) => Stream::Output,
        ("stderr" | "log(info)" | "log(warning)" | "log(error)", _) => Stream::Error,
        (_, Some(path)) => Stream::File(setup.environment.permissions.check_write(path)?),
        _ => {
            return Err(invalid!(
                "output_stream '{name}' is not stdout, stderr, log(...) or file://..."
            ));
        }
    };
    kernel(move |call| {
        let line = [scalar::<ByteString>(&call.inputs[0], "input")?, end.clone().into()].concat();
        let write = |target: &mut dyn Write| target.write_all(&line).and_then(|()| target.flush());
        match &stream {
            Stream::Output => {
                write(&mut std::io::stdout()).map_err(|e| Status::from_io(&e, "stdout".as_ref()))
            }
            Stream::Error => {
                write(&mut std::io::stderr()).map_err(|e| Status::from_io(&e, "stderr".as_ref()))
            }
            Stream::File(path) => {
                let file = OpenOptions::new().create(true).append(true).open(path);
                file.and_then(|mut file| write(&mut file)).map_err(|e| Status::from_io(&e, path))
            }
        }
    })
}
