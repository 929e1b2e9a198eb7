"""`RaggedTensor`: values, and the splits that cut them into rows."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.composite import Composite, SparseTensor
from tinytf._core.conversion import convert_to_tensor, register_tensor_conversion_function
from tinytf._core.dispatch import Ragged
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name, positive_axis
from tinytf._ops.shapes import required
from tinytf._ragged import partitions
from tinytf._ragged.partitions import as_partition, static_int
from tinytf._ragged.value import RaggedTensorValue, nested_value
from tinytf._values.likes import DTypeLike
from tinytf.tensor_shape import TensorShape


class RaggedTensor(Composite, Ragged):
    """A tensor whose row `i` is `values[row_splits[i]:row_splits[i + 1]]`.

    Make one with `ragged.constant` or a `from_` method. `rules` installs its operators.
    """

    values: Any
    # Makes `array + ragged` call our operator.
    __array_priority__ = 100

    def __init__(self, values: Any, row_splits: Tensor, _uniform: Any = None) -> None:
        if isinstance(values, RaggedTensor):
            values = values.with_row_splits_dtype(row_splits.dtype)
        values.shape.with_rank_at_least(1)
        self.values, self.row_splits = values, row_splits
        # The length of every row, if they have one: an int where it is known before a run.
        known = static_int(_uniform)
        self._uniform = _uniform if known is None else known

    if TYPE_CHECKING:

        def __getitem__(self, key: object) -> Any: ...

    @classmethod
    def from_row_splits(
        cls, values: Any, row_splits: Any, name: Name = None, validate: bool = True
    ) -> RaggedTensor:
        """Rows that reach from each split to the next."""
        with name_scope(name, "RaggedFromRowSplits", [values, row_splits]):
            values, splits = _parts(values, row_splits, "row_splits")
            if validate:
                splits = partitions.checked(splits, row_count(values, splits.dtype))
            return cls(values, splits)

    @classmethod
    def from_row_lengths(
        cls, values: Any, row_lengths: Any, name: Name = None, validate: bool = True
    ) -> RaggedTensor:
        """Rows of the given lengths."""
        values, lengths = _parts(values, row_lengths, "row_lengths")
        return cls.from_row_splits(values, partitions.from_lengths(lengths), name, validate)

    @classmethod
    def from_row_starts(
        cls, values: Any, row_starts: Any, name: Name = None, validate: bool = True
    ) -> RaggedTensor:
        """Rows that begin at the given positions."""
        values, starts = _parts(values, row_starts, "row_starts")
        splits = array_ops.concat([starts, [row_count(values, starts.dtype)]], 0)
        return cls.from_row_splits(values, splits, name, validate)

    @classmethod
    def from_row_limits(
        cls, values: Any, row_limits: Any, name: Name = None, validate: bool = True
    ) -> RaggedTensor:
        """Rows that end before the given positions."""
        values, limits = _parts(values, row_limits, "row_limits")
        return cls.from_row_splits(values, array_ops.pad(limits, [[1, 0]]), name, validate)

    @classmethod
    def from_value_rowids(
        cls,
        values: Any,
        value_rowids: Any,
        nrows: Any = None,
        name: Name = None,
        validate: bool = True,
    ) -> RaggedTensor:
        """Rows from the sorted row number of each value."""
        values, ids = _parts(values, value_rowids, "value_rowids")
        splits = partitions.segment_ids_to_row_splits(ids, nrows)
        return cls.from_row_splits(values, splits, name, validate)

    @classmethod
    def from_uniform_row_length(
        cls,
        values: Any,
        uniform_row_length: Any,
        nrows: Any = None,
        validate: bool = True,
        name: Name = None,
    ) -> RaggedTensor:
        """Rows of one length. Only `nrows` can tell how many empty ones there are."""
        with name_scope(name, "RaggedFromUniformRowLength", [values, uniform_row_length]):
            values, length = _parts(values, uniform_row_length, "uniform_row_length", 0)
            total = row_count(values, length.dtype)
            rows = total // math_ops.maximum(length, 1) if nrows is None else nrows
            splits = array_ops.range(math_ops.cast(rows, length.dtype) + 1) * length
            known, size, items = static_int(nrows), static_int(length), _sizes(values)[0]
            if nrows is None and size and items is not None:
                known = items // size
            splits.set_shape([None if known is None else known + 1])
            return cls(values, partitions.checked(splits, total) if validate else splits, length)

    @classmethod
    def from_nested_row_splits(
        cls,
        flat_values: Any,
        nested_row_splits: Sequence[Any],
        name: Name = None,
        validate: bool = True,
    ) -> Any:
        """`from_row_splits` for several axes, outermost first."""
        for splits in reversed(_listed(nested_row_splits)):
            flat_values = cls.from_row_splits(flat_values, splits, name, validate)
        return flat_values

    @classmethod
    def from_nested_row_lengths(
        cls,
        flat_values: Any,
        nested_row_lengths: Sequence[Any],
        name: Name = None,
        validate: bool = True,
    ) -> Any:
        """`from_row_lengths` for several axes, outermost first."""
        for lengths in reversed(_listed(nested_row_lengths)):
            flat_values = cls.from_row_lengths(flat_values, lengths, name, validate)
        return flat_values

    @classmethod
    def from_nested_value_rowids(
        cls,
        flat_values: Any,
        nested_value_rowids: Sequence[Any],
        nested_nrows: Sequence[Any] | None = None,
        name: Name = None,
        validate: bool = True,
    ) -> Any:
        """`from_value_rowids` for several axes, outermost first."""
        all_ids = _listed(nested_value_rowids)
        counts = [None] * len(all_ids) if nested_nrows is None else _listed(nested_nrows)
        for ids, nrows in reversed([*zip(all_ids, counts, strict=True)]):
            flat_values = cls.from_value_rowids(flat_values, ids, nrows, name, validate)
        return flat_values

    @classmethod
    def from_tensor(
        cls,
        tensor: Any,
        lengths: Any = None,
        padding: Any = None,
        ragged_rank: int = 1,
        name: Name = None,
        row_splits_dtype: DTypeLike = dtypes.int64,
    ) -> RaggedTensor:
        """The rows of a dense tensor, cut to `lengths` or without the `padding` at their ends.

        A list of vectors as `lengths` gives those of several axes.
        """
        if lengths is not None and padding is not None:
            raise ValueError("Give lengths or padding, not both")
        is_nested = isinstance(lengths, (list, tuple)) and any(
            hasattr(item, "__len__") and getattr(item, "ndim", 1) != 0 for item in lengths
        )
        if ragged_rank < 1 or (is_nested and ragged_rank not in (1, len(lengths))):
            raise ValueError(f"ragged_rank={ragged_rank} must be positive, and fit the lengths")
        with name_scope(name, "RaggedFromTensor", [tensor, lengths, padding]):
            tensor = convert_to_tensor(tensor, name="tensor")
            if is_nested:
                rows = _cut(with_ragged_rank(tensor, 1, row_splits_dtype), lengths[0])
                if len(lengths) == 1:
                    return rows
                return rows.with_values(cls.from_tensor(rows.values, lengths[1:]))
            rows = with_ragged_rank(tensor, 1, row_splits_dtype)
            if ragged_rank > 1:
                inner = cls.from_tensor(rows.values, lengths, padding, ragged_rank - 1)
                return rows.with_values(inner)
            if padding is not None:
                lengths = _lengths_before_padding(tensor, convert_to_tensor(padding, tensor.dtype))
            return rows if lengths is None else _cut(rows, lengths)

    @classmethod
    def from_sparse(
        cls, st_input: Any, name: Name = None, row_splits_dtype: DTypeLike = dtypes.int64
    ) -> RaggedTensor:
        """The rows of a sparse matrix, each of which is filled from its start without gaps."""
        with name_scope(name, "RaggedFromSparse", [st_input]):
            sparse = SparseTensor.from_value(st_input)
            sparse.shape.with_rank(2)
            splits = partitions.segment_ids_to_row_splits(
                sparse.indices[:, 0], sparse.dense_shape[0]
            )
            is_packed = math_ops.equal(sparse.indices[:, 1], partitions.columns(splits))
            splits = required(splits, is_packed, "The rows of the sparse tensor have gaps")
            rows = _sizes(st_input)[0] if isinstance(st_input, SparseTensor) else None
            splits.set_shape([None if rows is None else rows + 1])
            return cls(sparse.values, math_ops.cast(splits, row_splits_dtype))

    @property
    def shape(self) -> TensorShape:
        """The shape, with None for ragged axes and for sizes that only a run knows."""
        splits = _sizes(self.row_splits)[0]
        outer = [None if splits is None else splits - 1, static_int(self._uniform)]
        return TensorShape(outer).concatenate(self.values.shape[1:])

    @property
    def flat_values(self) -> Tensor:
        """The innermost values."""
        return getattr(self.values, "flat_values", self.values)

    @property
    def nested_row_splits(self) -> tuple[Tensor, ...]:
        """The splits of each ragged axis, outermost first."""
        return tuple(level.row_splits for level in self._levels())

    @property
    def ragged_rank(self) -> int:
        """The number of axes that have splits."""
        return len(self._levels())

    @property
    def uniform_row_length(self) -> Tensor | None:
        """The length of every row, if the tensor was made with one."""
        if self._uniform is None:
            return None
        with name_scope(None, "RaggedRowLength", [self]):
            return math_ops.cast(self._uniform, self.row_splits.dtype)

    def _levels(self) -> list[RaggedTensor]:
        return [self, *(self.values._levels() if isinstance(self.values, RaggedTensor) else ())]

    def nrows(self, out_type: DTypeLike | None = None, name: Name = None) -> Tensor:
        """The number of rows."""
        with name_scope(name, "RaggedNRows", [self]):
            return partitions.count(self.row_splits, out_type or self.row_splits.dtype) - 1

    def row_starts(self, name: Name = None) -> Tensor:
        """Where each row begins in `values`."""
        with name_scope(name, "RaggedRowStarts", [self]):
            return self.row_splits[:-1]

    def row_limits(self, name: Name = None) -> Tensor:
        """Where each row ends in `values`."""
        with name_scope(name, "RaggedRowLimits", [self]):
            return self.row_splits[1:]

    def row_lengths(self, axis: int = 1, name: Name = None) -> Any:
        """The sizes along `axis`, in the shape of the axes before it."""
        axis = positive_axis(axis, self.shape.rank)
        with name_scope(name, "RaggedRowLengths", [self]):
            if axis < 2:
                return partitions.lengths_of(self.row_splits) if axis else self.nrows()
            return self.with_values(with_ragged_rank(self.values, axis - 1).row_lengths(axis - 1))

    def nested_row_lengths(self, name: Name = None) -> tuple[Tensor, ...]:
        """The vector of lengths of each ragged axis."""
        return tuple(level.row_lengths(name=name) for level in self._levels())

    def value_rowids(self, name: Name = None) -> Tensor:
        """The row of each of `values`."""
        with name_scope(name, "RaggedValueRowIds", [self]):
            return partitions.row_ids(self.row_splits)

    def nested_value_rowids(self, name: Name = None) -> tuple[Tensor, ...]:
        """`value_rowids` of each ragged axis."""
        return tuple(level.value_rowids(name) for level in self._levels())

    def bounding_shape(
        self, axis: Any = None, name: Name = None, out_type: DTypeLike | None = None
    ) -> Tensor:
        """The shape of `to_tensor()`, or its sizes at `axis`."""
        with name_scope(name, "RaggedBoundingBox", [self]):
            longest = [
                math_ops.maximum(math_ops.reduce_max(level.row_lengths()), 0)
                if level._uniform is None
                else level.uniform_row_length
                for level in self._levels()
            ]
            inner = array_ops.shape(self.flat_values, out_type=self.row_splits.dtype)[1:]
            shape = array_ops.concat([[self.nrows(), *longest], inner], 0)
            shape = math_ops.cast(shape, out_type or shape.dtype)
            return shape if axis is None else array_ops.gather(shape, axis)

    def with_values(self, new_values: Any) -> RaggedTensor:
        """The same rows of other values."""
        values = as_operand(new_values)
        values.shape[:1].assert_is_compatible_with(self.values.shape[:1])
        return RaggedTensor(values, self.row_splits, self._uniform)

    def with_flat_values(self, new_values: Any) -> RaggedTensor:
        """The same structure around other innermost values."""
        is_deeper = isinstance(self.values, RaggedTensor)
        return self.with_values(
            self.values.with_flat_values(new_values) if is_deeper else new_values
        )

    def with_row_splits_dtype(self, dtype: DTypeLike) -> RaggedTensor:
        """The same tensor with splits of int32 or int64."""
        if self.row_splits.dtype == dtype:
            return self
        splits = as_partition(math_ops.cast(self.row_splits, dtype), "row_splits")
        return RaggedTensor(self.values, splits, self._uniform)

    def merge_dims(self, outer_axis: int, inner_axis: int) -> Any:
        """The tensor with the axes from `outer_axis` to `inner_axis` made one."""
        outer, inner = (positive_axis(axis, self.shape.rank) for axis in (outer_axis, inner_axis))
        if outer > inner:
            raise ValueError(f"outer_axis={outer_axis} comes after inner_axis={inner_axis}")
        merged: Any = self
        for _ in range(inner - outer):
            merged = _merged_with_next(merged, outer)
        return merged

    def to_tensor(self, default_value: Any = None, name: Name = None, shape: Any = None) -> Tensor:
        """The dense form, padded with `default_value`; cut or padded to the sizes of `shape`."""
        with name_scope(name, "RaggedToTensor", [self, default_value, shape]):
            splits, static = self.nested_row_splits, self.shape
            if isinstance(shape, TensorShape):
                shape = None if shape.rank is None else shape.as_list()
            if shape is None:
                shape = -1 if static.rank is None else static.as_list()
            if isinstance(shape, (list, tuple)):
                static.with_rank(len(shape))
                own = _sizes(self) if static.rank else [None] * len(shape)
                wanted = [
                    size if _is_open(given) else given
                    for given, size in zip(shape, own, strict=True)
                ]
                shape = [math_ops.cast(-1 if n is None else n, dtypes.int64) for n in wanted]
                static = TensorShape([*map(static_int, wanted)])
            else:
                static = TensorShape(None)
            if default_value is None:
                default_value = array_ops.zeros([], self.dtype)
            dense = raw_ops.RaggedTensorToTensor(
                shape=convert_to_tensor(shape, dtype_hint=dtypes.int64),
                values=self.flat_values,
                default_value=convert_to_tensor(default_value, self.dtype, "default_value"),
                row_partition_tensors=splits,
                row_partition_types=["ROW_SPLITS"] * len(splits),
            )
            dense.set_shape(static)
            return dense

    def to_sparse(self, name: Name = None) -> SparseTensor:
        """The same values at the same positions of a sparse tensor."""
        with name_scope(name, "RaggedToSparse", [self]):
            parts = raw_ops.RaggedTensorToSparse(
                rt_nested_splits=self.nested_row_splits, rt_dense_values=self.flat_values
            )
            return SparseTensor(*parts)

    def _as_value(self) -> RaggedTensorValue:
        parts: Any = self._nest_components()
        if not all(hasattr(part, "numpy") for part in parts):
            raise ValueError("This RaggedTensor has no value yet: run it in a Session")
        return nested_value(*(part.numpy() for part in parts))

    def to_list(self) -> list[Any]:
        """Nested lists of Python values. Needs eager execution."""
        return self._as_value().to_list()

    def numpy(self) -> np.ndarray:
        """An array; of arrays, along each axis whose rows differ. Needs eager execution."""
        value = self._as_value()
        array = value.flat_values
        for splits in reversed(value.nested_row_splits):
            lengths = np.diff(splits)
            if (lengths == lengths[:1]).all():
                array = array.reshape(len(lengths), lengths[:1].sum(), *array.shape[1:])
            else:
                rows = (array[start:end] for start, end in itertools.pairwise(splits))
                array = np.fromiter(rows, object, len(lengths))
        return array

    def consumers(self) -> list[Any]:
        """The operations that take a component."""
        return [op for part in self._nest_components() for op in part.consumers()]

    def _nest_components(self) -> tuple[Tensor, ...]:
        return self.flat_values, *self.nested_row_splits

    def _with_nest_components(self, components: Sequence[Any]) -> Any:
        if all(isinstance(component, np.ndarray) for component in components):
            return nested_value(*components)
        return assembled(components, [static_int(level._uniform) for level in self._levels()])

    def __bool__(self) -> bool:
        raise TypeError("A RaggedTensor has no truth value: use `is not None`, or tf.reduce_any")

    def __repr__(self) -> str:
        if not hasattr(self.row_splits, "numpy") or not hasattr(self.flat_values, "numpy"):
            return f"tf.RaggedTensor(values={self.values}, row_splits={self.row_splits})"
        with np.printoptions(formatter={"all": _text}):
            return f"<tf.RaggedTensor {_text(self.numpy())}>"


def _text(item: object) -> str:
    return np.array2string(item, separator=", ") if isinstance(item, np.ndarray) else str(item)


def _sizes(tensor: Any) -> list[int | None]:
    return tensor.shape.as_list() if tensor.shape.rank else [None]


def _is_open(size: Any) -> bool:
    return size is None or (not isinstance(size, Tensor) and size == -1)


def _listed(nested: Sequence[Any]) -> Sequence[Any]:
    if isinstance(nested, Tensor):
        raise TypeError("Give a list with one item for each ragged axis, not a tensor")
    return list(nested)


def _parts(values: Any, partition: Any, what: str, rank: int = 1) -> tuple[Any, Tensor]:
    with name_scope(None, "RaggedParts", [values, partition]):
        values = as_operand(values)
        return values, as_partition(partition, what, rank, splits_dtype(values))


def _cut(rows: RaggedTensor, lengths: Any) -> RaggedTensor:
    """The start of each row."""
    starts = rows.row_starts()
    lengths = math_ops.cast(as_partition(lengths, "lengths"), starts.dtype)
    lengths = array_ops.reshape(lengths, array_ops.shape(starts))
    splits, kept = partitions.ranges(starts, math_ops.minimum(starts + lengths, rows.row_limits()))
    splits.set_shape(rows.row_splits.shape)
    return RaggedTensor(array_ops.gather(rows.values, kept), splits)


def _lengths_before_padding(tensor: Tensor, padding: Tensor) -> Tensor:
    inner_axes = array_ops.range(2, array_ops.rank(tensor))
    is_kept = math_ops.reduce_any(math_ops.not_equal(tensor, padding), inner_axes)
    ends = math_ops.to_int64(is_kept) * (array_ops.range(partitions.count(tensor, "int64", 1)) + 1)
    return math_ops.maximum(math_ops.reduce_max(ends, 1), 0)


def _merged_with_next(tensor: Any, axis: int) -> Any:
    if not isinstance(tensor, RaggedTensor):
        shape, static = array_ops.shape(tensor), tensor.shape
        sizes = [shape[:axis], [shape[axis] * shape[axis + 1]], shape[axis + 2 :]]
        merged = array_ops.reshape(tensor, array_ops.concat(sizes, 0))
        size = static[axis : axis + 2].num_elements()
        merged.set_shape(static[:axis].concatenate([size]).concatenate(static[axis + 2 :]))
        return merged
    if axis != 1:
        return (
            tensor.with_values(_merged_with_next(tensor.values, axis - 1))
            if axis
            else tensor.values
        )
    inner = with_ragged_rank(tensor.values, 1, tensor.row_splits.dtype)
    return RaggedTensor(inner.values, array_ops.gather(inner.row_splits, tensor.row_splits))


def assembled(components: Sequence[Any], row_lengths: Sequence[int | None]) -> Any:
    """The tensor of flat values and splits, given the length of each axis that has one."""
    tensor = convert_to_tensor(components[0])
    for splits, length in reversed([*zip(components[1:], row_lengths, strict=True)]):
        tensor = RaggedTensor(tensor, as_partition(splits, "row_splits"), length)  # type: ignore[assignment]
    return tensor


def as_operand(value: Any, dtype_hint: DTypeLike | None = None) -> Any:
    """`value` as a ragged tensor if it is one or the value of one, and else as a dense tensor."""
    if isinstance(value, RaggedTensorValue):
        splits = as_partition(value.row_splits, "row_splits")
        return RaggedTensor(as_operand(value.values, dtype_hint), splits)
    if isinstance(value, RaggedTensor):
        return value
    return convert_to_tensor(value, dtype_hint=dtype_hint)


def splits_dtype(*tensors: Any) -> dtypes.DType:
    """The dtype of splits that suits all of `tensors`."""
    found = {tensor.row_splits.dtype for tensor in tensors if isinstance(tensor, RaggedTensor)}
    return found.pop() if len(found) == 1 else dtypes.int64


def known_rank(tensor: Any) -> int:
    rank = tensor.shape.rank
    if rank is None:
        raise ValueError(f"The rank of {tensor!r:.200} must be known here: use tf.ensure_shape")
    return rank


def ragged_rank_of(tensor: Any) -> int:
    return tensor.ragged_rank if isinstance(tensor, RaggedTensor) else 0


def row_count(tensor: Any, dtype: DTypeLike) -> Tensor:
    """The first size of a ragged or dense tensor."""
    is_ragged = isinstance(tensor, RaggedTensor)
    return tensor.nrows(dtype) if is_ragged else partitions.count(tensor, dtype)


def with_ragged_rank(tensor: Any, least: int, dtype: DTypeLike | None = None) -> Any:
    """The same tensor with splits, of `dtype`, for at least `least` axes."""
    dtype = dtype or splits_dtype(tensor)
    if isinstance(tensor, RaggedTensor):
        rows = tensor.with_row_splits_dtype(dtype)
    elif least > 0:
        tensor.shape.with_rank_at_least(2)
        nrows, length = (partitions.count(tensor, dtype, axis) for axis in (0, 1))
        values = _merged_with_next(tensor, 0)
        rows = RaggedTensor.from_uniform_row_length(values, length, nrows, validate=False)
    else:
        return tensor
    return rows.with_values(with_ragged_rank(rows.values, least - 1, dtype))


def _refuse_conversion(value: Ragged, **_: object) -> Tensor:
    raise ValueError(
        "This function needs a dense tensor, not a RaggedTensor: pad it with .to_tensor(), "
        "or apply the function to its values with tf.ragged.map_flat_values"
    )


register_tensor_conversion_function(Ragged, _refuse_conversion)
