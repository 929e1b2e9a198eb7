"""From what users give as a path to what the system takes."""

from __future__ import annotations

import os

from tinytf import _native, errors

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def local_path(path: Path) -> str:
    """The file that a path or a `file://` URL names. Any other URL is an `UnimplementedError`."""
    return _native.local_path(os.fsencode(path))


def is_within(path: Path, folder: Path) -> bool:
    """Whether `path` is in `folder`, at any depth, once links are followed."""
    try:
        parent = os.path.realpath(os.path.dirname(local_path(path)))
    except errors.OpError:
        return False
    return os.path.join(parent, "").startswith(
        os.path.join(os.path.realpath(local_path(folder)), "")
    )


def is_same_path(one: Path, other: Path) -> bool:
    """Whether two paths, which need not exist, lead to one place."""
    return os.path.realpath(local_path(one)) == os.path.realpath(local_path(other))
