"""The Python values and signatures that a SavedModel describes."""

from __future__ import annotations

import collections
import functools
from inspect import Parameter, Signature
from typing import Any

from tinytf import dtypes
from tinytf._ragged.spec import RaggedTensorSpec
from tinytf._values.specs import SparseTensorSpec, TensorSpec
from tinytf._values.tensor_util import make_ndarray
from tinytf.tensor_shape import TensorShape


class Unsupported:
    """Stands for an argument or result of a kind that tinytf has not. No value equals it."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def __repr__(self) -> str:
        return f"<{self.kind}, which tinytf does not support>"


@functools.cache
def _record(name: str, fields: tuple[str, ...]) -> Any:
    # A file chooses these names, and namedtuple takes only identifiers.
    return collections.namedtuple(name if name.isidentifier() else "Record", fields, rename=True)


def _type_spec(message: Any) -> Any:
    kind = message.TypeSpecClass.Name(message.type_spec_class)
    spec = {"SPARSE_TENSOR_SPEC": SparseTensorSpec, "RAGGED_TENSOR_SPEC": RaggedTensorSpec}.get(
        kind
    )
    if spec is None:
        return Unsupported(message.type_spec_class_name or kind)
    return spec(*decode(message.type_state)[:4])


def decode(message: Any) -> Any:
    """The value of a `StructuredValue`."""
    kind = message.WhichOneof("kind")
    value: Any = getattr(message, kind) if kind else None
    match kind:
        case None | "none_value":
            return None
        case "list_value" | "tuple_value":
            return (list if kind == "list_value" else tuple)(map(decode, value.values))
        case "dict_value":
            return {key: decode(item) for key, item in sorted(value.fields.items())}
        case "named_tuple_value":
            record = _record(value.name, tuple(pair.key for pair in value.values))
            return record(*(decode(pair.value) for pair in value.values))
        case "tensor_spec_value" | "bounded_tensor_spec_value":
            return TensorSpec(TensorShape(value.shape), value.dtype, value.name or None)
        case "type_spec_value":
            return _type_spec(value)
        case "tensor_shape_value":
            return TensorShape(value)
        case "tensor_dtype_value":
            return dtypes.as_dtype(value)
        case "tensor_value" | "numpy_value":
            return make_ndarray(value)
    return value


def python_signature(function_spec: Any) -> Signature:
    """The parameters of the Python function that a `FunctionSpec` was made from."""
    names, rest, rest_by_name, defaults, named, named_defaults, *_ = decode(
        function_spec.fullargspec
    )
    names, defaults = names[1:] if function_spec.is_method else names, defaults or ()
    given = dict(zip(names[::-1], defaults[::-1], strict=False)) | (named_defaults or {})
    groups = [
        (names, Parameter.POSITIONAL_OR_KEYWORD),
        ([rest], Parameter.VAR_POSITIONAL),
        (named or (), Parameter.KEYWORD_ONLY),
        ([rest_by_name], Parameter.VAR_KEYWORD),
    ]
    return Signature(
        [
            Parameter(name, kind, default=given.get(name, Parameter.empty))
            for group, kind in groups
            for name in group
            if name
        ]
    )
