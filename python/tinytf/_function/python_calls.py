"""Calling Python on eager tensors or arrays, from a graph or eagerly."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from tinytf import dtypes, nest
from tinytf._core import raw_ops
from tinytf._core.composite import Composite
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.eager_context import EAGER
from tinytf._core.scopes import context_of
from tinytf._core.tensor import Tensor
from tinytf._flow.py_func import py_func
from tinytf._function import structures
from tinytf._gradients.registry import with_zeros
from tinytf._gradients.tape import GradientTape
from tinytf._gradients.values import dense
from tinytf._values.specs import TensorSpec, TypeSpec


def _decorator(call: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    def decorate(func: Callable[..., Any]) -> Callable[..., Any]:
        return functools.wraps(func)(lambda *args: call(func, list(args), **options))

    return decorate


def numpy_function(
    func: Callable[..., Any] | None = None,
    inp: Sequence[Any] | None = None,
    Tout: Any = None,
    stateful: bool = True,
    name: str | None = None,
) -> Any:
    """The results of `func` on the arrays of `inp`. Without `inp`, this is a decorator."""
    if func is None or inp is None:
        decorate = _decorator(numpy_function, Tout=Tout, stateful=stateful, name=name)
        return decorate(func) if func else decorate
    return py_func(func, inp, Tout, stateful, name)


def _in_graph(
    compute: Callable[..., list[Tensor]], inputs: Sequence[Tensor], kinds: list[dtypes.DType]
) -> list[Tensor]:
    """`compute`, which is eager, as an operation. Its gradient runs it again."""

    def on_arrays(*arrays: Any) -> list[Any]:
        with EAGER.as_default(), EAGER._scoped(recordings=()):
            tensors = [*map(convert_to_tensor, arrays, (tensor.dtype for tensor in inputs))]
            return [result.__array__() for result in compute(*tensors)]

    def backward(*tensors: Tensor) -> list[Tensor]:
        sources, grads = tensors[: len(inputs)], tensors[len(inputs) :]
        with GradientTape() as tape:
            tape.watch(sources)
            results = compute(*sources)
        return [*map(dense, tape.gradient(results, sources, grads, "zero"))]

    def gradient(*grads: Any) -> list[Tensor]:
        pairs = zip(grads, results, strict=True)
        given = [raw_ops.ZerosLike(x=result) if grad is None else grad for grad, result in pairs]
        return _in_graph(backward, [*inputs, *given], [tensor.dtype for tensor in inputs])

    results = py_func(on_arrays, list(inputs), kinds, name="EagerPyFunc")
    if results:
        results[0].op._override_gradient(with_zeros(lambda _, *grads: gradient(*grads)))
    return results


def py_function(
    func: Callable[..., Any] | None = None,
    inp: Sequence[Any] | None = None,
    Tout: Any = None,
    name: str | None = None,
) -> Any:
    """The results of `func` on the eager tensors of `inp`. Without `inp`, this is a decorator.

    `Tout` has dtypes, or the specs of sparse and ragged results.
    """
    if func is None or inp is None:
        decorate = _decorator(py_function, Tout=Tout, name=name)
        return decorate(func) if func else decorate
    is_list = isinstance(Tout, (list, tuple))
    specs = [it if isinstance(it, TypeSpec) else TensorSpec(None, it) for it in nest.flatten(Tout)]
    inputs = [it if isinstance(it, Composite) else convert_to_tensor(it) for it in inp]

    def compute(*tensors: Tensor) -> list[Tensor]:
        result = func(*structures.with_tensors(inputs, tensors))
        is_several = isinstance(result, (list, tuple)) and (is_list or len(result) == 1)
        return structures.tensors_for(specs, [*result] if is_several else [result][: len(specs)])

    tensors = structures.tensors_in(inputs)
    if (context := context_of(tensors)) is EAGER:
        results = compute(*tensors)
    else:
        with context.as_default():
            kinds = [spec.dtype for spec in structures.dense_specs(specs)]
            results = _in_graph(compute, tensors, kinds)
    results = structures.assemble(specs, results)
    return results if is_list else results[0]
