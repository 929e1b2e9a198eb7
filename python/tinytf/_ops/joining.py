"""Joining, splitting, padding and rearranging tensors."""

from __future__ import annotations

from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.dispatch import takes_ragged
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import shapes
from tinytf._ops.arguments import Name, check_kind, either, positive_axis, rank_of, thin
from tinytf._values.operand import Operand
from tinytf.tensor_shape import Dimension

tile = takes_ragged("tile")(
    thin("Tile", "input multiples", "`input` repeated `multiples` times along each axis.")
)
reverse = takes_ragged("reverse")(
    thin("ReverseV2", "tensor axis", "`tensor` reversed along a list of axes.")
)
roll = thin("Roll", "input shift axis", "`input` shifted along axes, wrapping around.")
invert_permutation = thin("InvertPermutation", "x", "The permutation that undoes `x`.")
dynamic_partition = thin(
    "DynamicPartition", "data partitions num_partitions", "Deals rows into a list of tensors."
)
dynamic_stitch = thin("DynamicStitch", "indices data", "Interleaves the rows of several tensors.")
space_to_batch_nd = thin(
    "SpaceToBatchND", "input block_shape paddings", "Pads, then moves spatial blocks to the batch."
)
batch_to_space_nd = thin(
    "BatchToSpaceND", "input block_shape crops", "Undoes `space_to_batch_nd`, then crops."
)


@takes_ragged("stack")
def stack(values: Any, axis: int = 0, name: Name = "stack") -> Tensor:
    """Tensors of one shape, joined along a new axis."""
    if axis == 0:
        return convert_to_tensor(values, name=name)
    if not isinstance(values, (list, tuple)):
        values = list(values)
    return raw_ops.Pack(values=values, axis=axis, name=name)


def parallel_stack(values: Any, name: Name = "parallel_stack") -> Tensor:
    """`stack` along the first axis."""
    return stack(values, 0, name)


def unstack(value: Any, num: Any = None, axis: int = 0, name: Name = "unstack") -> list[Tensor]:
    """The list of the slices along `axis`."""
    if num is None:
        value = convert_to_tensor(value)
        sizes = value._sizes()
        num = None if sizes is None else sizes[positive_axis(axis, len(sizes))]
        if num is None:
            raise ValueError(f"Cannot infer `num` from the shape {value.shape}: pass it")
    return raw_ops.Unpack(value=value, num=int(num), axis=axis, name=name) if int(num) else []


@takes_ragged("concat")
def concat(values: Any, axis: Any, name: Name = "concat") -> Tensor:
    """Tensors joined along an existing axis."""
    if isinstance(values, int) and isinstance(axis, (list, tuple)):
        raise ValueError("concat takes the tensors first, and then the axis: swap the arguments")
    if not isinstance(values, (list, tuple)):
        values = [values]
    if len(values) > 1 or not values:
        return raw_ops.ConcatV2(values=values, axis=axis, name=name)
    with name_scope(name, "concat", values) as scope:
        convert_to_tensor(axis, dtypes.int32, "concat_dim").shape.assert_has_rank(0)
        return shapes.identity(values[0], scope)


def split(
    value: Any, num_or_size_splits: Any, axis: Any = 0, num: Any = None, name: Name = "split"
) -> list[Tensor]:
    """`value` cut along `axis` into a number of equal parts, or into parts of the given sizes."""
    if isinstance(num_or_size_splits, (int, np.integer, Dimension)):
        return raw_ops.Split(axis=axis, value=value, num_split=int(num_or_size_splits), name=name)
    parts = convert_to_tensor(num_or_size_splits)
    sizes = parts._sizes()
    if sizes == []:
        raise ValueError("The number of parts must be a Python int, not a tensor")
    if num is None and (num := sizes[0] if sizes else None) is None:
        raise ValueError(f"Cannot infer `num` from sizes of the shape {parts.shape}: pass it")
    return raw_ops.SplitV(value=value, size_splits=parts, axis=axis, num_split=num, name=name)


def pad(
    tensor: Any, paddings: Any, mode: str = "CONSTANT", name: Name = None, constant_values: Any = 0
) -> Tensor:
    """`tensor` with a border before and after each axis: CONSTANT, REFLECT or SYMMETRIC."""
    mode = mode.upper()
    if mode in ("REFLECT", "SYMMETRIC"):
        return raw_ops.MirrorPad(input=tensor, paddings=paddings, mode=mode, name=name)
    if mode != "CONSTANT":
        raise ValueError(f"mode must be CONSTANT, REFLECT or SYMMETRIC, not {mode!r}")
    is_plain = not isinstance(constant_values, Operand) and np.ndim(constant_values) == 0
    if is_plain and constant_values in (0, "", b""):
        return raw_ops.Pad(input=tensor, paddings=paddings, name=name)
    return raw_ops.PadV2(
        input=tensor, paddings=paddings, constant_values=constant_values, name=name
    )


def reverse_sequence(
    input: Any,
    seq_lengths: Any,
    seq_axis: int | None = None,
    batch_axis: int | None = None,
    name: Name = None,
    seq_dim: int | None = None,
    batch_dim: int | None = None,
) -> Tensor:
    """Reverses the first `seq_lengths[i]` steps of each sequence `i` of a batch."""
    return raw_ops.ReverseSequence(
        input=input,
        seq_lengths=seq_lengths,
        seq_dim=either("seq_axis", seq_axis, "seq_dim", seq_dim),
        batch_dim=either("batch_axis", batch_axis, "batch_dim", batch_dim),
        name=name,
    )


def repeat(input: Any, repeats: Any, axis: int | None = None, name: Name = None) -> Tensor:
    """Each slice along `axis`, or each element, `repeats` times in a row."""
    with name_scope(name, "Repeat", [input, repeats]) as scope:
        input = convert_to_tensor(input, name="data")
        if axis is None or rank_of(input) == 0:
            input, axis = shapes.reshape(input, [-1]), 0
        axis = positive_axis(axis, rank_of(input))
        repeats = convert_to_tensor(repeats, name="repeats", dtype_hint=dtypes.int32)
        check_kind(repeats, "integer", "repeats")
        repeats.shape.with_rank_at_most(1)
        known = repeats._partial_ints()
        size = None if (sizes := input._sizes()) is None else sizes[axis]
        counts = raw_ops.Cast(x=repeats, DstT=dtypes.int32)
        counts = shapes.broadcast_to(counts, [shapes.shape(input)[axis]])
        ends = shapes.reshape(raw_ops.Cumsum(x=counts, axis=0), [1, -1])
        positions = raw_ops.Range(start=0, limit=raw_ops.Sum(input=counts, axis=0), delta=1)
        sources = raw_ops.UpperBound(sorted_inputs=ends, values=shapes.reshape(positions, [1, -1]))
        sources = shapes.reshape(sources, [-1])
        if known is not None and None not in known and size is not None:
            sources.set_shape([int(np.broadcast_to(np.array(known, int), size).sum())])
        return raw_ops.GatherV2(params=input, indices=sources, axis=axis, name=scope)


def space_to_depth(
    input: Any, block_size: int, name: Name = None, data_format: str = "NHWC"
) -> Tensor:
    """Moves square blocks of pixels into the channels."""
    return raw_ops.SpaceToDepth(
        input=input, block_size=block_size, data_format=data_format, name=name
    )


def depth_to_space(
    input: Any, block_size: int, name: Name = None, data_format: str = "NHWC"
) -> Tensor:
    """Spreads channels over square blocks of pixels."""
    return raw_ops.DepthToSpace(
        input=input, block_size=block_size, data_format=data_format, name=name
    )


def required_space_to_batch_paddings(
    input_shape: Any, block_shape: Any, base_paddings: Any = None, name: Name = None
) -> tuple[Tensor, Tensor]:
    """The paddings that make sizes multiples of a block's, and the crops that undo them."""
    with name_scope(name, "required_space_to_batch_paddings", [input_shape, block_shape]):
        sizes, block = (convert_to_tensor(x, dtypes.int32) for x in (input_shape, block_shape))
        zeros = block * 0
        base = stack([zeros, zeros], 1) if base_paddings is None else base_paddings
        base = convert_to_tensor(base, dtypes.int32)
        crops = stack([zeros, -(sizes + base[:, 0] + base[:, 1]) % block], 1)
        return base + crops, crops


def space_to_batch(
    input: Any, paddings: Any, block_size: Any = None, name: Name = None, block_shape: Any = None
) -> Tensor:
    """`space_to_batch_nd` with a square block."""
    size = either("block_shape", block_shape, "block_size", block_size)
    return space_to_batch_nd(input, [size, size], paddings, name)


def batch_to_space(
    input: Any, crops: Any, block_size: Any, name: Name = None, block_shape: Any = None
) -> Tensor:
    """`batch_to_space_nd` with a square block."""
    size = either("block_shape", block_shape, "block_size", block_size)
    return batch_to_space_nd(input, [size, size], crops, name)
