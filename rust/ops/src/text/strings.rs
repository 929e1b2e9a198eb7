//! Ops on each string by itself: length, case, stripping and substrings.

use super::elements::{each_string, map_strings, quoted, trim};
use crate::prelude::*;

pub(super) const OPS: &[Op] = &[
    Op::new(
        "StringLength(input: string) -> output: int32; unit: {'BYTE', 'UTF8_CHAR'} = 'BYTE'",
        shapes::unchanged,
        length,
    ),
    Op::new(
        "StringLower(input: string) -> output: string; encoding: string = ''",
        shapes::unchanged,
        |setup| change_case(setup, <[u8]>::to_ascii_lowercase, str::to_lowercase),
    ),
    Op::new(
        "StringUpper(input: string) -> output: string; encoding: string = ''",
        shapes::unchanged,
        |setup| change_case(setup, <[u8]>::to_ascii_uppercase, str::to_uppercase),
    ),
    Op::new("StringStrip(input: string) -> output: string", shapes::unchanged, |_| {
        each_string(|text| Ok(text.slice_ref(trim(text))))
    }),
    Op::new(
        "Substr(input: string, pos: T, len: T) -> output: string; T: index;
         unit: {'BYTE', 'UTF8_CHAR'} = 'BYTE'",
        |infer| infer.shape(1).merge(infer.shape(2)).and_then(|_| shapes::broadcast(infer)),
        substr,
    ),
];

/// The offsets of the bytes that do not continue a UTF-8 character.
fn character_starts(text: &[u8]) -> impl Iterator<Item = usize> {
    (0..text.len()).filter(|&offset| text[offset] & 0xc0 != 0x80)
}

fn length(setup: &Setup) -> KernelResult {
    let in_bytes = setup.attrs.text("unit")? == "BYTE";
    each_string(move |text| {
        let len = if in_bytes { text.len() } else { character_starts(text).count() };
        i32::try_from(len).map_err(|_| invalid!("the length {len} does not fit in int32"))
    })
}

fn change_case(
    setup: &Setup,
    ascii: fn(&[u8]) -> Vec<u8>,
    unicode: fn(&str) -> String,
) -> KernelResult {
    let encoding = setup.attrs.text("encoding")?;
    ensure!(matches!(encoding, "" | "utf-8"), "encoding must be '' or 'utf-8', not '{encoding}'");
    let is_ascii = encoding.is_empty();
    each_string(move |text| match is_ascii {
        true => Ok(ByteString::from(ascii(text))),
        false => Ok(ByteString::from(unicode(&String::from_utf8_lossy(text)))),
    })
}

/// A negative `position` counts from the end. A negative `len` takes all other bytes, but no
/// characters.
fn substring(text: &ByteString, position: i64, len: i64, in_bytes: bool) -> Result<ByteString> {
    let count = if in_bytes { text.len() } else { character_starts(text).count() } as i64;
    ensure!(
        (-count..=count).contains(&position),
        "pos {position} is out of range for {}",
        quoted(text)
    );
    let start = if position < 0 { position + count } else { position };
    let end =
        if len < 0 && in_bytes { count } else { start.saturating_add(len).clamp(start, count) };
    let offset = |unit: i64| match in_bytes {
        true => unit as usize,
        false => character_starts(text).nth(unit as usize).unwrap_or(text.len()),
    };
    Ok(text.slice(offset(start)..offset(end)))
}

/// The flat position in `from` that broadcasting puts at `position` of `to`.
fn broadcast_source(mut position: usize, from: &[usize], to: &[usize]) -> usize {
    let (mut source, mut stride) = (0, 1);
    for (&from, &to) in from.iter().rev().zip(to.iter().rev()) {
        source += position % to % from * stride;
        (position, stride) = (position / to, stride * from);
    }
    source
}

fn substr(setup: &Setup) -> KernelResult {
    let in_bytes = setup.attrs.text("unit")? == "BYTE";
    kernel(move |call| {
        let [input, positions, lens] = &*call.inputs else { unreachable!() };
        let (ours, theirs) = (positions.shape(), lens.shape());
        ensure!(ours == theirs, "pos and len must have one shape, not {ours:?} and {theirs:?}");
        let shape = broadcast_shapes(input.shape(), ours)?;
        let (positions, lens, mut indices) = (positions.to_ints()?, lens.to_ints()?, 0..);
        map_strings(&Tensor::zeros(DType::String, &shape)?, |_| {
            let index = indices.next().unwrap_or_default();
            let text = &input.values()[broadcast_source(index, input.shape(), &shape)];
            let index = broadcast_source(index, ours, &shape);
            substring(text, positions[index], lens[index], in_bytes)
        })
    })
}
