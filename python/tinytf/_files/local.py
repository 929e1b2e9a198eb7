"""File operations that raise `tf.errors`. Paths are local; a URL is refused."""

from __future__ import annotations

import contextlib
import errno
import glob as glob_module
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple

from tinytf import errors

Path = str | bytes | os.PathLike[Any]

_ERROR_CLASSES = {
    errno.ENOENT: errors.NotFoundError,
    errno.EEXIST: errors.AlreadyExistsError,
    errno.EACCES: errors.PermissionDeniedError,
    errno.EPERM: errors.PermissionDeniedError,
    errno.EROFS: errors.PermissionDeniedError,
    errno.ENOSPC: errors.ResourceExhaustedError,
    errno.EISDIR: errors.FailedPreconditionError,
    errno.ENOTDIR: errors.FailedPreconditionError,
    errno.ENOTEMPTY: errors.FailedPreconditionError,
}


@contextlib.contextmanager
def accessing(path: Path) -> Iterator[str]:
    """Yields the path as a string, and turns an `OSError` into the matching `OpError`."""
    name = os.fsdecode(path).removeprefix("file://")
    if re.match(r"[a-z][a-z0-9]+://", name):
        raise errors.UnimplementedError(
            None, None, f"{name}: only local files work, so download it first"
        )
    try:
        yield name
    except OSError as error:
        kind = _ERROR_CLASSES.get(error.errno or 0, errors.UnknownError)
        raise kind(
            None, None, f"{os.fsdecode(error.filename or name)}: {error.strerror or error}"
        ) from error


class GFile:
    """A file that is opened on first use. Text is UTF-8 by default, with line endings untouched."""

    def __init__(self, name: Path, mode: str = "r", encoding: str = "utf-8") -> None:
        if mode.replace("b", "") not in ("r", "w", "a", "r+", "w+", "a+"):
            raise errors.InvalidArgumentError(
                None, None, f"{mode!r} is not a mode such as 'r', 'wb' or 'a'"
            )
        self.name = name
        self.mode = mode
        self._encoding = encoding
        self._file: IO[bytes] | None = None

    def _call(self, method: str, *arguments: Any) -> Any:
        with accessing(self.name) as name:
            if self._file is None:
                self._file = open(name, self.mode.replace("b", "") + "b")  # noqa: SIM115
            return getattr(self._file, method)(*arguments)

    def _read(self, method: str, *arguments: Any) -> Any:
        if "b" in self.mode:
            return self._call(method, *arguments)
        is_at_start = self.tell() == 0
        try:
            text = self._call(method, *arguments).decode(self._encoding)
        except UnicodeDecodeError as error:
            error.reason += f" in {self.name!s}: open a binary file with the mode 'rb'"
            raise
        return text.removeprefix("\ufeff") if is_at_start else text

    def read(self, n: int = -1) -> Any:
        """The next `n` bytes, or all that remain; decoded, unless the mode is binary."""
        return self._read("read", n)

    def readline(self) -> Any:
        """The next line with its ending; empty at the end of the file."""
        return self._read("readline")

    def readlines(self) -> list[Any]:
        """All remaining lines."""
        return list(self)

    def write(self, file_content: str | bytes) -> None:
        """Write text or bytes, in any mode that writes."""
        is_text = isinstance(file_content, str)
        self._call("write", file_content.encode(self._encoding) if is_text else file_content)  # type: ignore[union-attr]

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> None:
        """Move to a byte offset."""
        self._call("seek", offset, whence)

    def tell(self) -> int:
        """The current byte offset."""
        return self._call("tell")

    def seekable(self) -> bool:
        """True."""
        return True

    def size(self) -> int:
        """The file's length in bytes."""
        self.flush()
        return stat(self.name).length

    def flush(self) -> None:
        """Hand buffered writes to the system."""
        if self._file is not None:
            self._call("flush")

    def close(self) -> None:
        """Flush and close."""
        if self._file is not None:
            self._call("close")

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


class FileStatistics(NamedTuple):
    """What `stat` returns."""

    length: int
    mtime_nsec: int
    is_directory: bool


def stat(path: Path) -> FileStatistics:
    """A file's length, time of modification and kind."""
    with accessing(path) as name:
        status = os.stat(name)
        return FileStatistics(status.st_size, status.st_mtime_ns, os.path.isdir(name))


def exists(path: Path) -> bool:
    """Whether there is such a file or folder."""
    with accessing(path) as name:
        return os.path.exists(name)


def isdir(path: Path) -> bool:
    """Whether there is such a folder."""
    with accessing(path) as name:
        return os.path.isdir(name)


def glob(pattern: Path | Iterable[Path]) -> list[str]:
    """The paths that match one pattern, or any of several."""
    if not isinstance(pattern, (str, bytes, os.PathLike)):
        return [path for one in pattern for path in glob(one)]
    with accessing(pattern) as name:
        return sorted(glob_module.glob(name))


def join(path: Path, *paths: Path) -> str:
    """The parts as one path."""
    return os.path.join(*map(os.fsdecode, (path, *paths)))


def listdir(path: Path) -> list[str]:
    """The names in a folder."""
    with accessing(path) as name:
        return os.listdir(name)


def walk(top: Path, topdown: bool = True) -> Iterator[tuple[str, list[str], list[str]]]:
    """(folder, subfolders, files) for each folder of a tree."""
    with accessing(top) as name:
        yield from os.walk(name, topdown)


def mkdir(path: Path) -> None:
    """Make a folder whose parent exists, unless it is there."""
    with accessing(path) as name:
        if not os.path.isdir(name):
            os.mkdir(name)


def makedirs(path: Path) -> None:
    """Make a folder and its parents, unless they are there."""
    with accessing(path) as name:
        os.makedirs(name or ".", exist_ok=True)


def remove(path: Path) -> None:
    """Delete a file."""
    with accessing(path) as name:
        os.remove(name)


def rmtree(path: Path) -> None:
    """Delete a folder with all that is in it, or a file."""
    with accessing(path) as name:
        (shutil.rmtree if os.path.isdir(name) else os.remove)(name)


def _transfer(action: Any, source: Path, target: Path, overwrite: bool) -> None:
    with accessing(source) as old, accessing(target) as new:
        if os.path.exists(new) and not overwrite:
            raise errors.AlreadyExistsError(None, None, f"{new} exists: pass overwrite=True")
        action(old, new)


def copy(src: Path, dst: Path, overwrite: bool = False) -> None:
    """Copy a file."""
    _transfer(shutil.copyfile, src, dst, overwrite)


def rename(src: Path, dst: Path, overwrite: bool = False) -> None:
    """Move a file or folder."""
    _transfer(os.replace, src, dst, overwrite)
