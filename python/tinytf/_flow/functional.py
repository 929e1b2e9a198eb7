"""Loops over the first axis of tensors: `map_fn`, `scan`, `foldl` and `foldr`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf import _names, nest
from tinytf._core import raw_ops
from tinytf._core.composite import Composite
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._flow.loops import while_loop
from tinytf._flow.tensor_array import TensorArray
from tinytf._values.specs import TensorSpec, TypeSpec
from tinytf.tensor_shape import TensorShape


class _Rows:
    """A structure of tensors, to be read row by row."""

    def __init__(self, fn: Any, elems: Any) -> None:
        if not callable(fn):
            raise TypeError(f"fn must be a function, not {fn!r}")
        self.structure = elems
        tensors = [convert_to_tensor(leaf, name="elem") for leaf in nest.flatten(elems)]
        if not tensors:
            raise ValueError("elems must hold at least one tensor")
        self.leading = TensorShape([None])
        for tensor in tensors:
            if tensor.shape.rank == 0:
                raise ValueError("elems must hold tensors with an axis to loop over, not scalars")
            self.leading = self.leading.merge_with(tensor.shape[:1])
        known = self.leading.as_list()[0]
        self.count: Any = raw_ops.Shape(input=tensors[0])[0] if known is None else known
        self.arrays = [TensorArray(tensor.dtype, self.count).unstack(tensor) for tensor in tensors]

    def read(self, index: Any) -> Any:
        return nest.pack_sequence_as(self.structure, [array.read(index) for array in self.arrays])

    def stack(self, arrays: list[TensorArray], structure: Any) -> Any:
        """One result for each row, from each of `arrays`."""
        tensors = [array.stack() for array in arrays]
        for tensor in tensors:
            tensor.set_shape(self.leading.concatenate(tensor.shape[1:]))
        return nest.pack_sequence_as(structure, tensors)


def _write(arrays: list[TensorArray], index: Any, values: Any) -> list[TensorArray]:
    pairs = zip(arrays, nest.flatten(values), strict=True)
    return [array.write(index, value) for array, value in pairs]


def _is_composite(leaf: object) -> bool:
    return isinstance(leaf, (Composite, TypeSpec)) and not isinstance(leaf, TensorSpec)


def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
    fn_output_signature: Any = None,
) -> Any:
    """`fn` of each row of `elems`, stacked.

    If the results differ from `elems` in structure or dtype, `fn_output_signature` or `dtype`
    gives their dtypes.
    """
    signature = dtype if fn_output_signature is None else fn_output_signature
    with name_scope(name, "map", nest.flatten(elems)):
        if any(map(_is_composite, nest.flatten([elems, signature]))):
            mapper: Any = _names.find("tinytf._ragged.mapping", "map_composites")
            return mapper(fn, elems, signature, back_prop)
        rows = _Rows(fn, elems)
        structure = elems if signature is None else signature
        specs = [a.dtype for a in rows.arrays] if signature is None else nest.flatten(signature)

        def results_for(spec: Any) -> TensorArray:
            is_spec = hasattr(spec, "shape") and hasattr(spec, "dtype") and not callable(spec)
            kind, shape = (spec.dtype, spec.shape) if is_spec else (spec, None)
            return TensorArray(kind, rows.count, infer_shape=infer_shape, element_shape=shape)

        def step(index: Tensor, arrays: list[TensorArray]) -> Any:
            result = fn(rows.read(index))
            nest.assert_same_structure(structure, result)
            return index + 1, _write(arrays, index, result)

        _, arrays = while_loop(
            lambda index, _: index < rows.count,
            step,
            (0, [results_for(spec) for spec in specs]),
            parallel_iterations=parallel_iterations or 10,
            back_prop=back_prop,
        )
        return rows.stack(arrays, structure)


def _accumulate(
    fn: Callable[[Any, Any], Any],
    rows: _Rows,
    initializer: Any,
    reverse: bool,
    new_history: Callable[[Tensor], TensorArray] | None,
    **loop_options: Any,
) -> Any:
    """The last accumulated value; or with `new_history`, all of them, stacked."""

    def position(step: Any) -> Any:
        return rows.count - 1 - step if reverse else step

    first = rows.read(position(0)) if initializer is None else initializer
    first = nest.map_structure(convert_to_tensor, first)
    history = [new_history(leaf) for leaf in nest.flatten(first)] if new_history else []
    if history and initializer is None:
        history = _write(history, position(0), first)

    def advance(step: Tensor, value: Any, history: list[TensorArray]) -> Any:
        index = position(step)
        value = fn(value, rows.read(index))
        nest.assert_same_structure(first, value)
        return step + 1, value, history and _write(history, index, value)

    _, last, history = while_loop(
        lambda step, *_: step < rows.count,
        advance,
        (int(initializer is None), first, history),
        **loop_options,
    )
    return rows.stack(history, first) if new_history else last


def scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    """Each value of `a = fn(a, row)`, stacked. It starts from `initializer`, or the first row."""
    with name_scope(name, "scan", nest.flatten(elems)):
        rows = _Rows(fn, elems)

        def new_history(first: Tensor) -> TensorArray:
            shape = first.shape if infer_shape else None
            return TensorArray(
                first.dtype, rows.count, infer_shape=infer_shape, element_shape=shape
            )

        options = {"parallel_iterations": parallel_iterations, "back_prop": back_prop}
        return _accumulate(fn, rows, initializer, reverse, new_history, **options)


def foldl(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """The last value of `a = fn(a, row)`. It starts from `initializer`, or the first row."""
    with name_scope(name, "foldl", nest.flatten(elems)):
        options = {"parallel_iterations": parallel_iterations, "back_prop": back_prop}
        return _accumulate(fn, _Rows(fn, elems), initializer, False, None, **options)


def foldr(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """`foldl` from the last row to the first."""
    with name_scope(name, "foldr", nest.flatten(elems)):
        options = {"parallel_iterations": parallel_iterations, "back_prop": back_prop}
        return _accumulate(fn, _Rows(fn, elems), initializer, True, None, **options)
