"""Readers, which turn a queue of file names into records."""

from __future__ import annotations

from typing import Any

from tinytf._core.operation import Operation
from tinytf._core.scopes import executing_eagerly
from tinytf._core.tensor import Tensor
from tinytf._files.compression import compression_of
from tinytf._ops.arguments import Name
from tinytf._queues.queues import new_handle, op_for


def _compression_name(options: Any) -> str:
    kind = compression_of(options)
    return kind.name if kind else ""


class ReaderBase:
    """Gives records with their keys, and takes the next file from a queue when one ends."""

    def __init__(self, reader_ref: Tensor, supports_serialize: bool = False) -> None:
        if executing_eagerly():
            raise RuntimeError("Readers need a graph: with eager execution, use tf.data")
        self.reader_ref, self.supports_serialize = reader_ref, supports_serialize

    def _create(self, op_type: str, name: Name, **attrs: Any) -> None:
        ReaderBase.__init__(self, new_handle(self, op_type, name=name, **attrs))

    def _call(self, op_type: str, name: Name, **arguments: Any) -> Any:
        op = op_for(self.reader_ref, op_type)
        return op(reader_handle=self.reader_ref, name=name, **arguments)

    def read(self, queue: Any, name: Name = None) -> tuple[Tensor, Tensor]:
        """The key and the value of the next record."""
        return self._call("ReaderRead", name, queue_handle=getattr(queue, "queue_ref", queue))

    def read_up_to(self, queue: Any, num_records: Any, name: Name = None) -> tuple[Tensor, Tensor]:
        """Vectors of the keys and values of the next records; fewer at the end of a file."""
        handle = getattr(queue, "queue_ref", queue)
        return self._call("ReaderReadUpTo", name, queue_handle=handle, num_records=num_records)

    def num_records_produced(self, name: Name = None) -> Tensor:
        """How many records were read."""
        return self._call("ReaderNumRecordsProduced", name)

    def num_work_units_completed(self, name: Name = None) -> Tensor:
        """How many files were read to their end."""
        return self._call("ReaderNumWorkUnitsCompleted", name)

    def reset(self, name: Name = None) -> Operation:
        """An operation that forgets the open file and the counts."""
        return self._call("ReaderReset", name)


class IdentityReader(ReaderBase):
    """Gives each string of the queue as both key and value."""

    def __init__(self, name: Name = None) -> None:
        self._create("IdentityReaderV2", name)


class WholeFileReader(ReaderBase):
    """Gives each file's name and contents."""

    def __init__(self, name: Name = None) -> None:
        self._create("WholeFileReaderV2", name)


class TextLineReader(ReaderBase):
    """Gives the lines of text files, without their endings or a byte order mark."""

    def __init__(self, skip_header_lines: int | None = None, name: Name = None) -> None:
        self._create("TextLineReaderV2", name, skip_header_lines=skip_header_lines)


class TFRecordReader(ReaderBase):
    """Gives the records of TFRecord files."""

    def __init__(self, name: Name = None, options: Any = None) -> None:
        self._create("TFRecordReaderV2", name, compression_type=_compression_name(options))


class FixedLengthRecordReader(ReaderBase):
    """Gives records of one size, which start `hop_bytes` apart, between a header and a footer."""

    def __init__(
        self,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        hop_bytes: int | None = None,
        name: Name = None,
        encoding: str | None = None,
    ) -> None:
        self._create(
            "FixedLengthRecordReaderV2",
            name,
            record_bytes=record_bytes,
            header_bytes=header_bytes,
            footer_bytes=footer_bytes,
            hop_bytes=hop_bytes,
            encoding=_compression_name(encoding),
        )
