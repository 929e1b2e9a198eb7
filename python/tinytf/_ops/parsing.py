"""Reading files, and parsing bytes and `Example` records."""

from __future__ import annotations

from typing import Any, NamedTuple

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.composite import SparseTensor
from tinytf._core.conversion import constant, convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops
from tinytf._ops.arguments import Name, either, thin
from tinytf.tensor_shape import as_shape

read_file = thin("ReadFile", "filename", "The bytes of a file.")
write_file = thin("WriteFile", "filename contents", "An operation that writes a file.")
decode_base64 = thin("DecodeBase64", "input", "The bytes that web-safe base64 stands for.")
serialize_tensor = thin("SerializeTensor", "tensor", "The bytes of a tensor's `TensorProto`.")
parse_tensor = thin("ParseTensor", "serialized out_type", "Undoes `serialize_tensor`.")
encode_base64 = thin("EncodeBase64", "input", "Each string in web-safe base64.", pad=False)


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


class _Features:
    """Features by name, sorted into the sparse and the dense."""

    def __init__(self, features: Any) -> None:
        self.sparse: dict[str, Any] = {}
        self.dense: dict[str, Any] = {}
        for key, feature in sorted((features or {}).items()):
            if not isinstance(feature, (VarLenFeature, FixedLenFeature, FixedLenSequenceFeature)):
                raise ValueError(f"The feature {key!r} has the unsupported description {feature!r}")
            if isinstance(feature, VarLenFeature):
                self.sparse[key] = feature
            elif as_shape(feature.shape).is_fully_defined():
                self.dense[key] = feature
            else:
                raise ValueError(f"The feature {key!r} needs a full shape, not {feature.shape}")
        self.sparse_types = [feature.dtype for feature in self.sparse.values()]
        self.shapes = [as_shape(feature.shape).as_list() for feature in self.dense.values()]

    def defaults(self) -> list[Tensor]:
        return [_default(*pair) for pair in zip(self.dense.values(), self.shapes, strict=True)]

    def named(self, indices: Any, values: Any, shapes: Any, dense: Any) -> dict[str, Any]:
        tensors = [*map(SparseTensor, indices, values, shapes), *dense]
        return dict(zip([*self.sparse, *self.dense], tensors, strict=True))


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
        parts = raw_ops.ParseExampleV2(
            serialized=serialized,
            names=[] if example_names is None else example_names,
            sparse_keys=list(wanted.sparse),
            dense_keys=list(wanted.dense),
            ragged_keys=[],
            dense_defaults=wanted.defaults(),
            num_sparse=len(wanted.sparse),
            sparse_types=wanted.sparse_types,
            ragged_value_types=[],
            ragged_split_types=[],
            dense_shapes=shapes,
        )
        return wanted.named(*parts[:4])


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
    if not (context_features or sequence_features):
        raise ValueError("Give context_features, sequence_features or both")
    context, lists = _Features(context_features), _Features(sequence_features)
    if any(isinstance(feature, FixedLenSequenceFeature) for feature in context.dense.values()):
        raise ValueError("A FixedLenSequenceFeature belongs in sequence_features")
    for key, feature in lists.dense.items():
        if isinstance(feature, FixedLenFeature) or feature.default_value is not None:
            raise ValueError(f"The list {key!r} must be a FixedLenSequenceFeature with no default")
    with name_scope(name, "ParseSingleSequenceExample", [serialized]):
        optional = [key for key, feature in lists.dense.items() if feature.allow_missing]
        parts = raw_ops.ParseSingleSequenceExample(
            serialized=serialized,
            feature_list_dense_missing_assumed_empty=optional,
            context_sparse_keys=list(context.sparse),
            context_dense_keys=list(context.dense),
            feature_list_sparse_keys=list(lists.sparse),
            feature_list_dense_keys=list(lists.dense),
            context_dense_defaults=context.defaults(),
            debug_name="" if example_name is None else example_name,
            context_sparse_types=context.sparse_types,
            context_dense_shapes=context.shapes,
            feature_list_sparse_types=lists.sparse_types,
            feature_list_dense_types=[feature.dtype for feature in lists.dense.values()],
            feature_list_dense_shapes=lists.shapes,
        )
        return context.named(*parts[:4]), lists.named(*parts[4:])
