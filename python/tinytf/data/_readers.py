"""Datasets of the records or lines of files."""

from __future__ import annotations

import codecs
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
from tinytf.data._streams import interleaved


def _lines(path: str, compression_type: str | None) -> Iterator[bytes]:
    with open_compressed(path, compression_type) as file:
        for number, line in enumerate(file):
            text = line.removesuffix(b"\n").removesuffix(b"\r")
            yield text if number else text.removeprefix(codecs.BOM_UTF8)


def _joined_in_quotes(lines: Iterator[bytes]) -> Iterator[bytes]:
    """CSV records. One goes on over the next line while a quote is open."""
    for line in lines:
        parts, quotes = [line], line.count(b'"')
        while quotes % 2 and (following := next(lines, None)) is not None:
            parts.append(following)
            quotes += following.count(b'"')
        yield b"\n".join(parts)


class _FileDataset(Dataset):
    def __init__(
        self, filenames: Any, read: Callable[[str], Iterable[bytes]], parallel_reads: Any
    ) -> None:
        if isinstance(filenames, Dataset):
            files = filenames
        else:
            names = file_names(filenames)
            files = Dataset(None, lambda run: [[name] for name in names(run).flat], names)

        def records(element: Any) -> Iterator[list[np.ndarray]]:
            path = os.fsdecode(np.asarray(element[0], object).item())
            return ([np.array(record, object)] for record in read(path))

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
        def records(path: str) -> Iterator[bytes]:
            lines = _lines(path, compression_type)
            rows = _joined_in_quotes(lines) if use_quote_delim else lines
            return itertools.islice(rows, int(header), None)

        def fields(record: Any) -> tuple[Any, ...]:
            defaults = [
                constant([], default) if isinstance(default, dtypes.DType) else default
                for default in record_defaults
            ]
            options = field_delim, use_quote_delim, None, na_value, select_cols
            return tuple(decode_csv(record, defaults, *options))

        parsed = _FileDataset(filenames, records, None).map(fields)
        super().__init__(parsed.element_spec, parsed._iterate, parsed)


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
