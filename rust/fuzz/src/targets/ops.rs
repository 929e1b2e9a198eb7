//! One op of the table, through its shape function and kernel.

use std::ops::Range;
use std::sync::LazyLock;

use prost::Message;
use tinytf_formats::proto::GraphDef;
use tinytf_formats::tensor_proto;
use tinytf_ops::{Effect, Entry, entries};
use tinytf_tensor::Result;

use super::{records, session};
use crate::choices::{Choices, prefixed};
use crate::generate::{Builder, samples};
use crate::{OPS, Random, Search};

/// Where an input chooses the sizes and the dtype that its tensors share.
pub const THEME: Range<usize> = 4..22;

/// Every op that has a kernel, except those that print.
pub fn fuzzed_ops() -> &'static [&'static Entry] {
    static OPS: LazyLock<Vec<&Entry>> = LazyLock::new(|| {
        entries()
            .into_iter()
            .filter(|op| op.has_kernel() && !op.name.starts_with("Print"))
            .collect()
    });
    &OPS
}

/// A graph that ends in `op`, and how many choices it took.
fn build(op: &Entry, text: &[u8], choices: Choices) -> (Result<GraphDef>, usize) {
    let mut builder = Builder::new(op.name, text, choices);
    let (added, used) = (builder.op(op), builder.choices.used);
    (added.map(|()| builder.finish()), used)
}

/// Ops whose kernels accept more than their shape functions foresee.
fn is_lax(op: &str) -> bool {
    op.starts_with("FusedBatchNorm")
        || op == "BatchNormWithGlobalNormalization"
        || matches!(op, "AccumulateNV2" | "LoopCond" | "PlaceholderWithDefault" | "Reverse")
        || matches!(op, "SoftmaxCrossEntropyWithLogits" | "SparseReshape")
}

pub(super) fn run_op(op: &Entry, text: &[u8], mut choices: Choices) -> Result<()> {
    let optimize = choices.below(2) == 0;
    let def = build(op, text, choices).0?;
    // Variables, lists and arrays take a declared shape on trust.
    let is_plain = |node: &tinytf_formats::proto::NodeDef| {
        matches!(node.op.as_str(), "Const" | "Placeholder") || node.op == op.name
    };
    let is_honest =
        op.effect() == Effect::Pure && !is_lax(op.name) && def.node.iter().all(is_plain);
    session::run_last(def, optimize, is_honest)
}

pub(super) fn split<'a>(
    input: &'a [u8],
    ops: &[&'static Entry],
) -> (&'static Entry, Choices<'a>, &'a [u8]) {
    let mut input = Choices::new(input);
    (ops[input.wide() % ops.len()], Choices::new(input.prefixed()), input.rest())
}

/// The input is an op's number, choices, and a text for its strings.
pub fn run(input: &[u8]) -> Result<()> {
    let (op, choices, text) = split(input, fuzzed_ops());
    run_op(op, text, choices)
}

/// The input for the usual case of `op`, whose number is `number`.
pub(super) fn usual_input(number: usize, op: &Entry, text: &[u8]) -> Vec<u8> {
    let choices = vec![0; 1 + build(op, b"", Choices::default()).1];
    [&(number as u16).to_le_bytes()[..], &prefixed(&choices), text].concat()
}

/// A search among the inputs for the op at this position of [`fuzzed_ops`].
pub fn op_search(number: usize, random: Random) -> Search {
    let op = fuzzed_ops()[number];
    let texts = match op.name {
        "DecodeImage" | "DecodePng" | "DecodeJpeg" | "DecodeBmp" | "DecodeAndCropJpeg"
        | "ExtractJpegShape" => samples::images().into(),
        "DecodeWav" => vec![samples::sound()],
        "ParseTensor" => {
            let protos = samples::tensors().into_iter().flat_map(|t| tensor_proto::encode(&t));
            protos.take(1).map(|proto| proto.encode_to_vec()).collect()
        }
        name if name.contains("Example") => vec![records::record()],
        _ => vec![b"a b".into()],
    };
    Search::new(&OPS, texts.iter().map(|text| usual_input(number, op, text)).collect(), random)
}

/// For each op, the first inputs that a short search finds it to accept.
pub fn seeds() -> Vec<Vec<u8>> {
    let accepted = |number| {
        let mut search = op_search(number, Random(0));
        for _ in 0..40 {
            search = search.run(50);
            if !search.successes.is_empty() {
                break;
            }
        }
        search.successes.truncate(3);
        search.successes.push(op_search(number, Random(0)).next_input());
        search.successes
    };
    (0..fuzzed_ops().len()).flat_map(accepted).collect()
}
