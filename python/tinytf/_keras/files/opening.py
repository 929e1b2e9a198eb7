"""Opening Keras's files, within limits, and saying what a wrong one is instead."""

from __future__ import annotations

import contextlib
import importlib
import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from tinytf import _native, errors

# A file may unpack to this many times its size, and to `_SPARE_BYTES` more.
MOST_GROWTH = 100
_SPARE_BYTES = 64 * 2**20
HDF5_MAGIC, ZIP_MAGIC = b"\x89HDF\r\n\x1a\n", b"PK\x03\x04"


class BadFile(ValueError, OSError):
    """Keras raises one or the other, by its version and the format."""


class MissingFile(FileNotFoundError, ValueError):
    """Keras raises one or the other, by its version and the format."""


def h5py() -> Any:
    try:
        return importlib.import_module("h5py")
    except ImportError:
        raise ImportError("Keras files need h5py: pip install 'tinytf[keras]'") from None


def check_growth(name: str, size: int, unpacked: int) -> None:
    if unpacked > (limit := MOST_GROWTH * size + _SPARE_BYTES):
        raise BadFile(
            f"{name} would unpack to {unpacked:,} bytes, past the limit of {limit:,}: "
            f"{MOST_GROWTH} times its size, and {_SPARE_BYTES >> 20} MiB. Store it uncompressed"
        )


def size_of(file: BinaryIO) -> int:
    return file.seek(0, os.SEEK_END)


def refuse_other(name: str, head: bytes) -> BadFile:
    """The error for a file that is neither HDF5 nor an archive."""
    try:
        _native.refuse_foreign_file(name, head)
    except errors.OpError as error:
        return BadFile(error.message)
    if head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{"):
        return BadFile(
            f"{name} is JSON, so at most an architecture without weights: give its text to "
            "keras.models.model_from_json, and then the weights' file to load_weights"
        )
    return BadFile(f"{name} is damaged, or is no Keras file: it is neither HDF5 nor a zip archive")


def parsed(text: str | bytes, name: str) -> Any:
    """The JSON in `text`."""
    try:
        return json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        raise BadFile(f"{name} is damaged: its JSON cannot be read: {error}") from None


def text_of(value: Any) -> str:
    """An HDF5 attribute as text."""
    value = value.item() if isinstance(value, np.ndarray) else value
    return value.decode() if isinstance(value, bytes) else str(value)


class Hdf5:
    """An open HDF5 file that refers to no other. `datasets` are by their paths."""

    def __init__(self, root: Any, name: str, size: int) -> None:
        self.root, self.name = root, name
        self.datasets: dict[str, Any] = {}
        links: list[tuple[bytes, int]] = []
        library = h5py()
        root.id.links.visit(lambda path, info: links.append((path, info.type)), info=True)
        for path, kind in links:
            if kind not in (library.h5l.TYPE_HARD, library.h5l.TYPE_SOFT):
                raise BadFile(f"{name} is refused: {path.decode()!r} is an external link")
        for path, _ in links:
            if isinstance(item := root.get(path), library.Dataset):
                if item.external or item.is_virtual:
                    raise BadFile(f"{name} is refused: {path.decode()!r} has external storage")
                self.datasets[path.decode()] = item
        # The optimizer's are never read.
        kept = [it for path, it in self.datasets.items() if not path.startswith("optimizer")]
        sizes = [math.prod(dataset.shape or ()) for dataset in kept]
        self.count = sum(sizes)
        check_growth(
            name, size, sum(n * it.dtype.itemsize for n, it in zip(sizes, kept, strict=True))
        )


def array_of(dataset: Any) -> np.ndarray:
    """The numbers in a dataset."""
    array = np.asarray(dataset[()])
    if array.dtype.kind == "V" and array.dtype.itemsize == 2:
        # HDF5 has no bfloat16, which is the upper half of a float32.
        return (array.view("<u2").astype(np.uint32) << 16).view(np.float32)
    return array


@contextlib.contextmanager
def opened_hdf5(file: Any, name: str, size: int) -> Iterator[Hdf5]:
    """`file` is a binary file or an open HDF5 group."""
    try:
        is_open = isinstance(file, h5py().Group)
        with contextlib.nullcontext(file) if is_open else h5py().File(file, "r") as root:
            yield Hdf5(root, name, size)
    except BadFile:
        raise
    except (OSError, RuntimeError, KeyError, OverflowError, UnicodeError, TypeError) as error:
        raise BadFile(
            f"{name} is an HDF5 file, as Keras writes, but damaged or cut off: {error}"
        ) from error


def members_of(file: BinaryIO, name: str) -> dict[str, bytes]:
    """What a zip archive holds, by name."""
    size = size_of(file)
    try:
        with zipfile.ZipFile(file) as archive:
            items = [item for item in archive.infolist() if not item.is_dir()]
            check_growth(name, size, sum(item.file_size for item in items))
            members = {}
            for item in items:
                with archive.open(item) as member:
                    # A stated size may be a lie, and reading without one unpacks it all at once.
                    members[item.filename.replace("\\", "/")] = member.read(item.file_size + 1)
            return members
    except BadFile:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise BadFile(f"{name} is damaged or cut off: {error}") from error


def members_in_folder(folder: str) -> dict[str, bytes]:
    """What the folder of an unzipped `.keras` file holds, by name."""
    paths = [
        os.path.join(folder, it) for it in ("config.json", "metadata.json", "model.weights.h5")
    ]
    for parent, _, names in os.walk(os.path.join(folder, "assets")):
        paths += [os.path.join(parent, name) for name in names]
    members = {}
    for path in filter(os.path.isfile, paths):
        with open(path, "rb") as file:
            members[os.path.relpath(path, folder).replace(os.sep, "/")] = file.read()
    return members


def in_memory(content: bytes, name: str) -> contextlib.AbstractContextManager[Hdf5]:
    return opened_hdf5(io.BytesIO(content), name, len(content))
