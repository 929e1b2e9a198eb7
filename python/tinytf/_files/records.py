"""TFRecord files."""

from __future__ import annotations

import contextlib
import enum
import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path as LocalPath
from typing import IO, Any

from tinytf import _native, errors
from tinytf._files.local import Path, accessing

_CHUNK_BYTES = 1 << 20


class TFRecordCompressionType(enum.IntEnum):
    """How a whole file is compressed."""

    NONE = 0
    ZLIB = 1
    GZIP = 2


class TFRecordOptions:
    """`compression_type` is '', 'ZLIB', 'GZIP' or a `TFRecordCompressionType`."""

    def __init__(self, compression_type: Any = None) -> None:
        _compression(compression_type)
        self.compression_type = compression_type


def _compression(options: Any) -> TFRecordCompressionType:
    given = getattr(options, "compression_type", options) or 0
    for kind in TFRecordCompressionType:
        if given in (kind.value, kind.name):
            return kind
    raise ValueError(f"compression_type must be '', 'ZLIB' or 'GZIP', not {given!r}")


@contextlib.contextmanager
def open_compressed(path: Path, options: Any) -> Iterator[IO[bytes]]:
    """A file's uncompressed bytes. A ZLIB file is read whole."""
    kind = _compression(options)
    with accessing(path) as name:
        try:
            if kind is TFRecordCompressionType.ZLIB:
                yield io.BytesIO(zlib.decompress(LocalPath(name).read_bytes()))
            else:
                opener: Any = gzip.open if kind else open
                with opener(name, "rb") as file:
                    yield file
        except (zlib.error, gzip.BadGzipFile, EOFError) as error:
            raise errors.DataLossError(
                None, None, f"{name} is no whole {kind.name} file: {error}"
            ) from error


def tf_record_iterator(path: Path, options: Any = None) -> Iterator[bytes]:
    """The records of a file, each checked against its checksum."""
    with open_compressed(path, options) as file:
        pending, start, count = b"", 0, 0
        # Doubling keeps the reading of a huge record linear.
        while chunk := file.read(max(_CHUNK_BYTES, len(pending) - start)):
            pending, start = pending[start:] + chunk, 0
            try:
                while found := _native.read_record(pending, start):
                    record, start = found
                    count += 1
                    yield record
            except errors.DataLossError:
                message = (
                    f"{path!s}: record {count} is corrupt. "
                    "If the file is compressed, give its compression_type"
                )
                raise errors.DataLossError(None, None, message) from None
        if start < len(pending):
            raise errors.DataLossError(None, None, f"{path!s} is cut off in record {count}")


class TFRecordWriter:
    """Writes records to a new file. `options` is a `TFRecordOptions` or a compression type."""

    def __init__(self, path: Path, options: Any = None) -> None:
        kind = _compression(options)
        gzip_header = 16 if kind is TFRecordCompressionType.GZIP else 0
        self._compressor = zlib.compressobj(wbits=zlib.MAX_WBITS + gzip_header) if kind else None
        self._path = path
        with accessing(path) as name:
            self._file = open(name, "wb")  # noqa: SIM115

    def write(self, record: bytes | str) -> None:
        """Append a record."""
        if self._file.closed:
            raise errors.FailedPreconditionError(
                None, None, f"The writer of {self._path!s} is closed"
            )
        data = _native.frame_record(record.encode() if isinstance(record, str) else record)
        with accessing(self._path):
            self._file.write(self._compressor.compress(data) if self._compressor else data)

    def _flush(self, mode: int) -> None:
        with accessing(self._path):
            self._file.write(self._compressor.flush(mode) if self._compressor else b"")
            self._file.flush()

    def flush(self) -> None:
        """Hand all records so far to the system."""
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
        # A compressed file that is never finished cannot be read.
        if hasattr(self, "_file"):
            self.close()
