//! Parsing `Example` and `SequenceExample` records. The ops differ only in where their keys come
//! from, and in whether they take one record or a batch.

mod column;
mod groups;
mod wire;

use self::groups::{Batch, Group, Keys};
use crate::prelude::*;

macro_rules! example {
    ($($text:literal),+; $build:expr) => {
        Op::new(
            concat!(
                $($text,)+
                "; sparse_types: list({float32, int64, string});
                 Tdense: list({float32, int64, string}); dense_shapes: list(shape)"
            ),
            example_shape,
            $build,
        )
    };
}

macro_rules! sequence {
    ($inputs:literal, $context:literal, $lists:literal, $attrs:literal; $build:expr) => {
        Op::new(
            concat!(
                $inputs,
                " -> context_sparse_indices: Ncontext_sparse * int64,
                 context_sparse_values: context_sparse_types,
                 context_sparse_shapes: Ncontext_sparse * int64,
                 context_dense_values: Tcontext_dense,",
                $context,
                "feature_list_sparse_indices: Nfeature_list_sparse * int64,
                 feature_list_sparse_values: feature_list_sparse_types,
                 feature_list_sparse_shapes: Nfeature_list_sparse * int64,
                 feature_list_dense_values: feature_list_dense_types,",
                $lists,
                "; Ncontext_sparse: int = 0; Nfeature_list_sparse: int = 0;
                 Nfeature_list_dense: int = 0;
                 context_sparse_types: list({float32, int64, string}) = [];
                 Tcontext_dense: list({float32, int64, string}) = [];
                 context_dense_shapes: list(shape) = [];
                 feature_list_sparse_types: list({float32, int64, string}) = [];
                 feature_list_dense_types: list({float32, int64, string}) = [];
                 feature_list_dense_shapes: list(shape) = [];",
                $attrs
            ),
            sequence_shape,
            $build,
        )
    };
}

pub(super) const OPS: &[Op] = &[
    example!(
        "ParseExample(serialized: string, names: string, sparse_keys: Nsparse * string,
         dense_keys: Ndense * string, dense_defaults: Tdense) -> sparse_indices: Nsparse * int64,
         sparse_values: sparse_types, sparse_shapes: Nsparse * int64, dense_values: Tdense";
        parse_example
    ),
    example!(
        "ParseExampleV2(serialized: string, names: string, sparse_keys: string, dense_keys: string,
         ragged_keys: string, dense_defaults: Tdense) -> sparse_indices: num_sparse * int64,
         sparse_values: sparse_types, sparse_shapes: num_sparse * int64, dense_values: Tdense,
         ragged_values: ragged_value_types, ragged_row_splits: ragged_split_types;
         ragged_value_types: list({float32, int64, string}); ragged_split_types: list(index)";
        parse_example_v2
    ),
    example!(
        "ParseSingleExample(serialized: string, dense_defaults: Tdense)
         -> sparse_indices: num_sparse * int64, sparse_values: sparse_types,
         sparse_shapes: num_sparse * int64, dense_values: Tdense; sparse_keys: list(string);
         dense_keys: list(string)";
        parse_single_example
    ),
    sequence!(
        "ParseSingleSequenceExample(serialized: string,
         feature_list_dense_missing_assumed_empty: string,
         context_sparse_keys: Ncontext_sparse * string, context_dense_keys: Ncontext_dense * string,
         feature_list_sparse_keys: Nfeature_list_sparse * string,
         feature_list_dense_keys: Nfeature_list_dense * string,
         context_dense_defaults: Tcontext_dense, debug_name: string)",
        "",
        "",
        "Ncontext_dense: int = 0";
        parse_single_sequence
    ),
    sequence!(
        "ParseSequenceExample(serialized: string, debug_name: string,
         context_dense_defaults: Tcontext_dense)",
        "",
        "feature_list_dense_lengths: Nfeature_list_dense * int64",
        "feature_list_dense_missing_assumed_empty: list(string); context_sparse_keys: list(string);
         context_dense_keys: list(string); feature_list_sparse_keys: list(string);
         feature_list_dense_keys: list(string); Ncontext_dense: int = 0";
        parse_sequence
    ),
    sequence!(
        "ParseSequenceExampleV2(serialized: string, debug_name: string, context_sparse_keys: string,
         context_dense_keys: string, context_ragged_keys: string, feature_list_sparse_keys: string,
         feature_list_dense_keys: string, feature_list_ragged_keys: string,
         feature_list_dense_missing_assumed_empty: bool, context_dense_defaults: Tcontext_dense)",
        "context_ragged_values: context_ragged_value_types,
         context_ragged_row_splits: context_ragged_split_types,",
        "feature_list_dense_lengths: Nfeature_list_dense * int64,
         feature_list_ragged_values: feature_list_ragged_value_types,
         feature_list_ragged_outer_splits: feature_list_ragged_split_types,
         feature_list_ragged_inner_splits: feature_list_ragged_split_types",
        "context_ragged_value_types: list({float32, int64, string}) = [];
         context_ragged_split_types: list(index) = [];
         feature_list_ragged_value_types: list({float32, int64, string}) = [];
         feature_list_ragged_split_types: list(index) = []";
        parse_sequence_v2
    ),
];

/// The shape of `serialized`. Only the `V2` ops, which have ragged outputs, take either rank.
fn batch_shape(infer: &Infer, takes_one: bool, takes_either: bool) -> Result<PartialShape> {
    let shape = infer.shape(0);
    ensure!(shape.rank() <= Some(1), "serialized must be a scalar or vector, not {shape}");
    match takes_either {
        true => Ok(shape.clone()),
        false => shape.merge(&PartialShape::of_rank(usize::from(!takes_one))),
    }
}

fn example_shape(infer: &mut Infer) -> Result<()> {
    let has = |name| infer.attrs.get(name).is_some();
    let batch = batch_shape(infer, has("dense_keys"), has("ragged_value_types"))?;
    infer.outputs(Group::of_example(infer.attrs)?.feature_shapes(&batch))
}

fn sequence_shape(infer: &mut Infer) -> Result<()> {
    let has = |name| infer.attrs.get(name).is_some();
    let (is_v1, is_v2) = (has("context_dense_keys"), has("context_ragged_value_types"));
    let batch = batch_shape(infer, !is_v1, is_v2)?;
    let mut shapes = Group::of_context(infer.attrs)?.feature_shapes(&batch);
    shapes.extend(Group::of_lists(infer.attrs)?.list_shapes(&batch));
    infer.outputs(shapes)
}

fn parse_example(setup: &Setup) -> KernelResult {
    let group = Group::of_example(setup.attrs)?;
    let (sparse, dense) = (setup.attrs.size("Nsparse")?, setup.attrs.size("Ndense")?);
    kernel(move |call| {
        let [serialized, names, rest @ ..] = &*call.inputs else { unreachable!() };
        serialized.dims::<1>("serialized")?;
        let (keys, defaults) = rest.split_at(sparse + dense);
        let keys = Keys::of_tensors([&keys[..sparse], &keys[sparse..], &[]])?;
        group.parse_features(&Batch::new(call.pool, serialized, Some(names))?, &keys, defaults)
    })
}

fn parse_example_v2(setup: &Setup) -> KernelResult {
    let group = Group::of_example(setup.attrs)?;
    kernel(move |call| {
        let [serialized, names, rest @ ..] = &*call.inputs else { unreachable!() };
        let (keys, defaults) = rest.split_at(3);
        group.parse_features(
            &Batch::new(call.pool, serialized, Some(names))?,
            &Keys::of_vectors(keys)?,
            defaults,
        )
    })
}

fn parse_single_example(setup: &Setup) -> KernelResult {
    let (group, keys) = (Group::of_example(setup.attrs)?, Keys::of_attrs(setup.attrs, "")?);
    kernel(move |call| {
        call.inputs[0].dims::<0>("serialized")?;
        group.parse_features(
            &Batch::new(call.pool, &call.inputs[0], None)?,
            &keys,
            &call.inputs[1..],
        )
    })
}

struct SequenceParser {
    context: Group,
    lists: Group,
    output_count: usize,
}

impl SequenceParser {
    fn new(setup: &Setup) -> Result<Self> {
        let (context, lists) = (Group::of_context(setup.attrs)?, Group::of_lists(setup.attrs)?);
        Ok(Self { context, lists, output_count: setup.outputs.len() })
    }

    /// `optional` says for each dense list whether a record may lack it.
    fn parse(
        &self,
        batch: &Batch,
        keys: &[Keys; 2],
        defaults: &[Tensor],
        optional: &[bool],
    ) -> Result<Vec<Tensor>> {
        let mut outputs = self.context.parse_features(batch, &keys[0], defaults)?;
        outputs.extend(self.lists.parse_lists(batch, &keys[1], optional)?);
        // The op for a single record has no outputs for the lengths, which come last.
        outputs.truncate(self.output_count);
        Ok(outputs)
    }
}

fn parse_single_sequence(setup: &Setup) -> KernelResult {
    let parser = SequenceParser::new(setup)?;
    let names =
        ["Ncontext_sparse", "Ncontext_dense", "Nfeature_list_sparse", "Nfeature_list_dense"];
    let counts = names.map(|name| setup.attrs.size(name).unwrap_or(0));
    kernel(move |call| {
        let [serialized, optional, rest @ .., name] = &*call.inputs else { unreachable!() };
        serialized.dims::<0>("serialized")?;
        let mut rest = rest;
        let [a, b, c, d] = counts.map(|count| rest.split_off(..count).unwrap_or_default());
        let keys = [Keys::of_tensors([a, b, &[]])?, Keys::of_tensors([c, d, &[]])?];
        let optional = keys[1].dense_among(optional.values::<ByteString>());
        parser.parse(&Batch::new(call.pool, serialized, Some(name))?, &keys, rest, &optional)
    })
}

fn parse_sequence(setup: &Setup) -> KernelResult {
    let (parser, attrs) = (SequenceParser::new(setup)?, setup.attrs);
    let keys = [Keys::of_attrs(attrs, "context_")?, Keys::of_attrs(attrs, "feature_list_")?];
    let optional = attrs.byte_strings("feature_list_dense_missing_assumed_empty")?;
    let optional = keys[1].dense_among(&optional);
    kernel(move |call| {
        let [serialized, names, defaults @ ..] = &*call.inputs else { unreachable!() };
        serialized.dims::<1>("serialized")?;
        parser.parse(&Batch::new(call.pool, serialized, Some(names))?, &keys, defaults, &optional)
    })
}

fn parse_sequence_v2(setup: &Setup) -> KernelResult {
    let parser = SequenceParser::new(setup)?;
    kernel(move |call| {
        let [serialized, names, rest @ ..] = &*call.inputs else { unreachable!() };
        let keys = [Keys::of_vectors(&rest[..3])?, Keys::of_vectors(&rest[3..6])?];
        parser.parse(
            &Batch::new(call.pool, serialized, Some(names))?,
            &keys,
            &rest[7..],
            rest[6].values(),
        )
    })
}
