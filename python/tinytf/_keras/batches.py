"""Turning what `predict` is given into batches of arrays."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from tinytf import errors, nest
from tinytf._core.scopes import executing_eagerly
from tinytf._core.tensor import Tensor
from tinytf._keras import weights
from tinytf._keras.symbolic import is_symbolic

DEFAULT_BATCH_SIZE = 32


class Sequence:
    """Batches by index. Subclasses have `__getitem__` and `__len__`. No workers read ahead."""

    def __init__(
        self, workers: int = 1, use_multiprocessing: bool = False, max_queue_size: int = 10
    ) -> None:
        self.workers, self.use_multiprocessing = workers, use_multiprocessing
        self.max_queue_size = max_queue_size

    def __getitem__(self, index: int) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a __getitem__ that gives a batch")

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} needs a __len__ that counts its batches")

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def on_epoch_end(self) -> None:
        """Only training calls this."""


def as_array(value: Any) -> Any:
    """An array, a table, a sparse matrix or a tensor as an array."""
    if value is None or type(value) is np.ndarray:
        return value
    if is_symbolic(value):
        return weights.get_session().run(value)
    array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    return array[:, None] if type(value).__name__ == "Series" else array


def as_arrays(inputs: Any) -> Any:
    """The inputs of a subclassed model. A list that holds only numbers or text is one array."""
    if isinstance(inputs, Mapping):
        return {key: as_arrays(value) for key, value in inputs.items()}
    has_arrays = any(np.ndim(it) or isinstance(it, Tensor) for it in nest.flatten(inputs))
    if isinstance(inputs, (list, tuple)) and has_arrays:
        items = [*map(as_arrays, inputs)]
        return getattr(type(inputs), "_make", type(inputs))(items)
    return as_array(inputs)


def is_stream(x: object) -> bool:
    """Whether `x` gives batches: a dataset, a generator, a `Sequence` or a data loader."""
    is_array = isinstance(x, (Mapping, list, tuple, str, bytes)) or hasattr(x, "shape")
    return isinstance(x, Iterable) and not is_array


def _from_graph(dataset: Any) -> Iterator[Any]:
    iterator, session = dataset.make_initializable_iterator(), weights.get_session()
    batch = iterator.get_next()
    session.run(iterator.initializer)
    try:
        while True:
            yield session.run(batch)
    except errors.OutOfRangeError:
        return


def streamed(x: Any, steps: int | None) -> Iterator[Any]:
    """The inputs of each batch, without its targets and weights."""
    if hasattr(x, "element_spec") and not executing_eagerly():
        x = _from_graph(x)
    elif hasattr(x, "__getitem__") and hasattr(x, "__len__"):
        # Its own iterator may never end.
        x = map(x.__getitem__, range(len(x)))
    for batch in itertools.islice(x, steps):
        yield batch[0] if type(batch) is tuple and len(batch) <= 3 else batch


def sliced(arrays: list[Any], batch_size: int | None, steps: int | None) -> Iterator[list[Any]]:
    """The arrays in batches. Without rows, there is one empty batch."""
    counts = {len(array) if array.ndim else None for array in arrays if array is not None}
    count = next(iter(counts), None)
    if len(counts) != 1 or count is None:
        shapes = [np.shape(array) for array in arrays]
        raise ValueError(f"Each input needs the same number of rows, but the shapes are {shapes}")
    if batch_size is not None and batch_size < 1:
        raise ValueError(f"batch_size must be at least 1, not {batch_size}")
    size = batch_size or (-(-count // steps) if steps and count else DEFAULT_BATCH_SIZE)
    for start in range(0, max(count, 1), size)[:steps]:
        yield [None if array is None else array[start : start + size] for array in arrays]
