"""Ops on strings of bytes."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.composite import SparseTensor
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops
from tinytf._ops.arguments import Name, either, rank_of, thin
from tinytf._ops.reductions import all_axes
from tinytf._values.operand import Operand

as_string = thin(
    "AsString",
    "input",
    "Each number as text.",
    precision=-1,
    scientific=False,
    shortest=False,
    width=-1,
    fill="",
)
join = thin("StringJoin", "inputs", "Joins several tensors, element by element.", separator="")
lower = thin("StringLower", "input", "Lower case: of ASCII, or of 'utf-8'.", encoding="")
upper = thin("StringUpper", "input", "Upper case: of ASCII, or of 'utf-8'.", encoding="")
strip = thin("StringStrip", "input", "Each string without white space at its ends.")
to_hash_bucket_fast = thin(
    "StringToHashBucketFast", "input num_buckets", "Each string's fingerprint modulo a number."
)
to_hash_bucket_strong = thin(
    "StringToHashBucketStrong", "input num_buckets key", "Each string's keyed hash modulo a number."
)


def to_hash_bucket(
    string_tensor: Any = None, num_buckets: Any = None, name: Name = None, input: Any = None
) -> Tensor:
    """Each string's bucket by the hash that came before `to_hash_bucket_fast`."""
    strings = either("input", input, "string_tensor", string_tensor)
    return raw_ops.StringToHashBucket(string_tensor=strings, num_buckets=num_buckets, name=name)


def length(input: Any, name: Name = None, unit: str = "BYTE") -> Tensor:
    """The length of each string, in the unit BYTE or UTF8_CHAR."""
    return raw_ops.StringLength(input=input, unit=unit, name=name)


def substr(input: Any, pos: Any, len: Any, name: Name = None, unit: str = "BYTE") -> Tensor:
    """At most `len` units of each string, from `pos` on."""
    return raw_ops.Substr(input=input, pos=pos, len=len, unit=unit, name=name)


def to_number(
    string_tensor: Any = None, out_type: Any = dtypes.float32, name: Name = None, input: Any = None
) -> Tensor:
    """The number that each string spells."""
    strings = either("input", input, "string_tensor", string_tensor)
    return raw_ops.StringToNumber(string_tensor=strings, out_type=out_type, name=name)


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


def regex_full_match(input: Any, pattern: Any, name: Name = None) -> Tensor:
    """Whether each whole string matches the regular expression."""
    op = raw_ops.RegexFullMatch if isinstance(pattern, Operand) else raw_ops.StaticRegexFullMatch
    return op(input=input, pattern=pattern, name=name)


def regex_replace(
    input: Any, pattern: Any, rewrite: Any, replace_global: bool = True, name: Name = None
) -> Tensor:
    """Replaces all matches of the regular expression, or the first. `\\1` is its first group."""
    is_fixed = not isinstance(pattern, Operand) and not isinstance(rewrite, Operand)
    op = raw_ops.StaticRegexReplace if is_fixed else raw_ops.RegexReplace
    return op(
        input=input, pattern=pattern, rewrite=rewrite, replace_global=replace_global, name=name
    )


def _check_sparse(result_type: str) -> None:
    if result_type != "SparseTensor":
        raise NotImplementedError(f"tinytf splits to a 'SparseTensor', not a {result_type!r}")


def string_split(
    source: Any,
    sep: Any = None,
    skip_empty: bool = True,
    delimiter: Any = None,
    result_type: str = "SparseTensor",
    name: Name = None,
) -> SparseTensor:
    """A row of parts for each string of a vector, cut at any byte of `sep`; by default a space."""
    _check_sparse(result_type)
    sep = either("sep", sep, "delimiter", delimiter)
    delimiter = " " if sep is None else sep
    return SparseTensor(
        *raw_ops.StringSplit(input=source, delimiter=delimiter, skip_empty=skip_empty, name=name)
    )


def split(
    input: Any = None,
    sep: Any = None,
    maxsplit: int = -1,
    result_type: str = "SparseTensor",
    source: Any = None,
    name: Name = None,
) -> SparseTensor:
    """A row of parts for each string of a vector, cut as Python's `split` does."""
    _check_sparse(result_type)
    strings = convert_to_tensor(either("input", input, "source", source), dtypes.string)
    if rank_of(strings) == 0:
        strings = array_ops.expand_dims(strings, 0)
    sep = "" if sep is None else sep
    return SparseTensor(
        *raw_ops.StringSplitV2(input=strings, sep=sep, maxsplit=maxsplit, name=name)
    )
