//! Splitting strings into a sparse matrix of tokens.

use memchr::memmem;

use super::elements::{is_space, scalar, sparse_rows, sparse_shapes, trim_start};
use crate::prelude::*;

pub(super) const OPS: &[Op] = &[
    Op::new(
        "StringSplit(input: string, delimiter: string)
         -> indices: int64, values: string, shape: int64; skip_empty: bool = true",
        tokens_shape,
        split_at_bytes,
    ),
    Op::new(
        "StringSplitV2(input: string, sep: string)
         -> indices: int64, values: string, shape: int64; maxsplit: int = -1",
        tokens_shape,
        split_at_separator,
    ),
];

fn tokens_shape(infer: &mut Infer) -> Result<()> {
    let ([_], []) = (infer.shape(0).with_rank()?, infer.shape(1).with_rank()?);
    infer.outputs(sparse_shapes(Some(2)))
}

/// `split` hands each token of a string, as a slice of it, to its second argument.
fn tokenize(input: &Tensor, split: impl Fn(&[u8], &mut dyn FnMut(&[u8]))) -> Result<[Tensor; 3]> {
    input.dims::<1>("input")?;
    let (mut tokens, mut lengths) = (Vec::new(), Vec::new());
    for text in input.values::<ByteString>() {
        let before = tokens.len();
        split(text, &mut |token| tokens.push(text.slice_ref(token)));
        lengths.push(tokens.len() - before);
    }
    let [indices, shape] = sparse_rows(&lengths)?;
    Ok([indices, Tensor::of_strings(tokens)?, shape])
}

fn split_at_bytes(setup: &Setup) -> KernelResult {
    let skips_empty = setup.attrs.bool("skip_empty")?;
    kernel(move |call| {
        let delimiters: ByteString = scalar(&call.inputs[1], "delimiter")?;
        let mut is_delimiter = [false; 256];
        delimiters.iter().for_each(|&byte| is_delimiter[usize::from(byte)] = true);
        tokenize(&call.inputs[0], |text, emit| {
            if delimiters.is_empty() || text.is_empty() {
                return text.chunks(1).for_each(emit);
            }
            let tokens = text.split(|&byte| is_delimiter[usize::from(byte)]);
            tokens.filter(|token| !(skips_empty && token.is_empty())).for_each(emit);
        })
    })
}

fn split_at_spaces(text: &[u8], limit: usize, emit: &mut dyn FnMut(&[u8])) {
    let mut rest = text;
    for _ in 0..limit {
        rest = trim_start(rest);
        if rest.is_empty() {
            return;
        }
        let (token, after) = rest.split_at(rest.iter().position(is_space).unwrap_or(rest.len()));
        emit(token);
        rest = trim_start(after);
    }
    emit(rest);
}

fn split_at_separator(setup: &Setup) -> KernelResult {
    let limit = usize::try_from(setup.attrs.int("maxsplit")?).unwrap_or(usize::MAX);
    kernel(move |call| {
        let separator: ByteString = scalar(&call.inputs[1], "sep")?;
        let finder = memmem::Finder::new(&separator);
        tokenize(&call.inputs[0], |text, emit| {
            if separator.is_empty() {
                return split_at_spaces(text, limit, emit);
            }
            let mut start = 0;
            for found in finder.find_iter(text).take(limit) {
                emit(&text[start..found]);
                start = found + separator.len();
            }
            emit(&text[start..]);
        })
    })
}
