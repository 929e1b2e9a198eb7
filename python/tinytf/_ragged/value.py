"""A ragged tensor as numpy arrays."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from tinytf._core.dispatch import Ragged


class RaggedTensorValue(Ragged):
    """What a session gives for a `RaggedTensor`, and takes as its feed."""

    def __init__(self, values: np.ndarray | RaggedTensorValue, row_splits: np.ndarray) -> None:
        is_vector = isinstance(row_splits, np.ndarray) and row_splits.ndim == 1
        if not is_vector or row_splits.dtype not in (np.int32, np.int64):
            raise TypeError("row_splits must be a numpy vector of int32 or int64")
        if not isinstance(values, (np.ndarray, RaggedTensorValue)):
            raise TypeError("values must be a numpy array or a RaggedTensorValue")
        self.values, self.row_splits = values, row_splits

    @property
    def dtype(self) -> np.dtype:
        """The dtype of the values."""
        return self.values.dtype

    @property
    def flat_values(self) -> np.ndarray:
        """The innermost values."""
        return getattr(self.values, "flat_values", self.values)  # type: ignore[arg-type]

    @property
    def nested_row_splits(self) -> tuple[np.ndarray, ...]:
        """The splits of each ragged axis, outermost first."""
        return self.row_splits, *getattr(self.values, "nested_row_splits", ())

    @property
    def ragged_rank(self) -> int:
        """The number of ragged axes."""
        return len(self.nested_row_splits)

    @property
    def shape(self) -> tuple[int | None, ...]:
        """The sizes, with None for each ragged axis."""
        return len(self.row_splits) - 1, None, *self.values.shape[1:]

    def to_list(self) -> list[Any]:
        """Nested lists of Python values."""
        values = self.values
        items = values.tolist() if isinstance(values, np.ndarray) else values.to_list()
        return [items[start:end] for start, end in itertools.pairwise(self.row_splits.tolist())]

    def __str__(self) -> str:
        return f"<tf.RaggedTensorValue {self.to_list()}>"

    def __repr__(self) -> str:
        return f"tf.RaggedTensorValue(values={self.values!r}, row_splits={self.row_splits!r})"


def nested_value(flat_values: np.ndarray, *nested_row_splits: np.ndarray) -> Any:
    """The value with these components."""
    value: Any = flat_values
    for splits in reversed(nested_row_splits):
        value = RaggedTensorValue(value, splits)
    return value
