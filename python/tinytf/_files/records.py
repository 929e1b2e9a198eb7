"""TFRecord files."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from typing import Any

from tinytf import _native, errors
from tinytf._files.compression import Inflater, compression_of, compressor
from tinytf._files.local import accessing
from tinytf._paths import Path

_CHUNK_BYTES = 1 << 20
_WRITE_BYTES = 1 << 13
# A compressed file that was flushed before its first record is no longer than this.
_HEADER_BYTES = 32


class _Records(Iterator[bytes]):
    def __init__(self, path: Path, options: Any) -> None:
        kind, self._path = compression_of(options), path
        with accessing(path) as name:
            self._file = open(name, "rb")  # noqa: SIM115
        self._inflater = Inflater(self._file, kind) if kind else None
        self._pending, self._start, self._count = b"", 0, 0
        # The records that are checked and not yet given, last first.
        self._ready: list[bytes] = []

    def _damage(self, problem: str) -> errors.OpError:
        return errors.DataLossError(None, None, f"{self._path!s}{problem}")

    def _read_more(self) -> bool:
        parts = [self._pending[self._start :]]
        # Doubling keeps the reading of a huge record linear.
        wanted = max(len(parts[0]), 1)
        with accessing(self._path):
            while wanted > 0 and (part := (self._inflater or self._file).read(_CHUNK_BYTES)):
                parts.append(part)
                wanted -= len(part)
        self._pending, self._start = b"".join(parts), 0
        return len(parts) > 1

    def _split_pending(self) -> tuple[list[bytes], int]:
        try:
            return _native.read_records(self._pending, self._start)
        except errors.DataLossError:
            raise self._damage(
                f": record {self._count} is corrupt. "
                "If the file is compressed, give its compression_type"
            ) from None

    def _is_cut_off(self) -> bool:
        """A compressed file may lack its end, as it does while its writer is open."""
        is_unfinished = self._inflater is not None and self._inflater.is_unfinished
        is_barren = is_unfinished and not self._count and self._file.tell() > _HEADER_BYTES
        return bool(self._pending) or is_barren

    def __next__(self) -> bytes:
        while not self._ready:
            self._ready, self._start = self._split_pending()
            self._ready.reverse()
            self._count += len(self._ready)
            if not self._ready and not self._read_more():
                if self._is_cut_off():
                    raise self._damage(f" is cut off in record {self._count}")
                raise StopIteration
        return self._ready.pop()

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()


def tf_record_iterator(path: Path, options: Any = None) -> Iterator[bytes]:
    """The records of a file, each checked against its checksum.

    After its end, or a record that is cut off, it goes on if the file has grown.
    """
    return _Records(path, options)


class TFRecordWriter:
    """Writes records to a new file. `options` is a `TFRecordOptions` or a compression type."""

    def __init__(self, path: Path, options: Any = None) -> None:
        self._compressor = compressor(options)
        self._path, self._process = path, os.getpid()
        self._pending = bytearray()
        with accessing(path) as name:
            self._file = open(name, "wb", buffering=0)  # noqa: SIM115

    def _check_open(self) -> None:
        if self._file.closed:
            raise errors.FailedPreconditionError(
                None, None, f"The writer of {self._path!s} is closed"
            )

    def write(self, record: bytes | str) -> None:
        """Append a record."""
        self._check_open()
        data = _native.frame_record(record.encode() if isinstance(record, str) else record)
        self._pending += self._compressor.compress(data) if self._compressor else data
        if len(self._pending) >= _WRITE_BYTES:
            self._write_pending()

    def _write_pending(self) -> None:
        """The buffer is ours, because a file's own would be flushed by each forked child too."""
        with accessing(self._path):
            while self._pending:
                del self._pending[: self._file.write(self._pending)]

    def _flush(self, mode: int) -> None:
        self._pending += self._compressor.flush(mode) if self._compressor else b""
        self._write_pending()

    def flush(self) -> None:
        """Hand all records so far to the system."""
        self._check_open()
        self._flush(zlib.Z_SYNC_FLUSH)

    def close(self) -> None:
        """Finish the file."""
        if not self._file.closed:
            with self._file:
                self._flush(zlib.Z_FINISH)

    def __enter__(self) -> TFRecordWriter:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        # A forked child must not finish the file that its parent is writing.
        if hasattr(self, "_file") and self._process == os.getpid():
            self.close()
