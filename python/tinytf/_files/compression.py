"""Files that are compressed as a whole."""

from __future__ import annotations

import contextlib
import enum
import io
import zlib
from collections.abc import Iterator
from typing import IO, Any

from tinytf import errors
from tinytf._files.local import accessing
from tinytf._paths import Path

_RAW_BYTES = 1 << 16


class TFRecordCompressionType(enum.IntEnum):
    """How a whole file is compressed."""

    NONE = 0
    ZLIB = 1
    GZIP = 2


class TFRecordOptions:
    """`compression_type` is '', 'ZLIB', 'GZIP' or a `TFRecordCompressionType`.

    The other settings are zlib's. Those of buffering and flushing change no record.
    """

    def __init__(
        self,
        compression_type: str | int | TFRecordOptions | None = None,
        flush_mode: int | None = None,
        input_buffer_size: int | None = None,
        output_buffer_size: int | None = None,
        window_bits: int | None = None,
        compression_level: int | None = None,
        compression_method: int | None = None,
        mem_level: int | None = None,
        compression_strategy: int | None = None,
    ) -> None:
        compression_of(compression_type)
        self.compression_type, self.window_bits = compression_type, window_bits
        self.compression_level, self.compression_method = compression_level, compression_method
        self.mem_level, self.compression_strategy = mem_level, compression_strategy


def compression_of(options: Any) -> TFRecordCompressionType:
    given = getattr(options, "compression_type", options) or 0
    for kind in TFRecordCompressionType:
        if given in (kind.value, kind.name):
            return kind
    raise ValueError(f"compression_type must be '', 'ZLIB' or 'GZIP', not {given!r}")


def window_bits(kind: TFRecordCompressionType) -> int:
    """How zlib is told which header and checksum a file has."""
    return zlib.MAX_WBITS + (16 if kind is TFRecordCompressionType.GZIP else 0)


def compressor(options: object) -> zlib._Compress | None:
    """What compresses a file with these options, or None if it stays plain."""
    kind = compression_of(options)
    fields = {"level": "compression_level", "method": "compression_method", "wbits": "window_bits"}
    fields |= {"memLevel": "mem_level", "strategy": "compression_strategy"}
    given = {key: getattr(options, field, None) for key, field in fields.items()}
    settings = {"wbits": window_bits(kind)} | {k: v for k, v in given.items() if v is not None}
    return zlib.compressobj(**settings) if kind else None  # type: ignore[arg-type]


class Inflater(io.RawIOBase):
    """The uncompressed bytes of a file, as far as it has been written. It may be read on later."""

    def __init__(self, file: IO[bytes], kind: TFRecordCompressionType) -> None:
        self._file, self._kind = file, kind
        self._stream = zlib.decompressobj(window_bits(kind))
        self._waiting = b""
        self.is_unfinished = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            raw = self._waiting or self._file.read(_RAW_BYTES)
            if self._stream.eof:
                # Files may be joined, or padded with zeros.
                if not raw:
                    return 0
                if not (raw := raw.lstrip(b"\0")):
                    self._waiting = b""
                    continue
                self._stream = zlib.decompressobj(window_bits(self._kind))
            try:
                data = self._stream.decompress(raw, len(buffer))
            except zlib.error as error:
                message = f"{self._file.name} is no whole {self._kind.name} file: {error}"
                raise errors.DataLossError(None, None, message) from error
            self._waiting = self._stream.unconsumed_tail or self._stream.unused_data
            self.is_unfinished = (self.is_unfinished or bool(raw)) and not self._stream.eof
            if data or not raw:
                buffer[: len(data)] = data
                return len(data)


@contextlib.contextmanager
def open_compressed(path: Path, options: Any) -> Iterator[IO[bytes]]:
    """A file's uncompressed bytes, to be read to their end. A compressed file must be finished."""
    kind = compression_of(options)
    with accessing(path) as name, open(name, "rb") as file:
        if not kind:
            yield file
            return
        yield io.BufferedReader(_WholeInflater(file, kind), _RAW_BYTES)


class _WholeInflater(Inflater):
    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer)
        if not count and self.is_unfinished:
            message = f"{self._file.name} is no whole {self._kind.name} file: it is cut off"
            raise errors.DataLossError(None, None, message)
        return count
