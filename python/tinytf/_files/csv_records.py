"""Cutting a CSV file into records, so that a stray quote costs only its own line."""

from __future__ import annotations

import collections
import io
from collections.abc import Iterator
from typing import IO, NamedTuple

from tinytf import _native
from tinytf._files.lines import without_mark


class Record(NamedTuple):
    """The text from `line` on, without its last line end, or what is wrong with it."""

    line: int
    text: bytes
    problem: str | None = None


def _lines(file: IO[bytes], path: str) -> Iterator[bytes]:
    """Lines with their CR, LF or CRLF. Latin-1 gives each byte back as it was."""
    for number, line in enumerate(io.TextIOWrapper(file, "latin-1", newline="")):
        data = line.encode("latin-1")
        if data := data if number else without_mark(data, path):
            yield data


def csv_records(
    file: IO[bytes], path: str, delimiter: int | None, field_counts: range
) -> Iterator[Record]:
    """Each record. Without a `delimiter`, quotes mean nothing, and each line is one."""
    numbered = enumerate(_lines(file, path), 1)
    syntax = None if delimiter is None else _native.CsvSyntax(delimiter)
    # Lines that a stray quote had drawn into its record, and that are read again.
    again: collections.deque[tuple[int, bytes]] = collections.deque()

    def next_line() -> tuple[int, bytes] | None:
        return again.popleft() if again else next(numbered, None)

    def complete(syntax: _native.CsvSyntax, taken: list[tuple[int, bytes]]) -> None:
        fields, is_open = syntax.scan(taken[0][1].rstrip(b"\r\n"), False)
        while is_open:
            if (following := next_line()) is None:
                raise ValueError("a quoted field has no closing quote")
            taken.append(following)
            more, is_open = syntax.scan(following[1].rstrip(b"\r\n"), True)
            fields += more
        if len(taken) > 1 and fields not in field_counts:
            raise ValueError(
                f"a quote runs on to line {taken[-1][0]}, which makes {fields} fields, "
                f"not {field_counts.start}"
            )

    while first := next_line():
        taken = [first]
        try:
            if syntax is not None and b'"' in first[1]:
                complete(syntax, taken)
        except ValueError as error:
            again.extendleft(reversed(taken[1:]))
            yield Record(*first, str(error))
        else:
            yield Record(first[0], b"".join(line for _, line in taken).rstrip(b"\r\n"))
