"""The file operations under TensorFlow 1's names, whose keywords differ too."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tinytf._files import local
from tinytf._paths import Path


def Copy(oldpath: Path, newpath: Path, overwrite: bool = False) -> None:
    """Copy a file."""
    local.copy(oldpath, newpath, overwrite)


def DeleteRecursively(dirname: Path) -> None:
    """Delete a folder with all that is in it, or a file."""
    local.rmtree(dirname)


def Exists(filename: Path) -> bool:
    """Whether there is such a file or folder."""
    return local.exists(filename)


def Glob(filename: Path | Iterable[Path]) -> list[str]:
    """The paths that match one pattern, or any of several."""
    return local.glob(filename)


def IsDirectory(dirname: Path) -> bool:
    """Whether there is such a folder."""
    return local.isdir(dirname)


def ListDirectory(dirname: Path) -> list[str]:
    """The names in a folder."""
    return local.listdir(dirname)


def MakeDirs(dirname: Path) -> None:
    """Make a folder and its parents, unless they are there."""
    local.makedirs(dirname)


def MkDir(dirname: Path) -> None:
    """Make a folder whose parent exists, unless it is there."""
    local.mkdir(dirname)


def Remove(filename: Path) -> None:
    """Delete a file."""
    local.remove(filename)


def Rename(oldname: Path, newname: Path, overwrite: bool = False) -> None:
    """Move a file or folder."""
    local.rename(oldname, newname, overwrite)


def Stat(filename: Path) -> local.FileStatistics:
    """A file's length, time of modification and kind."""
    return local.stat(filename)


def Walk(top: Path, in_order: bool = True) -> Iterator[tuple[str, list[str], list[str]]]:
    """(folder, subfolders, files) for each folder of a tree; parents first if `in_order`."""
    return local.walk(top, in_order)
