"""The string functions that give or take rows of different lengths."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops
from tinytf._ops.arguments import Name, either
from tinytf._ops.string_ops import check_result_type
from tinytf._ragged import partitions
from tinytf._ragged.joining import expand_dims
from tinytf._ragged.tensor import RaggedTensor, as_operand, known_rank, with_ragged_rank

_REPLACEMENT = 0xFFFD


def _row_for_each(strings: Any, cut: Callable[[Tensor], Sequence[RaggedTensor]]) -> list[Any]:
    """`cut`, which gives rows for a vector of strings, applied to strings of any rank."""
    strings = as_operand(strings, dtypes.string)
    rank = known_rank(strings)
    if rank < 2:
        return list(cut(strings)) if rank else [rows.values for rows in cut(strings[None])]
    strings = with_ragged_rank(strings, rank - 1)
    return [strings.with_flat_values(rows) for rows in cut(strings.flat_values)]


def _rows(strings: Tensor, indices: Tensor, values: Tensor, _: Tensor) -> list[RaggedTensor]:
    count = partitions.count(strings, dtypes.int64)
    return [RaggedTensor(values, partitions.segment_ids_to_row_splits(indices[:, 0], count))]


def split_v2(input: Any, sep: Any = None, maxsplit: int = -1, name: Name = None) -> Any:
    """A row of parts for each string, cut as Python's `split` does."""
    options = {"sep": "" if sep is None else sep, "maxsplit": maxsplit}
    with name_scope(name, "StringSplit", [input]):
        return _row_for_each(
            input, lambda flat: _rows(flat, *raw_ops.StringSplitV2(input=flat, **options))
        )[0]


def split(
    input: Any = None,
    sep: Any = None,
    maxsplit: int = -1,
    result_type: str = "SparseTensor",
    source: Any = None,
    name: Name = None,
) -> Any:
    """A row of parts for each string, cut as Python's `split` does. A scalar gives one row."""
    check_result_type(result_type)
    strings = as_operand(either("input", input, "source", source), dtypes.string)
    if strings.shape.rank == 0:
        strings = strings[None]
    elif strings.shape.rank is None:
        strings = array_ops.ensure_shape(strings, [None])
    rows = split_v2(strings, sep, maxsplit, name)
    return rows.to_sparse() if result_type == "SparseTensor" else rows


def bytes_split(input: Any, name: Name = None) -> Any:
    """A row of the single bytes of each string."""
    with name_scope(name, "StringsByteSplit", [input]):
        return _row_for_each(
            input,
            lambda flat: _rows(
                flat, *raw_ops.StringSplit(input=flat, delimiter="", skip_empty=False)
            ),
        )[0]


def unicode_decode(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = _REPLACEMENT,
    replace_control_characters: bool = False,
    name: Name = None,
) -> Any:
    """A row of the code points of each string."""
    return unicode_decode_with_offsets(
        input, input_encoding, errors, replacement_char, replace_control_characters, name
    )[0]


def unicode_decode_with_offsets(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = _REPLACEMENT,
    replace_control_characters: bool = False,
    name: Name = None,
) -> tuple[Any, Any]:
    """A row of the code points of each string, and one of the bytes at which they start."""

    def cut(flat: Tensor) -> list[RaggedTensor]:
        splits, *columns = raw_ops.UnicodeDecodeWithOffsets(
            input=flat,
            input_encoding=input_encoding,
            errors=errors,
            replacement_char=replacement_char,
            replace_control_characters=replace_control_characters,
        )
        return [RaggedTensor(column, splits) for column in columns]

    with name_scope(name, "UnicodeDecode", [input]):
        points, offsets = _row_for_each(input, cut)
        return points, offsets


def unicode_encode(
    input: Any,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = _REPLACEMENT,
    name: Name = None,
) -> Any:
    """The string of each row of code points."""

    def encoded(points: Any) -> Any:
        if isinstance(points, RaggedTensor) and known_rank(points) > 2:
            return points.with_values(encoded(points.values))
        if not isinstance(points, RaggedTensor):
            if known_rank(points) == 0:
                raise ValueError("unicode_encode needs rows of code points, not a scalar")
            rows = with_ragged_rank(points[None], known_rank(points))._levels()[-1]
            return array_ops.reshape(encoded(rows), array_ops.shape(points)[:-1])
        return raw_ops.UnicodeEncode(
            input_values=points.values,
            input_splits=points.row_splits,
            output_encoding=output_encoding,
            errors=errors,
            replacement_char=replacement_char,
        )

    with name_scope(name, "UnicodeEncode", [input]):
        return encoded(as_operand(input, dtypes.int32))


def unicode_split(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = _REPLACEMENT,
    name: Name = None,
) -> Any:
    """A row of the characters of each string."""
    return unicode_split_with_offsets(input, input_encoding, errors, replacement_char, name)[0]


def unicode_split_with_offsets(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = _REPLACEMENT,
    name: Name = None,
) -> tuple[Any, Any]:
    """A row of the characters of each string, and one of the bytes at which they start."""
    options = input_encoding, errors, replacement_char
    with name_scope(name, "UnicodeSplit", [input]):
        points, offsets = unicode_decode_with_offsets(input, *options)
        return unicode_encode(expand_dims(points, -1), *options), offsets


def ngrams(
    data: Any,
    ngram_width: int | Sequence[int],
    separator: str = " ",
    pad_values: Any = None,
    padding_width: int | None = None,
    preserve_short_sequences: bool = False,
    name: Name = None,
) -> Any:
    """The runs of `ngram_width` strings along the last axis, joined; dense if `data` is."""
    widths = [ngram_width] if isinstance(ngram_width, int) else list(ngram_width)
    if min(widths) < 1 or (padding_width is not None and padding_width < 1):
        raise ValueError("ngram_width and padding_width must be positive")
    if padding_width is not None and pad_values is None:
        raise ValueError("padding_width needs pad_values")
    pads = pad_values if isinstance(pad_values, (list, tuple)) else [pad_values or ""] * 2
    with name_scope(name, "StringNGrams", [data]):
        data = as_operand(data, dtypes.string)
        rank = known_rank(data)
        if rank == 0:
            raise ValueError("ngrams needs rows of strings, not a scalar")
        outer = with_ragged_rank(expand_dims(data, 0), rank)
        rows = outer._levels()[-1]
        values, splits = raw_ops.StringNGrams(
            data=rows.values,
            data_splits=rows.row_splits,
            separator=separator,
            ngram_widths=widths,
            left_pad=pads[0],
            right_pad=pads[1],
            pad_width=0 if pad_values is None else padding_width or -1,
            preserve_short_sequences=preserve_short_sequences,
        )
        if not isinstance(data, RaggedTensor):
            return array_ops.reshape(
                values, array_ops.concat([array_ops.shape(data)[:-1], [-1]], 0)
            )
        result = RaggedTensor(values, splits)
        for level in reversed(outer._levels()[1:-1]):
            result = level.with_values(result)
        return result
