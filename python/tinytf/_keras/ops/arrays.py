"""Making, shaping, joining and indexing tensors."""

from __future__ import annotations

import builtins
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tinytf import dtypes, nest
from tinytf._core.tensor import Tensor
from tinytf._flow import conditionals, loops
from tinytf._keras.ops.backend import get_value, standardize_dtype
from tinytf._keras.ops.promotion import convert_to_tensor, promoted
from tinytf._ops import array_ops, math_ops, matrices, ordering
from tinytf._ops.arguments import positive_axis


def array(x: Any, dtype: Any = None) -> Tensor:
    """`x` as a tensor."""
    return convert_to_tensor(x, dtype)


def convert_to_numpy(x: Any) -> Any:
    """The value of a tensor or variable."""
    return np.asarray(get_value(x))


def cast(x: Any, dtype: Any) -> Tensor:
    """`x` in another dtype."""
    return convert_to_tensor(x, standardize_dtype(dtype))


def shape(x: Any) -> tuple[Any, ...]:
    """The sizes: integers where they are known, and else tensors."""
    return tuple(array_ops.sizes_or_tensors(convert_to_tensor(x)))


def ndim(x: Any) -> int:
    """The number of axes."""
    return len(convert_to_tensor(x).shape)


def size(x: Any) -> Tensor:
    """The number of elements."""
    return array_ops.size(x)


def copy(x: Any) -> Tensor:
    """A tensor with the value of `x`."""
    return array_ops.identity(x)


def stop_gradient(variable: Any) -> Tensor:
    """The same value, through which no gradient flows."""
    return array_ops.stop_gradient(variable)


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Tensor:
    """A tensor of one value, by default of `floatx`."""
    return array_ops.broadcast_to(cast(fill_value, dtype), nest.flatten(shape))


def full_like(x: Any, fill_value: Any, dtype: Any = None) -> Tensor:
    """A tensor of one value, with the shape of `x`."""
    return full(shape(x), fill_value, dtype or convert_to_tensor(x).dtype)


def zeros(shape: Any, dtype: Any = None) -> Tensor:
    """Zeros, by default of `floatx`."""
    return array_ops.zeros(shape, standardize_dtype(dtype))


def ones(shape: Any, dtype: Any = None) -> Tensor:
    """Ones, by default of `floatx`."""
    return array_ops.ones(shape, standardize_dtype(dtype))


def zeros_like(x: Any, dtype: Any = None) -> Tensor:
    """Zeros, with the shape of `x`."""
    return array_ops.zeros_like(x, dtype)


def ones_like(x: Any, dtype: Any = None) -> Tensor:
    """Ones, with the shape of `x`."""
    return array_ops.ones_like(x, dtype)


def arange(start: Any, stop: Any = None, step: Any = None, dtype: Any = None) -> Tensor:
    """The numbers from `start` to before `stop`; or from 0 to before `start`."""
    bounds = (0, start) if stop is None else (start, stop)
    start, stop, step = promoted(*bounds, 1 if step is None else step)
    return convert_to_tensor(array_ops.range(start, stop, step), dtype)


def reshape(x: Any, newshape: Any) -> Tensor:
    """The elements in another shape."""
    return array_ops.reshape(x, [newshape] if isinstance(newshape, int) else newshape)


def ravel(x: Any) -> Tensor:
    """All the elements, as a vector."""
    return array_ops.reshape(x, [-1])


def broadcast_to(x: Any, shape: Any) -> Tensor:
    """`x` repeated to fill a shape."""
    return array_ops.broadcast_to(x, shape)


def expand_dims(x: Any, axis: Any) -> Tensor:
    """`x` with new axes of size 1."""
    axes = nest.flatten(axis)
    if len(axes) > 1:
        axes = sorted(positive_axis(it, ndim(x) + len(axes)) for it in axes)
    for position in axes:
        x = array_ops.expand_dims(x, position)
    return x


def squeeze(x: Any, axis: Any = None) -> Tensor:
    """`x` without some, or all, of its axes of size 1."""
    return array_ops.squeeze(x, axis)


def transpose(x: Any, axes: Any = None) -> Tensor:
    """`x` with its axes in another order, by default reversed."""
    return array_ops.transpose(x, axes and [positive_axis(it, len(axes)) for it in axes])


def moveaxis(x: Any, source: Any, destination: Any) -> Tensor:
    """`x` with some axes in new places."""
    # An empty array whose sizes number its axes.
    numbered = np.empty(range(ndim(x)))
    return array_ops.transpose(x, np.moveaxis(numbered, source, destination).shape)


def swapaxes(x: Any, axis1: int, axis2: int) -> Tensor:
    """`x` with two axes exchanged."""
    return array_ops.transpose(x, np.empty(range(ndim(x))).swapaxes(axis1, axis2).shape)


def flip(x: Any, axis: Any = None) -> Tensor:
    """`x` backwards along some, or all, axes."""
    return array_ops.reverse(x, [*range(ndim(x))] if axis is None else nest.flatten(axis))


def roll(x: Any, shift: Any, axis: Any = None) -> Tensor:
    """`x` shifted in a circle."""
    if axis is None:
        return array_ops.reshape(array_ops.roll(ravel(x), shift, 0), array_ops.shape(x))
    return array_ops.roll(x, shift, axis)


def concatenate(xs: Sequence[Any], axis: int = 0) -> Tensor:
    """The tensors joined along an axis."""
    return array_ops.concat(promoted(*xs), axis)


def append(x1: Any, x2: Any, axis: int | None = None) -> Tensor:
    """Two tensors joined along an axis, or as vectors."""
    return concatenate([ravel(x1), ravel(x2)] if axis is None else [x1, x2], axis or 0)


def stack(x: Sequence[Any], axis: int = 0) -> Tensor:
    """The tensors joined along a new axis."""
    return array_ops.stack(promoted(*x), axis)


def unstack(x: Any, num: int | None = None, axis: int = 0) -> list[Tensor]:
    """The slices along an axis."""
    return array_ops.unstack(x, num, axis)


def split(x: Any, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    """`x` in so many equal parts, or cut at these positions."""
    if isinstance(indices_or_sections, int):
        return array_ops.split(x, indices_or_sections, axis)
    before = (builtins.slice(None),) * positive_axis(axis, ndim(x))
    cuts = itertools.pairwise([None, *indices_or_sections, None])
    return [convert_to_tensor(x)[(*before, builtins.slice(*cut))] for cut in cuts]


def tile(x: Any, repeats: Any) -> Tensor:
    """So many copies along each of the last axes."""
    repeats = nest.flatten(repeats)
    lacking = len(repeats) - ndim(x)
    return array_ops.tile(expand_dims(x, [*range(lacking)]), [1] * -lacking + repeats)


def repeat(x: Any, repeats: Any, axis: int | None = None) -> Tensor:
    """Each element, or each slice along `axis`, so many times."""
    return array_ops.repeat(x, repeats, axis)


def pad(x: Any, pad_width: Any, mode: str = "constant", constant_values: Any = None) -> Tensor:
    """`x` with borders."""
    if constant_values is not None and mode != "constant":
        raise ValueError(f"constant_values needs the mode 'constant', not {mode!r}")
    borders = array_ops.broadcast_to(pad_width, [ndim(x), 2])
    if not any(map(array_ops.is_tensor, nest.flatten(pad_width))):
        borders = np.broadcast_to(pad_width, [ndim(x), 2]).tolist()
    return array_ops.pad(x, borders, mode.upper(), constant_values=constant_values or 0)


def get_item(x: Any, key: Any) -> Tensor:
    """`x[key]`."""
    return convert_to_tensor(x)[tuple(key) if isinstance(key, list) else key]


def slice(inputs: Any, start_indices: Any, shape: Any) -> Tensor:
    """The block of this shape that starts at these positions."""
    return array_ops.slice(inputs, start_indices, shape)


def _from_start(indices: Any, count: Any) -> Tensor:
    indices = convert_to_tensor(indices)
    return array_ops.where_v2(indices < 0, indices + math_ops.cast(count, indices.dtype), indices)


def take(x: Any, indices: Any, axis: int | None = None) -> Tensor:
    """The slices along `axis`, or the elements, at these positions."""
    x, axis = (ravel(x), 0) if axis is None else (x, axis)
    return array_ops.gather(x, _from_start(indices, shape(x)[axis]), axis=axis)


def take_along_axis(x: Any, indices: Any, axis: int | None = None) -> Tensor:
    """For each position of the other axes, the elements along `axis` at its own indices."""
    x, axis = (ravel(x), 0) if axis is None else (x, axis)
    pair = swapaxes(x, axis, -1), swapaxes(_from_start(indices, shape(x)[axis]), axis, -1)
    others = array_ops.broadcast_dynamic_shape(*(array_ops.shape(it)[:-1] for it in pair))
    x, indices = (
        array_ops.broadcast_to(it, array_ops.concat([others, [shape(it)[-1]]], 0)) for it in pair
    )
    last = ndim(pair[0]) - 1
    return swapaxes(array_ops.gather(x, indices, axis=last, batch_dims=last), axis, -1)


def sort(x: Any, axis: int | None = -1) -> Tensor:
    """`x` in rising order along an axis, or as a vector."""
    return ordering.sort(ravel(x)) if axis is None else ordering.sort(x, axis)


def argsort(x: Any, axis: int | None = -1) -> Tensor:
    """The positions that would sort `x`."""
    return ordering.argsort(ravel(x)) if axis is None else ordering.argsort(x, axis)


def top_k(x: Any, k: int, sorted: bool = True, is_stable: bool = True) -> tuple[Tensor, Tensor]:
    """The `k` largest along the last axis, and their positions. Ties always keep their order."""
    return ordering.top_k(x, k, sorted)


def _triangle(x: Any, keeps: Callable[[Tensor], Tensor]) -> Tensor:
    rows, columns = map(array_ops.range, shape(x)[-2:])
    return array_ops.where_v2(keeps(columns - rows[:, None]), x, array_ops.zeros_like(x))


def tril(x: Any, k: int = 0) -> Tensor:
    """Matrices with zeros above the diagonal `k`."""
    return _triangle(x, lambda diagonal: diagonal <= k)


def triu(x: Any, k: int = 0) -> Tensor:
    """Matrices with zeros below the diagonal `k`."""
    return _triangle(x, lambda diagonal: diagonal >= k)


def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Tensor:
    """The norm of vectors or matrices."""
    axis = (0, 1) if axis is None and ndim(x) == 2 else axis
    axis = tuple(axis) if isinstance(axis, list) else axis
    return matrices.norm(promoted(x, is_inexact=True)[0], ord or "euclidean", axis, keepdims)


def cond(pred: Any, true_fn: Callable[[], Any], false_fn: Callable[[], Any]) -> Any:
    """The result of one of two functions."""
    return conditionals.cond(convert_to_tensor(pred, dtypes.bool), true_fn, false_fn)


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    maximum_iterations: Any = None,
) -> Any:
    """The values after `body` has been applied for as long as `cond` held."""
    is_many = isinstance(loop_vars, (list, tuple))

    def step(*values: Any) -> tuple[Any, ...]:
        return tuple(body(*values)) if is_many else (body(*values),)

    start = tuple(loop_vars) if is_many else (loop_vars,)
    options = {"maximum_iterations": maximum_iterations, "return_same_structure": True}
    last = loops.while_loop(cond, step, start, **options)
    return tuple(last) if is_many else last[0]


def fori_loop(lower: Any, upper: Any, body_fun: Callable[[Any, Any], Any], init_val: Any) -> Any:
    """The value after `body_fun` has been applied for each number of a range."""
    ways = lambda i, _: i < upper, lambda i, value: (i + 1, body_fun(i, value))
    return while_loop(*ways, (lower, init_val))[1]
