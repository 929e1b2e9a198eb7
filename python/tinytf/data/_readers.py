"""Datasets of the records or lines of files."""

from __future__ import annotations

import functools
import itertools
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any

import numpy as np

from tinytf import dtypes, errors
from tinytf._core.conversion import constant
from tinytf._files.compression import open_compressed
from tinytf._files.csv_records import Record, csv_records
from tinytf._files.lines import text_lines
from tinytf._files.records import tf_record_iterator
from tinytf._ops.parsing import decode_csv
from tinytf._values.specs import TensorSpec
from tinytf.compat import as_bytes
from tinytf.data._dataset import AUTOTUNE, Dataset, file_names
from tinytf.data._elements import Element
from tinytf.data._functions import Pass, element_function
from tinytf.data._streams import interleaved


def _lines(path: str, compression_type: str | None) -> Iterator[bytes]:
    with open_compressed(path, compression_type) as file:
        yield from text_lines(file, path)


def _length(file: IO[bytes]) -> int:
    return sum(map(len, iter(lambda: file.read(1 << 20), b"")))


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
            # A generator, so that a file ends with its first error.
            for record in read(_path_of(element)):
                yield [np.array(record, object)]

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
        exclude_cols: Sequence[int] | None = None,
    ) -> None:
        if exclude_cols:
            if select_cols:
                raise ValueError("Give either select_cols or exclude_cols")
            columns = range(len(record_defaults) + len(exclude_cols))
            select_cols = [column for column in columns if column not in exclude_cols]

        def fields(record: Any) -> tuple[Any, ...]:
            defaults = [
                constant([], default) if isinstance(default, dtypes.DType) else default
                for default in record_defaults
            ]
            options = field_delim, use_quote_delim, None, na_value, select_cols
            return tuple(decode_csv(record, defaults, *options))

        files = _paths(filenames)
        parse = element_function(fields, Dataset(TensorSpec([], dtypes.string), lambda _: ()))

        if len(delimiter := as_bytes(field_delim)) != 1:
            raise ValueError(f"field_delim must be one byte, not {field_delim!r}")
        count = len(record_defaults)
        counts = (
            range(max(select_cols) + 1, sys.maxsize) if select_cols else range(count, count + 1)
        )

        empty_field = b'""' if use_quote_delim else as_bytes(na_value)

        def parsed(run: Pass, path: str, record: Record) -> Element:
            problem = record.problem
            if problem is None:
                try:
                    # `decode_csv` finds no field in an empty text.
                    return parse(run, [np.array(record.text or empty_field, object)])
                except errors.InvalidArgumentError as error:
                    problem = error.message.partition("record 0, ")[2] or error.message
            raise errors.InvalidArgumentError(None, None, f"{path}, line {record.line}: {problem}")

        def records(path: str) -> Iterator[Record]:
            with open_compressed(path, compression_type) as file:
                found = csv_records(file, path, delimiter[0] if use_quote_delim else None, counts)
                # With one column, an empty line is a missing value.
                kept = (record for record in found if record.text or counts == range(1, 2))
                yield from (first for first in itertools.islice(kept, int(header)) if first.problem)
                yield from kept

        def rows(run: Pass, path: str) -> Iterator[Element]:
            return map(functools.partial(parsed, run, path), records(path))

        def iterate(run: Pass) -> Iterator[Element]:
            return interleaved(map(lambda name: rows(run, _path_of(name)), files._iterate(run)))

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
                size = file.seek(0, os.SEEK_END) if file.seekable() else _length(file)
            body = size - header - footer
            if body < 0 or body % record_bytes:
                message = f"{path} has {body} bytes of records, no multiple of {record_bytes}"
                raise errors.InvalidArgumentError(None, None, message)
            with open_compressed(path, compression_type) as file:
                file.read(header)
                for _ in range(body // record_bytes):
                    yield file.read(record_bytes)

        super().__init__(filenames, records, num_parallel_reads)
