"""Replacing a file so that a crash or a full disk leaves the old one."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO

from tinytf._paths import local_path


def _create_like(path: str, old: os.stat_result | None) -> BinaryIO:
    """A new file that nobody can read who could not read `old`."""
    mode = 0o666 if old is None else 0o600
    file = open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
    if old is not None:
        # Only root may give a file away, and not every system has owners.
        for owner in (old.st_uid, -1), (-1, old.st_gid):
            with contextlib.suppress(OSError, AttributeError):
                os.chown(path, *owner)
        with contextlib.suppress(OSError):
            os.chmod(path, stat.S_IMODE(old.st_mode))
    return file


@contextlib.contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` when the block ends without an error.

    It follows a link, and keeps the old file's mode. A device or pipe is written in place.
    """
    path = local_path(path)
    old = os.stat(path) if os.path.exists(path) else None
    if old is not None and not stat.S_ISREG(old.st_mode):
        with open(path, "wb") as device:
            yield device
        return
    target = os.path.realpath(path)
    staged = f"{target}.tempstate{os.urandom(6).hex()}"
    try:
        with _create_like(staged, old) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(staged, target)
    except OSError as error:
        if error.errno and error.filename in (None, staged):
            raise OSError(error.errno, error.strerror, path) from None
        raise
    finally:
        with contextlib.suppress(OSError):
            os.remove(staged)
