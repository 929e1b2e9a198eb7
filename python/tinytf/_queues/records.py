"""Where a reader is while a session runs, and the formats that it reads."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterator
from typing import Any

from tinytf import dtypes, errors, protos
from tinytf._files.compression import open_compressed
from tinytf._files.lines import text_lines
from tinytf._files.records import tf_record_iterator
from tinytf._interrupts import uninterrupted
from tinytf._queues.buffers import FIFOQueue
from tinytf._queues.waiting import Awaited

# A key and a value.
Record = tuple[bytes, bytes]

# The length and the two checksums around each record of a TFRecord file.
_FRAME_BYTES = 16


def _identity(work: bytes, attrs: Any) -> Iterator[Record]:
    yield work, work


def _whole_file(work: bytes, attrs: Any) -> Iterator[Record]:
    with open_compressed(os.fsdecode(work), None) as file:
        contents = file.read()
    yield work, contents


def _lines(work: bytes, attrs: Any) -> Iterator[Record]:
    with open_compressed(path := os.fsdecode(work), None) as file:
        numbered = enumerate(text_lines(file, path), 1)
        for number, line in itertools.islice(numbered, attrs["skip_header_lines"].i, None):
            yield b"%s:%d" % (work, number), line


def _tf_records(work: bytes, attrs: Any) -> Iterator[Record]:
    offset = 0
    for record in tf_record_iterator(os.fsdecode(work), attrs["compression_type"].s.decode()):
        yield b"%s:%d" % (work, offset), record
        offset += len(record) + _FRAME_BYTES


def _fixed_length(work: bytes, attrs: Any) -> Iterator[Record]:
    header, size, footer, hop = (
        attrs[f"{part}_bytes"].i for part in ("header", "record", "footer", "hop")
    )
    if size <= 0 or min(header, footer, hop) < 0:
        message = "record_bytes must be positive, and the other sizes at least 0"
        raise errors.InvalidArgumentError(None, None, message)
    hop = hop or size
    with open_compressed(os.fsdecode(work), attrs["encoding"].s.decode()) as file:
        file.read(header)
        # A record counts only if a whole footer can follow it.
        ahead = file.read(size + footer)
        for number in itertools.count():
            if len(ahead) < size + footer:
                return
            yield b"%s:%d" % (work, number), ahead[:size]
            ahead = (ahead + file.read(hop))[hop:]


FORMATS: dict[str, Callable[[bytes, Any], Iterator[Record]]] = {
    "FixedLengthRecordReader": _fixed_length,
    "IdentityReader": _identity,
    "TextLineReader": _lines,
    "TFRecordReader": _tf_records,
    "WholeFileReader": _whole_file,
}


class Reader(Awaited):
    """Gives the records of each file that a queue names, to one run at a time."""

    def __init__(self, node: protos.NodeDef) -> None:
        super().__init__(node.name)
        self._format, self._attrs = FORMATS[node.op], node.attr
        self.reset()

    def reset(self) -> None:
        """Forget the open file and the counts."""
        with self._turn("read", object()):
            self._records: Iterator[Record] | None = None
            self.records_produced = self.units_completed = 0
            self._is_forked = False

    def _after_fork(self) -> None:
        super()._after_fork()
        # Reading on would move the parent's place in the file too.
        self._is_forked = self._records is not None

    def read(self, queue: FIFOQueue, most: int) -> list[Record]:
        """At least one record, and up to `most` of the same file."""
        if self._is_forked:
            message = f"The process was forked while '{self.name}' read a file: run its reset()"
            raise errors.AbortedError(None, None, message)
        found: list[Record] = []
        with self._turn("read", object()):
            while not found and most > 0:
                if self._records is None:
                    self._records = self._format(_next_work(queue), self._attrs)
                # An exception inside the generator would end it, and drop the rest of the file.
                with uninterrupted():
                    found = [*itertools.islice(self._records, most)]
                if len(found) < most or self._format in (_identity, _whole_file):
                    self._records = None
                    self.units_completed += 1
            self.records_produced += len(found)
        return found


def _next_work(queue: FIFOQueue) -> bytes:
    if queue.dtypes == [dtypes.string] and (work := queue.take(1)[0][0]).size == 1:
        return work.item()
    message = f"A reader needs a queue of single strings, unlike '{queue.name}'"
    raise errors.InvalidArgumentError(None, None, message)
