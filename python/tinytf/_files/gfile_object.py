"""`GFile`: a file that reads and writes through separate handles, as TensorFlow's does."""

from __future__ import annotations

import codecs
import io
import os
from typing import IO, Any

from tinytf import errors
from tinytf._files.local import accessing, stat
from tinytf._paths import Path


class GFile:
    """A file that is opened on first use. Text is UTF-8 by default.

    Reading has a position of its own. The first write empties the file, unless the mode has `a`.
    """

    def __init__(self, name: Path, mode: str = "r", encoding: str = "utf-8") -> None:
        if mode.replace("b", "") not in ("r", "w", "a", "r+", "w+", "a+"):
            raise errors.InvalidArgumentError(
                None, None, f"{mode!r} is not a mode such as 'r', 'wb' or 'a'"
            )
        self.name = name
        self.mode = mode
        self._encoding = encoding
        self._reads, self._writes = "r" in mode or "+" in mode, "r" not in mode or "+" in mode
        self._reader: IO[bytes] | None = None
        self._writer: IO[bytes] | None = None
        # Whether the file was found to have no LF.
        self._ends_lines_in_cr = False

    def _refusal(self, action: str) -> errors.OpError:
        message = f"{self.name!s} cannot be {action} in the mode {self.mode!r}"
        return errors.PermissionDeniedError(None, None, message)

    def _on_reader(self, method: str, *arguments: int) -> Any:
        if not self._reads:
            raise self._refusal("read")
        self.flush()
        with accessing(self.name) as name:
            if self._reader is None:
                self._reader = open(name, "rb")  # noqa: SIM115
            return getattr(self._reader, method)(*arguments)

    def _on_writer(self, method: str, *arguments: bytes) -> Any:
        if not self._writes:
            raise self._refusal("written")
        with accessing(self.name) as name:
            if self._writer is None:
                self._writer = open(name, "ab" if "a" in self.mode else "wb")  # noqa: SIM115
            if self._writer.closed:
                message = f"{name} is closed, and writing would empty it: open it in the mode 'a'"
                raise errors.FailedPreconditionError(None, None, message)
            return getattr(self._writer, method)(*arguments)

    def _decoded(self, data: bytes, start: int) -> Any:
        if "b" in self.mode:
            return data
        decoder = codecs.getincrementaldecoder(self._encoding)()
        try:
            text = decoder.decode(data)
            # A count of bytes may end within a character.
            while decoder.getstate()[0]:
                more = self._on_reader("read", 1)
                text += decoder.decode(more, final=not more)
        except UnicodeDecodeError as error:
            error.reason += f" in {self.name!s}: give its encoding, or open it with the mode 'rb'"
            raise
        return text if start else text.removeprefix("\ufeff")

    def read(self, n: int | None = -1) -> Any:
        """The next `n` bytes, or all that remain; decoded, unless the mode is binary."""
        start = self._on_reader("tell")
        return self._decoded(self._on_reader("read", -1 if n is None else n), start)

    def _line_ending_in_cr(self, start: int) -> bytes:
        self.seek(start)
        parts = []
        while part := self._on_reader("read", io.DEFAULT_BUFFER_SIZE):
            text, end, rest = part.partition(b"\r")
            parts += [text, b"\n"] if end else [text]
            if end:
                self.seek(-len(rest), os.SEEK_CUR)
                break
        return b"".join(parts)

    def readline(self) -> Any:
        """The next line, which ends in LF however the file ends it; empty at the end."""
        start = self._on_reader("tell")
        if not self._ends_lines_in_cr:
            line = self._on_reader("readline")
            self._ends_lines_in_cr = start == 0 and b"\r" in line and not line.endswith(b"\n")
        if self._ends_lines_in_cr:
            line = self._line_ending_in_cr(start)
        return self._decoded(line.replace(b"\r", b""), start)

    def readlines(self) -> list[Any]:
        """All remaining lines."""
        return list(self)

    def write(self, file_content: str | bytes) -> None:
        """Write text or bytes, in any mode that writes."""
        data = (
            file_content.encode(self._encoding) if isinstance(file_content, str) else file_content
        )
        self._on_writer("write", data)

    def seek(
        self, offset: int | None = None, whence: int = os.SEEK_SET, position: int | None = None
    ) -> None:
        """Move reading to a byte offset. `position` is the older name of `offset`."""
        if (offset is None) == (position is None):
            raise TypeError("seek takes either offset or position")
        if whence not in (os.SEEK_SET, os.SEEK_CUR, os.SEEK_END):
            raise errors.InvalidArgumentError(None, None, f"whence must be 0, 1 or 2, not {whence}")
        self._on_reader("seek", offset or position or 0, whence)

    def tell(self) -> int:
        """The byte offset of reading, or of writing in a mode that only writes."""
        return self._on_reader("tell") if self._reads else self._on_writer("tell")

    def seekable(self) -> bool:
        """True."""
        return True

    def size(self) -> int:
        """The file's length in bytes."""
        self.flush()
        return stat(self.name).length

    def flush(self) -> None:
        """Hand buffered writes to the system."""
        if self._writer is not None and not self._writer.closed:
            self._on_writer("flush")

    def close(self) -> None:
        """Flush and close. Reading again starts at the beginning."""
        with accessing(self.name):
            for handle in filter(None, (self._reader, self._writer)):
                handle.close()
        self._reader = None
        if "a" in self.mode:
            self._writer = None

    def __enter__(self) -> GFile:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> GFile:
        return self

    def __next__(self) -> Any:
        line = self.readline()
        if not line:
            raise StopIteration
        return line

    def next(self) -> Any:
        """The next line, as in a loop."""
        return self.__next__()
