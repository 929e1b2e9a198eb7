"""Matrix and tensor products."""

from __future__ import annotations

import math
import string
from typing import Any

import numpy as np

from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.static_value import get_static_value
from tinytf._core.tensor import Tensor
from tinytf._ops import creation, shapes
from tinytf._ops.arguments import Name, positive_axis, rank_of
from tinytf._ops.elementwise import cast, conj
from tinytf._ops.joining import concat
from tinytf._values.operand import Operand


def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    output_type: Any = None,
    grad_a: bool = False,
    grad_b: bool = False,
    name: Name = None,
) -> Tensor:
    """The product of matrices, or of batches of them. The `sparse` and `grad` flags are hints."""
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        raise ValueError("An operand cannot be both transposed and adjoint")
    with name_scope(name, "MatMul", (a, b)) as scope:
        a = convert_to_tensor(a, name="a")
        b = convert_to_tensor(b, name="b", dtype_hint=a.dtype)
        if output_type is not None:
            a, b = cast(a, output_type), cast(b, output_type)
        ranks = rank_of(a), rank_of(b)
        if any(rank is None or rank > 2 for rank in ranks):
            return raw_ops.BatchMatMulV2(
                x=conj(a) if transpose_a else a,
                y=conj(b) if transpose_b else b,
                adj_x=bool(transpose_a or adjoint_a),
                adj_y=bool(transpose_b or adjoint_b),
                name=scope,
            )
        return raw_ops.MatMul(
            a=conj(a) if adjoint_a else a,
            b=conj(b) if adjoint_b else b,
            transpose_a=bool(transpose_a or adjoint_a),
            transpose_b=bool(transpose_b or adjoint_b),
            name=scope,
        )


def matvec(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: Name = None,
) -> Tensor:
    """The product of matrices and vectors."""
    with name_scope(name, "MatVec", [a, b]):
        column = shapes.expand_dims(b, -1)
        return shapes.squeeze(matmul(a, column, transpose_a, adjoint_a=adjoint_a), -1)


def _as_matrix(tensor: Tensor, axes: Any, axes_first: bool) -> tuple[Tensor, Any]:
    """`tensor` with `axes` merged into one and the others into another; the others' sizes."""
    rank = rank_of(tensor)
    if rank is None or isinstance(axes, Operand):
        count, shape = shapes.rank(tensor), shapes.shape(tensor)
        axes = shapes.checked_axes(shapes.reshape(convert_to_tensor(axes, "int32"), [-1]), count)
        free = raw_ops.ListDiff(x=creation.range(count), y=axes)[0]
        groups = [axes, free] if axes_first else [free, axes]
        taken = [raw_ops.GatherV2(params=shape, indices=group, axis=0) for group in groups]
        merged = [raw_ops.Prod(input=sizes, axis=0) for sizes in taken]
        return shapes.reshape(shapes.transpose(tensor, concat(groups, 0)), merged), taken[
            axes_first
        ]
    axes = [positive_axis(axis, rank) for axis in axes]
    free = [axis for axis in range(rank) if axis not in axes]
    groups = [axes, free] if axes_first else [free, axes]
    sizes = shapes.sizes_or_tensors(tensor)
    if groups[0] + groups[1] != list(range(rank)):
        tensor = shapes.transpose(tensor, groups[0] + groups[1])
    if (len(axes), len(free)) != (1, 1):
        inner = math.prod(sizes[axis] for axis in axes)
        is_known = isinstance(inner, int) and inner > 0
        outer = -1 if is_known else math.prod(sizes[axis] for axis in free)
        tensor = shapes.reshape(tensor, [inner, outer] if axes_first else [outer, inner])
    return tensor, [sizes[axis] for axis in free]


def _contracted_axes(a: Tensor, axes: Any) -> tuple[Any, Any]:
    if isinstance(axes, Operand):
        known = get_static_value(axes)
        if known is None:
            return axes[0], axes[1]
        axes = known.tolist()
    if isinstance(axes, (int, np.integer)):
        rank = rank_of(a)
        if axes < 0 or (rank is not None and axes > rank):
            raise ValueError(f"Cannot contract {axes} axes of a tensor of the shape {a.shape}")
        return list(range(-axes, 0)), list(range(axes))
    if len(axes) != 2:
        raise ValueError(f"axes must be an integer or a pair, not {axes}")
    first, second = (np.atleast_1d(side).tolist() for side in axes)
    if len(first) != len(second):
        raise ValueError(f"The axes {first} and {second} differ in number")
    return first, second


def tensordot(a: Any, b: Any, axes: Any, name: Name = None) -> Tensor:
    """Sums products over a pair of lists of axes, or over the last and first `axes` axes."""
    with name_scope(name, "Tensordot", [a, b, axes]) as scope:
        a, b = convert_to_tensor(a, name="a"), convert_to_tensor(b, name="b")
        a_axes, b_axes = _contracted_axes(a, axes)
        (left, rows), (right, columns) = _as_matrix(a, a_axes, False), _as_matrix(b, b_axes, True)
        if isinstance(rows, list) and isinstance(columns, list):
            if len(rows) == len(columns) == 1:
                return matmul(left, right, name=scope)
            shape: Any = rows + columns
        else:
            shape = concat([convert_to_tensor(part, "int32") for part in (rows, columns)], 0)
        return shapes.reshape(matmul(left, right), shape, scope)


def einsum(equation: str, *inputs: Any, optimize: Any = "greedy", name: Name = None) -> Tensor:
    """A sum of products in Einstein's notation. Operands are contracted from the left."""
    equation = equation.replace(" ", "")
    left, arrow, output = equation.partition("->")
    terms = left.split(",")
    if not set("".join([*terms, output]).replace("...", "")) <= set(string.ascii_letters):
        raise ValueError(f"{equation!r} is no einsum equation: use letters, commas, ... and ->")
    if len(terms) != len(inputs):
        raise ValueError(f"{equation!r} has {len(terms)} operands, but got {len(inputs)}")
    if not arrow:
        once = sorted(label for label in left if label.isalpha() and left.count(label) == 1)
        output = "..." * ("..." in left) + "".join(once)
    labels = output.replace("...", "")
    if len(set(labels)) < len(labels) or not set(labels) <= set(left):
        raise ValueError(f"Each output label of {equation!r} must come from an input, and once")
    with name_scope(name, "einsum", [inputs]):
        operands = list(inputs)
        while len(operands) > 2:
            pair, later = terms[0] + terms[1], "".join(terms[2:]) + output
            kept = (label for label in dict.fromkeys(pair) if label.isalpha() and label in later)
            term = "..." * ("..." in pair) + "".join(kept)
            step = f"{terms[0]},{terms[1]}->{term}"
            operands[:2], terms[:2] = [raw_ops.Einsum(inputs=operands[:2], equation=step)], [term]
        return raw_ops.Einsum(inputs=operands, equation=f"{','.join(terms)}->{output}")
