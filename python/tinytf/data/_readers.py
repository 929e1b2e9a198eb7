"""Datasets of the records or lines of files."""

from __future__ import annotations

import codecs
import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from tinytf import dtypes, errors
from tinytf._files.records import open_compressed, tf_record_iterator
from tinytf._framework.conversion import constant
from tinytf._framework.specs import TensorSpec
from tinytf._ops.parsing import decode_csv
from tinytf.data._dataset import AUTOTUNE, Dataset, file_names
from tinytf.data._elements import Element
from tinytf.data._functions import Pass, element_function
from tinytf.data._streams import interleaved


def _lines(path: str, compression_type: str | None) -> Iterator[bytes]:
    with open_compressed(path, compression_type) as file:
        for number, line in enumerate(file):
            text = line.removesuffix(b"\n").removesuffix(b"\r")
            yield text if number else text.removeprefix(codecs.BOM_UTF8)


def _csv_records(lines: Iterable[bytes], has_quotes: bool) -> Iterator[tuple[int, bytes]]:
    """Each record with the number of its first line. It goes on while a quote is open."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        parts, quotes = [line], line.count(b'"')
        while has_quotes and quotes % 2 and (following := next(numbered, None)):
            parts.append(following[1])
            quotes += following[1].count(b'"')
        yield number, b"\n".join(parts)


def _paths(filenames: Any) -> Dataset:
    """The dataset of file names that an argument stands for."""
    if isinstance(filenames, Dataset):
        return filenames
    names = file_names(filenames)
    return Dataset(None, lambda run: [[name] for name in names(run).flat], names)


def _path_of(element: Element) -> str:
    return os.fsdecode(np.asarray(element[0], object).item())


class _FileDataset(Dataset):
    def __init__(
        self, filenames: Any, read: Callable[[str], Iterable[bytes]], parallel_reads: Any
    ) -> None:
        files = _paths(filenames)

        def records(element: Element) -> Iterator[list[np.ndarray]]:
            return ([np.array(record, object)] for record in read(_path_of(element)))

        def iterate(run: Any) -> Iterable[Any]:
            is_automatic = parallel_reads == AUTOTUNE
            cycle_length = (os.cpu_count() if is_automatic else parallel_reads) or 1
            return interleaved(map(records, files._iterate(run)), cycle_length, 1)

        super().__init__(TensorSpec([], dtypes.string), iterate, files)


class TFRecordDataset(_FileDataset):
    """The records of TFRecord files; of `num_parallel_reads` files in turn, if that is given."""

    def __init__(
        self,
        filenames: Any,
        compression_type: str | None = None,
        buffer_size: int | None = None,
        num_parallel_reads: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(
            filenames, lambda path: tf_record_iterator(path, compression_type), num_parallel_reads
        )


class TextLineDataset(_FileDataset):
    """The lines of text files, without their endings or a byte order mark."""

    def __init__(
        self,
        filenames: Any,
        compression_type: str | None = None,
        buffer_size: int | None = None,
        num_parallel_reads: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(filenames, lambda path: _lines(path, compression_type), num_parallel_reads)


class CsvDataset(Dataset):
    """A tuple of scalars for each record of CSV files. A dtype as a default requires the column."""

    def __init__(
        self,
        filenames: Any,
        record_defaults: Sequence[Any],
        compression_type: str | None = None,
        buffer_size: int | None = None,
        header: bool = False,
        field_delim: str = ",",
        use_quote_delim: bool = True,
        na_value: str = "",
        select_cols: Sequence[int] | None = None,
    ) -> None:
        def fields(record: Any) -> tuple[Any, ...]:
            defaults = [
                constant([], default) if isinstance(default, dtypes.DType) else default
                for default in record_defaults
            ]
            options = field_delim, use_quote_delim, None, na_value, select_cols
            return tuple(decode_csv(record, defaults, *options))

        files = _paths(filenames)
        parse = element_function(fields, Dataset(TensorSpec([], dtypes.string), lambda _: ()))

        def parsed(run: Pass, path: str, record: tuple[int, bytes]) -> Element:
            try:
                return parse(run, [np.array(record[1], object)])
            except errors.InvalidArgumentError as error:
                reason = error.message.partition("record 0, ")[2] or error.message
                raise type(error)(None, None, f"{path}, line {record[0]}: {reason}") from None

        def rows(run: Pass, path: str) -> Iterator[Element]:
            records = _csv_records(_lines(path, compression_type), use_quote_delim)
            # With one column, an empty line is a missing value.
            kept = (r for r in records if r[1] or len(record_defaults) == 1)
            return map(
                functools.partial(parsed, run, path), itertools.islice(kept, int(header), None)
            )

        def iterate(run: Pass) -> Iterator[Element]:
            return interleaved(rows(run, _path_of(name)) for name in files._iterate(run))

        super().__init__(parse.specs, iterate, files, parse)


class FixedLengthRecordDataset(_FileDataset):
    """The records of `record_bytes` bytes that files hold between a header and a footer."""

    def __init__(
        self,
        filenames: Any,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        buffer_size: int | None = None,
        compression_type: str | None = None,
        num_parallel_reads: int | None = None,
        name: str | None = None,
    ) -> None:
        header, footer = header_bytes or 0, footer_bytes or 0
        if record_bytes <= 0 or header < 0 or footer < 0:
            raise ValueError("record_bytes must be positive, and the header and footer at least 0")

        def records(path: str) -> Iterator[bytes]:
            with open_compressed(path, compression_type) as file:
                body = file.seek(0, os.SEEK_END) - header - footer
                if body < 0 or body % record_bytes:
                    message = f"{path} has {body} bytes of records, no multiple of {record_bytes}"
                    raise errors.InvalidArgumentError(None, None, message)
                file.seek(header)
                for _ in range(body // record_bytes):
                    yield file.read(record_bytes)

        super().__init__(filenames, records, num_parallel_reads)
