"""Reading and changing shapes, and ops that pass a value on."""

from __future__ import annotations

import math
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.composite import SPARSE_TYPES, Composite, IndexedSlices, SparseTensor
from tinytf._core.conversion import constant, convert_to_tensor
from tinytf._core.dispatch import takes_ragged
from tinytf._core.scopes import control_dependencies, name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops.arguments import Name, either, full_sizes, rank_of, thin
from tinytf._ops.elementwise import cast
from tinytf._values.operand import Operand
from tinytf.tensor_shape import TensorShape, as_shape

broadcast_to = thin("BroadcastTo", "input shape", "`input` repeated to fill `shape`.")
identity_n = thin("IdentityN", "input", "Tensors with the same values as those of a list.")
check_numerics = takes_ragged("unary")(
    thin("CheckNumerics", "tensor message", "`tensor`, or an error if not finite.")
)


def required(tensor: Any, condition: Any, *complaint: Any) -> Tensor:
    """`tensor`, or a run's error that shows `complaint`, unless all of `condition` is true."""
    holds = raw_ops.All(input=raw_ops.Reshape(tensor=condition, shape=[-1]), axis=0)
    with control_dependencies([raw_ops.Assert(condition=holds, data=complaint, summarize=8)]):
        return identity(tensor)


def with_same_sizes(tensor: Tensor, sizes: Any, other_sizes: Any, what: str) -> Tensor:
    """`tensor`, or a run's error unless two vectors of sizes are equal."""
    # With its length in front, a vector of one size does not broadcast.
    counted = [
        raw_ops.ConcatV2(values=[shape(part), part], axis=0) for part in (sizes, other_sizes)
    ]
    is_same = raw_ops.Equal(x=counted[0], y=counted[1], incompatible_shape_error=False)
    return required(tensor, is_same, f"{what} do not match:", sizes, other_sizes)


def checked_axes(axes: Any, count: Any) -> Tensor:
    """Axes of a rank that only a run knows, counted from the front. One out of range fails."""
    axes = cast(axes, dtypes.int32)
    fits = (axes >= -count) & (axes < count)
    return required(axes, fits, "axis", axes, "is out of range for rank", count) % count


@takes_ragged("unary")
def identity(input: Any, name: Name = None) -> Any:
    """A tensor with the same value."""
    if isinstance(input, SparseTensor):
        return SparseTensor(*map(identity, (input.indices, input.values, input.dense_shape)))
    if isinstance(input, IndexedSlices):
        return IndexedSlices(identity(input.values), identity(input.indices), input.dense_shape)
    return raw_ops.Identity(input=input, name=name)


@takes_ragged("unary")
def stop_gradient(input: Any, name: Name = None) -> Any:
    """The same value, which gradients treat as a constant."""
    if isinstance(input, SparseTensor):
        return input.with_values(stop_gradient(input.values, name))
    return raw_ops.StopGradient(input=input, name=name)


def ensure_shape(x: Any, shape: Any, name: Name = None) -> Tensor:
    """`x` with the static shape `shape`, which each run checks."""
    return raw_ops.EnsureShape(input=x, shape=shape, name=name)


def shape(input: Any, name: Name = None, out_type: Any = None) -> Tensor:
    """The shape as a vector."""
    out_type = dtypes.int32 if out_type is None else out_type
    with name_scope(name, "Shape", [input]) as scope:
        if isinstance(input, SPARSE_TYPES):
            return cast(input.dense_shape, out_type)
        input = convert_to_tensor(input)
        if (sizes := full_sizes(input)) is not None:
            return constant(sizes, out_type, name=scope)
        return raw_ops.Shape(input=input, out_type=out_type, name=scope)


def shape_n(input: Any, out_type: Any = dtypes.int32, name: Name = None) -> list[Tensor]:
    """The shape of each tensor of a list."""
    return raw_ops.ShapeN(input=input, out_type=out_type, name=name)


@takes_ragged("size")
def size(input: Any, name: Name = None, out_type: Any = None) -> Tensor:
    """The number of elements."""
    out_type = dtypes.int32 if out_type is None else out_type
    with name_scope(name, "Size", [input]) as scope:
        if isinstance(input, SPARSE_TYPES):
            return raw_ops.Prod(input=cast(input.dense_shape, out_type), axis=0, name=scope)
        input = convert_to_tensor(input)
        if (sizes := full_sizes(input)) is not None:
            return constant(math.prod(sizes), out_type, name=scope)
        return raw_ops.Size(input=input, out_type=out_type, name=scope)


@takes_ragged("rank")
def rank(input: Any, name: Name = None) -> Tensor:
    """The number of axes."""
    with name_scope(name, "Rank", [input]) as scope:
        if isinstance(input, SPARSE_TYPES):
            return raw_ops.Size(input=input.dense_shape, name=scope)
        input = convert_to_tensor(input)
        if (known := rank_of(input)) is not None:
            return constant(known, dtypes.int32, name=scope)
        return raw_ops.Rank(input=input, name=scope)


def sizes_or_tensors(tensor: Tensor) -> list[Any]:
    """Each size of a tensor of known rank: an int where it is known, else a scalar tensor."""
    sizes = tensor._sizes()
    if sizes is None:
        raise ValueError(f"The rank of {tensor!r} must be known: use set_shape")
    if None not in sizes:
        return sizes
    dynamic = shape(tensor)
    return [dynamic[axis] if known is None else known for axis, known in enumerate(sizes)]


def shape_tensor(shape: Any) -> Tensor:
    """A shape argument as a tensor. An empty list gives int32, not float32."""
    is_empty = isinstance(shape, (list, tuple)) and not shape
    return convert_to_tensor(shape, dtypes.int32 if is_empty else None, "shape")


def reshape(tensor: Any, shape: Any, name: Name = None) -> Tensor:
    """The same elements in another shape, one of whose sizes may be -1."""
    return raw_ops.Reshape(tensor=tensor, shape=shape, name=name)


@takes_ragged("expand_dims")
def expand_dims(input: Any, axis: Any = None, name: Name = None, dim: Any = None) -> Tensor:
    """`input` with a new axis of size 1."""
    axis = either("axis", axis, "dim", dim)
    if axis is None:
        raise ValueError("expand_dims needs an axis")
    return raw_ops.ExpandDims(input=input, axis=axis, name=name)


@takes_ragged("squeeze")
def squeeze(input: Any, axis: Any = None, name: Name = None, squeeze_dims: Any = None) -> Tensor:
    """`input` without the given axes of size 1, or without all of them."""
    axis = either("axis", axis, "squeeze_dims", squeeze_dims)
    if axis is not None and not hasattr(axis, "__iter__"):
        axis = [axis]
    return raw_ops.Squeeze(input=input, axis=axis, name=name)


def transpose(
    a: Any, perm: Any = None, name: Name = "transpose", conjugate: bool = False
) -> Tensor:
    """`a` with its axes in the order `perm`; by default reversed."""
    with name_scope(name, "transpose", [a]) as scope:
        a = convert_to_tensor(a, name="a")
        if perm is None:
            known = rank_of(a)
            if known is None:
                perm = raw_ops.Range(start=raw_ops.Rank(input=a) - 1, limit=-1, delta=-1)
            else:
                perm = list(range(known - 1, -1, -1))
        op = raw_ops.ConjugateTranspose if conjugate and a.dtype.is_complex else raw_ops.Transpose
        return op(x=a, perm=perm, name=scope)


def matrix_transpose(a: Any, name: Name = "matrix_transpose", conjugate: bool = False) -> Tensor:
    """`a` with its last two axes swapped."""
    with name_scope(name, "matrix_transpose", [a]):
        a = convert_to_tensor(a, name="a")
        known = rank_of(a)
        if known is None:
            count = rank(a)
            batch = raw_ops.Range(start=0, limit=count - 2, delta=1)
            perm = raw_ops.ConcatV2(values=[batch, [count - 1, count - 2]], axis=0)
        elif known < 2:
            raise ValueError(f"a must have at least 2 axes, but has the shape {a.shape}")
        else:
            perm = [*range(known - 2), known - 1, known - 2]
        return transpose(a, perm, conjugate=conjugate)


def broadcast_dynamic_shape(shape_x: Any, shape_y: Any) -> Tensor:
    """The shape that two shape vectors broadcast to."""
    return raw_ops.BroadcastArgs(s0=shape_x, s1=shape_y)


def broadcast_static_shape(shape_x: Any, shape_y: Any) -> TensorShape:
    """The `TensorShape` that two broadcast to."""
    shape_x, shape_y = as_shape(shape_x), as_shape(shape_y)
    if shape_x.rank is None or shape_y.rank is None:
        return TensorShape(None)
    padding = shape_x.rank - shape_y.rank
    sizes = []
    for pair in zip(
        [1] * -padding + shape_x.as_list(), [1] * padding + shape_y.as_list(), strict=True
    ):
        fixed = set(pair) - {1, None}
        if len(fixed) > 1:
            raise ValueError(f"The shapes {shape_x} and {shape_y} do not broadcast")
        sizes.append(fixed.pop() if fixed else None if None in pair else 1)
    return TensorShape(sizes)


def is_tensor(x: Any) -> bool:
    """Whether `x` is a tensor, a variable, a sparse tensor or `IndexedSlices`."""
    return isinstance(x, (Operand, Composite))


def is_symbolic_tensor(tensor: Any) -> bool:
    """Whether `tensor` belongs to a graph, and so has no value yet."""
    return isinstance(tensor, Tensor) and not tensor.graph._is_eager
