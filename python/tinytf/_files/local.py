"""File operations that raise `tf.errors`. Paths are local, or `file://` URLs."""

from __future__ import annotations

import contextlib
import errno
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from tinytf import errors
from tinytf._files import wildcards
from tinytf._paths import Path, local_path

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


def _op_error(error: OSError, name: str) -> errors.OpError:
    kind = _ERROR_CLASSES.get(error.errno or 0, errors.UnknownError)
    return kind(None, None, f"{os.fsdecode(error.filename or name)}: {error.strerror or error}")


@contextlib.contextmanager
def accessing(path: Path) -> Iterator[str]:
    """Yields the path as a string, and turns an `OSError` into the matching `OpError`."""
    name = local_path(path)
    try:
        yield name
    except OSError as error:
        raise _op_error(error, name) from error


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


def _scheme(path: Path, name: str) -> str:
    """What `path` has before the local `name` that it stands for."""
    return os.fsdecode(path).removesuffix(name)


def glob(pattern: Path | Iterable[Path]) -> list[str]:
    """The paths that match one pattern, or any of several."""
    if not isinstance(pattern, (str, bytes, os.PathLike)):
        return [path for one in pattern for path in glob(one)]
    with accessing(pattern) as name:
        return [_scheme(pattern, name) + path for path in sorted(wildcards.matches(name))]


def join(path: Path, *paths: Path) -> str:
    """The parts as one path."""
    return os.path.join(*map(os.fsdecode, (path, *paths)))


def listdir(path: Path) -> list[str]:
    """The names in a folder."""
    with accessing(path) as name:
        return os.listdir(name)


def walk(
    top: Path, topdown: bool = True, onerror: Callable[[errors.OpError], object] | None = None
) -> Iterator[tuple[str, list[str], list[str]]]:
    """(folder, subfolders, files) for each folder of a tree. `onerror` hears of unreadable ones."""
    with accessing(top) as name:

        def report(error: OSError) -> None:
            if onerror is not None:
                onerror(_op_error(error, name))

        for folder, folders, files in os.walk(name, topdown, report):
            yield _scheme(top, name) + folder, folders, files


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
