"""Arrays in `.npy` and `.npz` files."""

from __future__ import annotations

import argparse
import os
import tokenize
import zipfile
import zlib
from typing import Any, BinaryIO

import numpy as np

from tinytf._cli.reporting import UsageError
from tinytf._models.signature import Signature

# What numpy lets through from a damaged header or archive.
_DAMAGE = (
    ValueError,
    EOFError,
    SyntaxError,
    NotImplementedError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def add_input_argument(parser: argparse.ArgumentParser) -> None:
    """The `--input` argument, which `read_inputs` reads."""
    parser.add_argument(
        "--input",
        metavar="KEY=FILE",
        action="extend",
        nargs="+",
        default=[],
        help="a .npy for one input; without KEY=, a .npz of inputs by key or the only input's .npy",
    )


def _read(path: str) -> Any:
    """An array that stays on the disk until used, or a dict of arrays."""
    try:
        content = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(content, np.ndarray):
            return content
        with content:
            return dict(content)
    except _DAMAGE as error:
        reason = "" if "pickle" in str(error) else f" ({error})"
        raise UsageError(
            f"{path} is no .npy or .npz file of numbers or strings{reason}: write it with "
            "numpy.save, and not with dtype object"
        ) from None


def read_inputs(specifications: list[str], signature: Signature) -> dict[str, Any]:
    """The arrays of the `--input` arguments, by the signature's keys."""
    arrays: dict[str, Any] = {}
    for text in specifications:
        key, equals, path = text.partition("=")
        if not equals or os.path.exists(text):
            key, path = "", text
        content = _read(path)
        if key and isinstance(content, dict) and key not in content and len(content) != 1:
            raise UsageError(f"{path} holds no array {key!r}, only {list(content)}")
        if key and isinstance(content, dict):
            content = content.get(key, next(iter(content.values())))
        for name, array in signature._resolve({key: content} if key else content, {}).items():
            if arrays.setdefault(name, array) is not array:
                raise UsageError(f"The input {name!r} is given twice")
    return arrays


def _storable(key: str, array: np.ndarray) -> np.ndarray:
    """`array` in a dtype that loads without pickle."""
    if array.dtype.name == "bfloat16":
        return array.astype(np.float32)
    if array.dtype != object:
        return array
    if any(text.endswith(b"\0") for text in array.flat):
        raise UsageError(f"{key!r} has strings that end in a zero byte, which a .npz would lose")
    return array.astype(bytes)


def write_npz(file: BinaryIO, arrays: dict[str, np.ndarray]) -> None:
    """Like `numpy.savez`, for any keys."""
    with zipfile.ZipFile(file, "w") as archive:
        for key, array in arrays.items():
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.save(member, _storable(key, array), allow_pickle=False)


def write_npy(file: BinaryIO, arrays: dict[str, np.ndarray]) -> None:
    """Write the only one of `arrays`."""
    ((key, array),) = arrays.items()
    np.save(file, _storable(key, array), allow_pickle=False)
