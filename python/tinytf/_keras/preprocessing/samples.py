"""Arrays of samples, made ready for a model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tinytf._keras.ops import networks
from tinytf._keras.utils import dialects
from tinytf._ops import array_ops


def pad_sequences(
    sequences: Sequence[Any],
    maxlen: int | None = None,
    dtype: Any = "int32",
    padding: str = "pre",
    truncating: str = "pre",
    value: Any = 0.0,
) -> Any:
    """One array of the sequences, each cut or filled to `maxlen` at its start or end."""
    if not {padding, truncating} <= {"pre", "post"}:
        raise ValueError(f"padding and truncating are pre or post, not {padding!r}, {truncating!r}")
    if not all(hasattr(row, "__len__") for row in sequences):
        raise ValueError("Each sample must be a sequence: put a single one in a list")
    length = max(map(len, sequences), default=0) if maxlen is None else maxlen
    step = next((np.shape(row)[1:] for row in sequences if len(row)), ())
    padded = np.full((len(sequences), length, *step), value, dtype)
    for target, row in zip(padded, sequences, strict=True):
        if count := min(len(row), length):
            kept = np.asarray(row[-count:] if truncating == "pre" else row[:count], dtype)
            if kept.shape[1:] != step:
                raise ValueError(f"The steps have different shapes: {step} and {kept.shape[1:]}")
            target[slice(-count, None) if padding == "pre" else slice(count)] = kept
    return padded


def to_categorical(x: Any, num_classes: int | None = None, dtype: Any = None) -> Any:
    """Class numbers as rows with a single 1. A last axis of size 1 is replaced."""
    if array_ops.is_tensor(x) and num_classes and dialects.current() == 3:
        is_column = len(x.shape) > 1 and x.shape[-1] == 1
        return networks.one_hot(x[..., 0] if is_column else x, num_classes, dtype=dtype)
    numbers = np.asarray(x, "int64")
    numbers = numbers[..., 0] if numbers.ndim > 1 and numbers.shape[-1] == 1 else numbers
    dtype = dtype or ("float64" if dialects.current() == 3 else "float32")
    rows = np.zeros((*numbers.shape, num_classes or numbers.max() + 1), dtype)
    np.put_along_axis(rows, numbers[..., None], 1, -1)
    return rows


def normalize(x: Any, axis: int = -1, order: int = 2) -> Any:
    """`x` divided by its norm along `axis`."""
    if array_ops.is_tensor(x):
        return networks.normalize(x, axis, order)
    norm = np.linalg.norm(x, order, axis, keepdims=True)
    return x / np.where(norm == 0, 1, norm)
