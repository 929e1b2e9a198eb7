"""Preprocessing that gives each value a category, and encodes categories as vectors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.composite import SparseTensor
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.tensor import Tensor
from tinytf._keras.layers.standard import Standard
from tinytf._keras.utils.dialects import by_dialect
from tinytf._ops import array_ops, math_ops, sparse_ops, string_ops
from tinytf._ragged.tensor import RaggedTensor

# TensorFlow's key for hashing crossed features.
_CROSSING_KEY = 0xDECAFCAFFE


def map_values(function: Callable[[Tensor], Tensor], x: Any) -> Any:
    """`function` of the elements of a dense, ragged or sparse tensor."""
    if isinstance(x, RaggedTensor):
        return x.with_flat_values(function(x.flat_values))
    return x.with_values(function(x.values)) if isinstance(x, SparseTensor) else function(x)


class Categorical(Standard):
    """A layer whose result is a category for each value, as `output_mode` encodes it."""

    output_mode: str = "int"
    _refused = "sparse"
    _modes = ("int", "one_hot", "multi_hot", "count")

    def _prepare(self) -> None:
        older = {"binary": "multi_hot", "tf-idf": "tf_idf", None: "int"}
        self.output_mode = older.get(self.output_mode, self.output_mode)
        self._require_one_of("output_mode", *self._modes)
        # Rounding to the layer's floats would change a value's category.
        self.autocast = False

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        return super().__call__(self._as_tensors(inputs), *args, **kwargs)

    def _as_tensors(self, inputs: Any) -> Any:
        """A list is one tensor, and not a structure of them."""
        is_ready = array_ops.is_tensor(inputs) or isinstance(inputs, RaggedTensor)
        return (
            inputs
            if is_ready
            else convert_to_tensor(
                inputs if isinstance(inputs, (list, tuple, str, bytes)) else np.asarray(inputs)
            )
        )

    @property
    def _vector_dtype(self) -> str:
        return self.dtype if dtypes.as_dtype(self.dtype).is_floating else "float32"

    def _encoded(self, ids: Any, depth: int, weights: Any = None) -> Any:
        """Ids outside [0, depth) count for nothing."""
        if self.output_mode == "int":
            is_int32 = self.dtype == "int32"
            return map_values(lambda x: math_ops.cast(x, "int32" if is_int32 else "int64"), ids)
        if isinstance(ids, RaggedTensor):
            ids = ids.to_tensor(-1)
        elif isinstance(ids, SparseTensor):
            ids = sparse_ops.to_dense(ids, -1)
        ids, dtype = math_ops.cast(ids, dtypes.int32), self._vector_dtype
        sizes = array_ops.sizes_or_tensors(ids)
        if self.output_mode == "one_hot":
            if len(sizes) > 1 and ids.shape.as_list()[-1] == 1:
                ids = array_ops.squeeze(ids, [-1])
            return array_ops.one_hot(ids, depth, dtype=dtype)
        shape = [-1, sizes[-1] if sizes else 1]
        rows = ids if len(sizes) == 2 else array_ops.reshape(ids, shape)
        if weights is not None:
            weights = array_ops.reshape(math_ops.cast(weights, dtype), shape)
        counts = raw_ops.DenseBincount(
            input=array_ops.where_v2(rows < 0, depth, rows),
            size=depth,
            weights=array_ops.zeros([0], dtype) if weights is None else weights,
            binary_output=self.output_mode == "multi_hot",
        )
        return array_ops.reshape(counts, [*sizes[:-1], depth])


class CategoryEncoding(Categorical):
    """Encodes integers below `num_tokens` as one-hot, multi-hot or count vectors."""

    num_tokens: int
    output_mode: str = "multi_hot"
    _positional, _renamed = "num_tokens output_mode", {"max_tokens": "num_tokens"}
    _modes = ("one_hot", "multi_hot", "count")  # type: ignore[assignment]

    def call(self, inputs: Any, count_weights: Any = None) -> Tensor:
        self._require(count_weights is None or self.output_mode == "count", "to count, if weighted")
        return self._encoded(inputs, self.num_tokens, count_weights)


class Discretization(Categorical):
    """The bin that each number falls in."""

    bin_boundaries: Any = None
    num_bins: int | None = None
    epsilon: float = 0.01
    bin_dtype: str | None = by_dialect(None, None, "int32", is_own=True)
    _positional = "bin_boundaries num_bins epsilon output_mode"

    def adapt(self, *args: Any, **kwargs: Any) -> None:
        """Refused, since Keras's estimate of the quantiles depends on its batches."""
        raise NotImplementedError("Pass bin_boundaries, such as numpy.quantile gives")

    def call(self, inputs: Any) -> Any:
        self._require(self.bin_boundaries is not None, "bin_boundaries")
        bounds = [float(bound) for bound in self.bin_boundaries]
        bins = map_values(lambda x: raw_ops.Bucketize(input=x, boundaries=bounds), inputs)
        is_plain = self.output_mode == "int" and self.bin_dtype == "int32"
        return bins if is_plain else self._encoded(bins, len(bounds) + 1)


def hashed(values: Tensor, count: int, salt: Any = None) -> Tensor:
    """A bucket for each string or integer."""
    values = values if values.dtype is dtypes.string else string_ops.as_string(values)
    if salt is None:
        return string_ops.to_hash_bucket_fast(values, count)
    return string_ops.to_hash_bucket_strong(
        values, count, list(salt) if hasattr(salt, "__iter__") else [salt] * 2
    )


class Hashing(Categorical):
    """A hashed bin for each string or integer. `mask_value` has the bin 0 to itself."""

    num_bins: int
    mask_value: Any = None
    salt: Any = None
    _positional = "num_bins mask_value salt output_mode"

    def _bins(self, values: Tensor) -> Tensor:
        if values.dtype.is_floating:
            values = math_ops.cast(values, dtypes.int64)
        if self.mask_value is None or self.num_bins == 1:
            return hashed(values, self.num_bins, self.salt)
        bins = hashed(values, self.num_bins - 1, self.salt) + 1
        return bins * math_ops.cast(math_ops.not_equal(values, self.mask_value), bins.dtype)

    def call(self, inputs: Any) -> Any:
        return self._encoded(map_values(self._bins, inputs), self.num_bins)


class HashedCrossing(Categorical):
    """A hashed bin for each combination of several features."""

    num_bins: int
    _positional = "num_bins output_mode"
    _modes = ("int", "one_hot")  # type: ignore[assignment]

    def _as_tensors(self, inputs: Any) -> Any:
        return [Categorical._as_tensors(self, x) for x in inputs]

    def call(self, inputs: list[Tensor]) -> Tensor:
        self._require(len(inputs) > 1, "at least two inputs")
        wide = [x if x.dtype is dtypes.string else math_ops.cast(x, dtypes.int64) for x in inputs]
        _, bins, _ = raw_ops.SparseCross(
            indices=[],
            values=[],
            shapes=[],
            dense_inputs=[array_ops.reshape(x, [-1, 1]) for x in wide],
            hashed_output=True,
            num_buckets=self.num_bins,
            hash_key=_CROSSING_KEY,
            out_type=dtypes.int64,
            internal_type=dtypes.int64,
        )
        return self._encoded(
            array_ops.reshape(bins, array_ops.sizes_or_tensors(wide[0])), self.num_bins
        )
