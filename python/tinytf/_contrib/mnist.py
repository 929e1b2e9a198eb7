"""The MNIST reader of TensorFlow 1's tutorials. It reads a folder, and downloads nothing."""

from __future__ import annotations

import gzip
import math
import os
import struct
import zlib
from typing import NamedTuple

import numpy as np

from tinytf import dtypes
from tinytf._ops.random_ops import get_seed
from tinytf._paths import Path, local_path
from tinytf._values.likes import DTypeLike

_SOURCE = "https://storage.googleapis.com/cvdf-datasets/mnist/"
_FILES = [
    f"{part}-{kind}-ubyte" for part in ("train", "t10k") for kind in ("images-idx3", "labels-idx1")
]
_CLASSES, _PIXELS, _FAKE_EXAMPLES = 10, 784, 10000


class DataSet:
    """Images and their labels, handed out in batches. Float images are scaled to [0, 1]."""

    def __init__(
        self,
        images: np.ndarray,
        labels: np.ndarray,
        fake_data: bool = False,
        one_hot: bool = False,
        dtype: DTypeLike = dtypes.float32,
        reshape: bool = True,
        seed: int | None = None,
    ) -> None:
        dtype = dtypes.as_dtype(dtype).base_dtype
        if dtype not in (dtypes.uint8, dtypes.float32):
            raise TypeError(f"Images are uint8 or float32, not {dtype.name}")
        # Shuffling draws from numpy's global generator, which seeded programs expect to be seeded.
        if (numpy_seed := get_seed(seed)[seed is not None]) is not None:
            np.random.seed(numpy_seed)
        if not fake_data:
            if len(images) != len(labels):
                raise ValueError(f"There are {len(images)} images, but {len(labels)} labels")
            if reshape:
                images = images.reshape(len(images), math.prod(images.shape[1:]))
            if dtype == dtypes.float32:
                images = images.astype(np.float32) * (1 / 255)
        self._images, self._labels, self.one_hot = images, labels, one_hot
        self.num_examples = _FAKE_EXAMPLES if fake_data else len(images)
        self.epochs_completed = self._position = 0

    @property
    def images(self) -> np.ndarray:
        """The images, in the order of the current epoch."""
        return self._images

    @property
    def labels(self) -> np.ndarray:
        """The labels, in the same order."""
        return self._labels

    def _shuffle(self) -> None:
        order = np.random.permutation(self.num_examples)
        self._images, self._labels = self._images[order], self._labels[order]

    def _take(self, count: int) -> list[np.ndarray]:
        rows = slice(self._position, self._position + count)
        self._position += count
        return [self._images[rows], self._labels[rows]]

    def next_batch(
        self, batch_size: int, fake_data: bool = False, shuffle: bool = True
    ) -> tuple[object, ...]:
        """The next images and labels. A batch may span two epochs."""
        if fake_data:
            label = [1] + [0] * (_CLASSES - 1) if self.one_hot else 0
            return [[1] * _PIXELS] * batch_size, [label] * batch_size
        if shuffle and self.epochs_completed == self._position == 0:
            self._shuffle()
        remaining = self.num_examples - self._position
        if batch_size <= remaining:
            return tuple(self._take(batch_size))
        rest = self._take(max(remaining, 0))
        self.epochs_completed, self._position = self.epochs_completed + 1, 0
        if shuffle:
            self._shuffle()
        return tuple(
            map(np.concatenate, zip(rest, self._take(batch_size - remaining), strict=True))
        )


class Datasets(NamedTuple):
    """The three parts of the data."""

    train: DataSet
    validation: DataSet
    test: DataSet


def _read_idx(folder: str, name: str, source_url: str) -> np.ndarray:
    """The bytes of an IDX file, compressed or not, in their shape."""
    plain = os.path.join(folder, name)
    path = next(filter(os.path.isfile, (f"{plain}.gz", plain)), None)
    if path is None:
        raise FileNotFoundError(
            f"{plain}.gz is missing, and tinytf downloads nothing: put "
            f"{', '.join(f'{file}.gz' for file in _FILES)} from {source_url} into {folder}"
        )
    rank = int(name.removesuffix("-ubyte")[-1])
    try:
        with (open if path == plain else gzip.open)(path, "rb") as file:
            magic, *shape = struct.unpack(f">{rank + 1}I", file.read(4 * rank + 4))
            if magic != 0x800 + rank:
                raise ValueError(f"it starts with {magic:#010x}")
            return np.frombuffer(file.read(), np.uint8).reshape(shape)
    except (ValueError, EOFError, gzip.BadGzipFile, struct.error, zlib.error) as error:
        raise ValueError(f"{path} is damaged ({error}): get it again from {source_url}") from error


def read_data_sets(
    train_dir: Path,
    fake_data: bool = False,
    one_hot: bool = False,
    dtype: DTypeLike = dtypes.float32,
    reshape: bool = True,
    validation_size: int = 5000,
    seed: int | None = None,
    source_url: str | None = _SOURCE,
) -> Datasets:
    """The four files in `train_dir`. The first training images are set aside for validation."""
    if fake_data:
        nothing = np.empty(0)
        return Datasets(
            *(DataSet(nothing, nothing, True, one_hot, dtype, seed=seed) for _ in "abc")
        )
    arrays = [_read_idx(local_path(train_dir), name, source_url or _SOURCE) for name in _FILES]
    images, test_images = (array[..., None] for array in arrays[::2])
    labels, test_labels = (np.eye(_CLASSES)[array] if one_hot else array for array in arrays[1::2])
    if not 0 <= validation_size <= len(images):
        raise ValueError(f"validation_size must be from 0 to {len(images)}, not {validation_size}")
    parts = [
        (images[validation_size:], labels[validation_size:]),
        (images[:validation_size], labels[:validation_size]),
        (test_images, test_labels),
    ]
    return Datasets(*(DataSet(*part, False, one_hot, dtype, reshape, seed) for part in parts))
