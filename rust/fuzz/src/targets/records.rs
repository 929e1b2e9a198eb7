//! Record files, and the ops that parse their `Example`s and `SequenceExample`s.

use std::sync::LazyLock;

use prost::Message;
use tinytf_formats::proto::feature::Kind;
use tinytf_formats::proto::{BytesList, FloatList, Int64List, SequenceExample};
use tinytf_formats::proto::{Feature, FeatureList, FeatureLists, Features};
use tinytf_formats::records::{frame, split_first};
use tinytf_ops::Entry;
use tinytf_tensor::Result;

use super::ops::{fuzzed_ops, run_op, split, usual_input};

static PARSERS: LazyLock<Vec<&Entry>> = LazyLock::new(|| {
    fuzzed_ops().iter().copied().filter(|op| op.name.contains("Example")).collect()
});

/// The input is a parser's number, its choices, and a record file or else a bare record.
pub fn run(input: &[u8]) -> Result<()> {
    let ((op, choices, mut rest), mut records) = (split(input, &PARSERS), Vec::new());
    while let Ok(Some((record, after))) = split_first(rest) {
        assert_eq!(frame(record), rest[..rest.len() - after.len()]);
        records.push(record);
        rest = after;
    }
    records.extend(records.is_empty().then_some(rest));
    records.into_iter().try_for_each(|record| run_op(op, record, choices))
}

/// A `SequenceExample`, whose context also reads as an `Example`.
pub(super) fn record() -> Vec<u8> {
    let features = [
        ("a", Kind::FloatList(FloatList { value: vec![0.5] })),
        ("b", Kind::Int64List(Int64List { value: vec![1, -2] })),
        ("c", Kind::BytesList(BytesList { value: vec!["text".into()] })),
    ];
    let features = features.map(|(key, kind)| (key.to_owned(), Feature { kind: Some(kind) }));
    let lists = features.clone().map(|(key, step)| (key, FeatureList { feature: vec![step; 2] }));
    let (context, lists) =
        (Features { feature: features.into() }, FeatureLists { feature_list: lists.into() });
    SequenceExample { context: Some(context), feature_lists: Some(lists) }.encode_to_vec()
}

pub fn seeds() -> Vec<Vec<u8>> {
    let seeds = |(number, op): (usize, &Entry)| {
        [record(), frame(&record()).repeat(2)].map(|file| usual_input(number, op, &file))
    };
    PARSERS.iter().copied().enumerate().flat_map(seeds).collect()
}
