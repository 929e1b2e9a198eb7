"""Ops on strings of bytes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.composite import SparseTensor
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.dispatch import takes_ragged
from tinytf._core.tensor import Tensor
from tinytf._names import find
from tinytf._ops.arguments import Name, either, thin
from tinytf._ops.reductions import all_axes
from tinytf._values.operand import Operand

_unary = takes_ragged("unary")


def _of_each(op_type: str, required: str, doc: str, **defaults: Any) -> Callable[..., Any]:
    return _unary(thin(op_type, required, doc, **defaults))


as_string = _of_each(
    "AsString",
    "input",
    "Each number as text.",
    precision=-1,
    scientific=False,
    shortest=False,
    width=-1,
    fill="",
)
join = takes_ragged("each")(
    thin("StringJoin", "inputs", "Joins several tensors, element by element.", separator="")
)
lower = _of_each("StringLower", "input", "Lower case: of ASCII, or of 'utf-8'.", encoding="")
upper = _of_each("StringUpper", "input", "Upper case: of ASCII, or of 'utf-8'.", encoding="")
strip = _of_each("StringStrip", "input", "Each string without white space at its ends.")
to_hash_bucket_fast = _of_each(
    "StringToHashBucketFast", "input num_buckets", "Each string's fingerprint modulo a number."
)
to_hash_bucket_strong = _of_each(
    "StringToHashBucketStrong", "input num_buckets key", "Each string's keyed hash modulo a number."
)
unicode_transcode = _of_each(
    "UnicodeTranscode",
    "input input_encoding output_encoding",
    "Each string in another encoding.",
    errors="replace",
    replacement_char=0xFFFD,
    replace_control_characters=False,
)
unsorted_segment_join = thin(
    "UnsortedSegmentJoin",
    "inputs segment_ids num_segments",
    "Joins the rows of each id.",
    separator="",
)


@_unary
def to_hash_bucket(
    string_tensor: Any = None, num_buckets: Any = None, name: Name = None, input: Any = None
) -> Tensor:
    """Each string's bucket by the hash that came before `to_hash_bucket_fast`."""
    strings = either("input", input, "string_tensor", string_tensor)
    return raw_ops.StringToHashBucket(string_tensor=strings, num_buckets=num_buckets, name=name)


@_unary
def length(input: Any, name: Name = None, unit: str = "BYTE") -> Tensor:
    """The length of each string, in the unit BYTE or UTF8_CHAR."""
    return raw_ops.StringLength(input=input, unit=unit, name=name)


@_unary
def substr(input: Any, pos: Any, len: Any, name: Name = None, unit: str = "BYTE") -> Tensor:
    """At most `len` units of each string, from `pos` on."""
    return raw_ops.Substr(input=input, pos=pos, len=len, unit=unit, name=name)


@_unary
def to_number(
    string_tensor: Any = None, out_type: Any = dtypes.float32, name: Name = None, input: Any = None
) -> Tensor:
    """The number that each string spells."""
    strings = either("input", input, "string_tensor", string_tensor)
    return raw_ops.StringToNumber(string_tensor=strings, out_type=out_type, name=name)


@takes_ragged("reduce_join")
def reduce_join(
    inputs: Any,
    axis: Any = None,
    keep_dims: Any = None,
    separator: str = "",
    name: Name = None,
    reduction_indices: Any = None,
    keepdims: Any = None,
) -> Tensor:
    """Joins the strings along `axis`, or all of them."""
    axis = either("axis", axis, "reduction_indices", reduction_indices)
    inputs = convert_to_tensor(inputs)
    return raw_ops.ReduceJoin(
        inputs=inputs,
        reduction_indices=all_axes(inputs)[::-1] if axis is None else axis,
        keep_dims=bool(either("keepdims", keepdims, "keep_dims", keep_dims)),
        separator=separator,
        name=name,
    )


@_unary
def regex_full_match(input: Any, pattern: Any, name: Name = None) -> Tensor:
    """Whether each whole string matches the regular expression."""
    op = raw_ops.RegexFullMatch if isinstance(pattern, Operand) else raw_ops.StaticRegexFullMatch
    return op(input=input, pattern=pattern, name=name)


@_unary
def regex_replace(
    input: Any, pattern: Any, rewrite: Any, replace_global: bool = True, name: Name = None
) -> Tensor:
    """Replaces all matches of the regular expression, or the first. `\\1` is its first group."""
    is_fixed = not isinstance(pattern, Operand) and not isinstance(rewrite, Operand)
    op = raw_ops.StaticRegexReplace if is_fixed else raw_ops.RegexReplace
    return op(
        input=input, pattern=pattern, rewrite=rewrite, replace_global=replace_global, name=name
    )


def string_split(
    source: Any,
    sep: Any = None,
    skip_empty: bool = True,
    delimiter: Any = None,
    result_type: str = "SparseTensor",
    name: Name = None,
) -> Any:
    """A row of parts for each string of a vector, cut at any byte of `sep`; by default a space."""
    check_result_type(result_type)
    sep = either("sep", sep, "delimiter", delimiter)
    delimiter = " " if sep is None else sep
    parts = SparseTensor(
        *raw_ops.StringSplit(input=source, delimiter=delimiter, skip_empty=skip_empty, name=name)
    )
    if result_type == "SparseTensor":
        return parts
    ragged: Any = find("tinytf._ragged.tensor", result_type)
    return ragged.from_sparse(parts)


def check_result_type(result_type: str) -> None:
    if result_type not in ("SparseTensor", "RaggedTensor"):
        raise ValueError(f"result_type must be SparseTensor or RaggedTensor, not {result_type!r}")


def length_v2(input: Any, unit: str = "BYTE", name: Name = None) -> Tensor:
    """The length of each string, in the unit BYTE or UTF8_CHAR."""
    return length(input, name, unit)


def substr_v2(input: Any, pos: Any, len: Any, unit: str = "BYTE", name: Name = None) -> Tensor:
    """At most `len` units of each string, from `pos` on."""
    return substr(input, pos, len, name, unit)


def to_hash_bucket_v2(input: Any, num_buckets: int, name: Name = None) -> Tensor:
    """Each string's bucket by the hash that came before `to_hash_bucket_fast`."""
    return to_hash_bucket(input, num_buckets, name)


def to_number_v2(input: Any, out_type: Any = dtypes.float32, name: Name = None) -> Tensor:
    """The number that each string spells."""
    return to_number(input, out_type, name)


def reduce_join_v2(
    inputs: Any, axis: Any = None, keepdims: bool = False, separator: str = "", name: Name = None
) -> Tensor:
    """Joins the strings along `axis`, or all of them."""
    return reduce_join(inputs, axis, keepdims, separator, name)
