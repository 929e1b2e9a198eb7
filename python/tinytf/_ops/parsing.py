"""Reading files, and parsing bytes and `Example` records."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.composite import SparseTensor
from tinytf._core.conversion import constant, convert_to_tensor
from tinytf._core.dispatch import takes_ragged
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._names import find
from tinytf._ops import array_ops, sparse_features
from tinytf._ops.arguments import Name, either, thin
from tinytf.tensor_shape import as_shape

read_file = thin("ReadFile", "filename", "The bytes of a file.")
write_file = thin("WriteFile", "filename contents", "An operation that writes a file.")
decode_base64 = takes_ragged("unary")(
    thin("DecodeBase64", "input", "The bytes that web-safe base64 stands for.")
)
serialize_tensor = thin("SerializeTensor", "tensor", "The bytes of a tensor's `TensorProto`.")
parse_tensor = thin("ParseTensor", "serialized out_type", "Undoes `serialize_tensor`.")
encode_base64 = takes_ragged("unary")(
    thin("EncodeBase64", "input", "Each string in web-safe base64.", pad=False)
)
decode_compressed = thin("DecodeCompressed", "bytes", "Undoes ZLIB or GZIP.", compression_type="")
matching_files = thin("MatchingFiles", "pattern", "The names of the files that match patterns.")


class FixedLenFeature(NamedTuple):
    """A feature of one shape. Without a `default_value`, every example must have it."""

    shape: Any
    dtype: Any
    default_value: Any = None


class FixedLenSequenceFeature(NamedTuple):
    """A feature of any number of blocks of one shape. `default_value` pads a batch."""

    shape: Any
    dtype: Any
    allow_missing: bool = False
    default_value: Any = None


class VarLenFeature(NamedTuple):
    """A feature of any length, which is parsed to a `SparseTensor`."""

    dtype: Any


class SparseFeature(NamedTuple):
    """A `SparseTensor` of shape `size`, from one feature of values and others of indices."""

    index_key: Any
    value_key: str
    dtype: Any
    size: Any
    already_sorted: bool = False


class RaggedFeature(NamedTuple):
    """A feature of any length, which is parsed to a row of a `RaggedTensor`."""

    dtype: Any
    value_key: str | None = None
    partitions: Any = ()
    row_splits_dtype: Any = dtypes.int32
    validate: bool = False


@takes_ragged("unary")
def decode_raw(
    input_bytes: Any = None,
    out_type: Any = None,
    little_endian: bool = True,
    name: Name = None,
    bytes: Any = None,
    fixed_length: Any = None,
) -> Tensor:
    """Each string's bytes as a vector of numbers; first cut or padded to any `fixed_length`."""
    strings = either("input_bytes", input_bytes, "bytes", bytes)
    if out_type is None:
        raise ValueError("decode_raw needs an out_type")
    options = {"out_type": out_type, "little_endian": little_endian, "name": name}
    if fixed_length is None:
        return raw_ops.DecodeRaw(bytes=strings, **options)
    return raw_ops.DecodePaddedRaw(input_bytes=strings, fixed_length=fixed_length, **options)


def decode_raw_v2(
    input_bytes: Any,
    out_type: Any,
    little_endian: bool = True,
    fixed_length: Any = None,
    name: Name = None,
) -> Tensor:
    """Each string's bytes as a vector of numbers; first cut or padded to any `fixed_length`."""
    return decode_raw(input_bytes, out_type, little_endian, name, None, fixed_length)


def decode_csv_v2(
    records: Any,
    record_defaults: Any,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    select_cols: Any = None,
    name: Name = None,
) -> list[Tensor]:
    """A tensor for each column of lines of CSV. An empty default makes its column required."""
    options = field_delim, use_quote_delim, name, na_value, select_cols
    return decode_csv(records, record_defaults, *options)


def decode_csv(
    records: Any,
    record_defaults: Any,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    name: Name = None,
    na_value: str = "",
    select_cols: Any = None,
) -> list[Tensor]:
    """A tensor for each column of lines of CSV. An empty default makes its column required."""
    return raw_ops.DecodeCSV(
        records=records,
        record_defaults=record_defaults,
        field_delim=field_delim,
        use_quote_delim=use_quote_delim,
        na_value=na_value,
        select_cols=select_cols,
        name=name,
    )


def _listed(item: Any) -> list[Any]:
    return list(item) if isinstance(item, (list, tuple)) else [item]


def _ragged(values: Tensor, *splits: Tensor) -> Any:
    ragged: Any = find("tinytf._ragged.tensor", "RaggedTensor")
    return ragged.from_nested_row_splits(values, splits, validate=False)


class _Features:
    """What must be parsed for features by name: the sparse, the dense and the ragged, by key."""

    def __init__(self, features: Any) -> None:
        self._features = dict(sorted((features or {}).items()))
        self.sparse: dict[str, Any] = {}
        self.dense: dict[str, Any] = {}
        self.ragged: dict[str, RaggedFeature] = {}
        for key, feature in self._features.items():
            self._add(key, feature)
        self.sparse_types = list(self.sparse.values())
        self.ragged_types = [feature.dtype for feature in self.ragged.values()]
        self.split_types = [feature.row_splits_dtype for feature in self.ragged.values()]
        self.shapes = [as_shape(feature.shape).as_list() for feature in self.dense.values()]

    def _add(self, key: str, feature: Any) -> None:
        if isinstance(feature, VarLenFeature):
            self.sparse[key] = feature.dtype
        elif isinstance(feature, SparseFeature):
            self.sparse |= dict.fromkeys(_listed(feature.index_key), dtypes.int64)
            self.sparse[feature.value_key] = feature.dtype
        elif isinstance(feature, RaggedFeature):
            if feature.partitions:
                raise NotImplementedError(
                    f"The feature {key!r} has partitions: parse each as a feature, "
                    "and join them with a `from_` method of RaggedTensor"
                )
            self.ragged[feature.value_key or key] = feature
        elif not isinstance(feature, (FixedLenFeature, FixedLenSequenceFeature)):
            raise ValueError(f"The feature {key!r} has the unsupported description {feature!r}")
        elif as_shape(feature.shape).is_fully_defined():
            self.dense[key] = feature
        else:
            raise ValueError(f"The feature {key!r} needs a full shape, not {feature.shape}")

    def defaults(self) -> list[Tensor]:
        return [_default(*pair) for pair in zip(self.dense.values(), self.shapes, strict=True)]

    def named(self, parts: Sequence[Any], *ragged_parts: Any) -> dict[str, Any]:
        """The features, from the indices, values, shapes and dense values that an op gave."""
        tensors = [*map(SparseTensor, *parts[:3]), *parts[3], *map(_ragged, *ragged_parts)]
        parsed = dict(zip([*self.sparse, *self.dense, *self.ragged], tensors, strict=True))

        def result(key: str, feature: Any) -> Any:
            values = parsed[getattr(feature, "value_key", None) or key]
            if not isinstance(feature, SparseFeature):
                return values
            ids = [parsed[index] for index in _listed(feature.index_key)]
            return sparse_features.merge(ids, values, feature.size, None, feature.already_sorted)

        return {key: result(key, feature) for key, feature in self._features.items()}


def _default(feature: Any, shape: list[int]) -> Tensor:
    is_sequence = isinstance(feature, FixedLenSequenceFeature)
    if feature.default_value is None:
        return array_ops.zeros([], feature.dtype) if is_sequence else constant([], feature.dtype)
    value = convert_to_tensor(feature.default_value, feature.dtype)
    return array_ops.reshape(value, [] if is_sequence else shape)


def parse_example(
    serialized: Any, features: Any, name: Name = None, example_names: Any = None
) -> dict[str, Any]:
    """The `features` of a batch of serialised `Example`s, by name."""
    if not features:
        raise ValueError("features must not be empty")
    wanted = _Features(features)
    shapes = []
    for (key, feature), shape in zip(wanted.dense.items(), wanted.shapes, strict=True):
        is_sequence = isinstance(feature, FixedLenSequenceFeature)
        if is_sequence and not feature.allow_missing:
            raise ValueError(f"The sequence {key!r} of an Example needs allow_missing=True")
        shapes.append([None] * is_sequence + shape)
    with name_scope(name, "ParseExample", [serialized, example_names]):
        serialized = convert_to_tensor(serialized, dtypes.string, "serialized")
        parts = raw_ops.ParseExampleV2(
            serialized=serialized,
            names=[] if example_names is None else example_names,
            sparse_keys=list(wanted.sparse),
            dense_keys=list(wanted.dense),
            ragged_keys=list(wanted.ragged),
            dense_defaults=wanted.defaults(),
            num_sparse=len(wanted.sparse),
            sparse_types=wanted.sparse_types,
            ragged_value_types=wanted.ragged_types,
            ragged_split_types=wanted.split_types,
            dense_shapes=shapes,
        )
        return wanted.named(parts, *(parts[4:5] if serialized.shape.rank == 0 else parts[4:]))


def parse_example_v2(
    serialized: Any, features: Any, example_names: Any = None, name: Name = None
) -> dict[str, Any]:
    """The `features` of a batch of serialised `Example`s, by name."""
    return parse_example(serialized, features, name, example_names)


def parse_single_example_v2(
    serialized: Any, features: Any, example_names: Any = None, name: Name = None
) -> dict[str, Any]:
    """The `features` of one serialised `Example`, by name."""
    return parse_single_example(serialized, features, name, example_names)


def parse_single_example(
    serialized: Any, features: Any, name: Name = None, example_names: Any = None
) -> dict[str, Any]:
    """The `features` of one serialised `Example`, by name."""
    with name_scope(name, "ParseSingleExample", [serialized, example_names]):
        serialized = convert_to_tensor(serialized, dtypes.string, "serialized")
        return parse_example(array_ops.ensure_shape(serialized, []), features, name, example_names)


def parse_single_sequence_example(
    serialized: Any,
    context_features: Any = None,
    sequence_features: Any = None,
    example_name: Any = None,
    name: Name = None,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The context and the feature lists of one serialised `SequenceExample`."""
    with name_scope(name, "ParseSingleSequenceExample", [serialized]):
        serialized = array_ops.ensure_shape(convert_to_tensor(serialized, dtypes.string), [])
        features = context_features, sequence_features
        return parse_sequence_example(serialized, *features, example_name, name)[:2]


def parse_sequence_example(
    serialized: Any,
    context_features: Any = None,
    sequence_features: Any = None,
    example_names: Any = None,
    name: Name = None,
) -> tuple[dict[str, Any], dict[str, Any], dict[str, Tensor]]:
    """The contexts and feature lists of `SequenceExample`s, and the lengths of the dense lists."""
    if not (context_features or sequence_features):
        raise ValueError("Give context_features, sequence_features or both")
    context, lists = _Features(context_features), _Features(sequence_features)
    if any(isinstance(feature, FixedLenSequenceFeature) for feature in context.dense.values()):
        raise ValueError("A FixedLenSequenceFeature belongs in sequence_features")
    for key, feature in lists.dense.items():
        if isinstance(feature, FixedLenFeature) or feature.default_value is not None:
            raise ValueError(f"The list {key!r} must be a FixedLenSequenceFeature with no default")
    with name_scope(name, "ParseSequenceExample", [serialized]):
        serialized = convert_to_tensor(serialized, dtypes.string, "serialized")
        optional = [feature.allow_missing for feature in lists.dense.values()]
        parts = raw_ops.ParseSequenceExampleV2(
            serialized=serialized,
            debug_name=[] if example_names is None else example_names,
            context_sparse_keys=list(context.sparse),
            context_dense_keys=list(context.dense),
            context_ragged_keys=list(context.ragged),
            feature_list_sparse_keys=list(lists.sparse),
            feature_list_dense_keys=list(lists.dense),
            feature_list_ragged_keys=list(lists.ragged),
            feature_list_dense_missing_assumed_empty=constant(optional, dtypes.bool),
            context_dense_defaults=context.defaults(),
            Ncontext_sparse=len(context.sparse),
            Nfeature_list_sparse=len(lists.sparse),
            Nfeature_list_dense=len(lists.dense),
            context_sparse_types=context.sparse_types,
            context_dense_shapes=context.shapes,
            context_ragged_value_types=context.ragged_types,
            context_ragged_split_types=context.split_types,
            feature_list_sparse_types=lists.sparse_types,
            feature_list_dense_types=[feature.dtype for feature in lists.dense.values()],
            feature_list_dense_shapes=lists.shapes,
            feature_list_ragged_value_types=lists.ragged_types,
            feature_list_ragged_split_types=lists.split_types,
        )
        # One example has no axis of examples, and so no splits for it.
        skipped = int(serialized.shape.rank == 0)
        return (
            context.named(parts, *parts[4 : 6 - skipped]),
            lists.named(parts[6:], parts[11], *parts[12 + skipped :]),
            dict(zip(lists.dense, parts[10], strict=True)),
        )
