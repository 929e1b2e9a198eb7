"""Walking a computation backwards, from the gradients of its results to those of its sources."""

from __future__ import annotations

import collections
import contextvars
from collections.abc import Callable, Collection, Iterable
from typing import Any

from tinytf import dtypes
from tinytf._core.composite import IndexedSlices
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._gradients import frames, registry
from tinytf._gradients.loops import Loop
from tinytf._gradients.values import is_differentiable, total

# Names the differentiation in progress. Each has its own gradient of a `TensorArray`.
current_source = contextvars.ContextVar("current_source", default="gradients")


class Backprop:
    """What lies between `sources` and `results`.

    `producer(tensor)` gives the operation to pass a tensor's gradient to, or None to stop there.
    """

    def __init__(
        self, results: Iterable[Tensor], sources: Iterable[Tensor], producer: Callable[[Any], Any]
    ) -> None:
        self._producer = producer
        self._inputs: dict[Any, tuple[Tensor, ...]] = {}
        self._loops: dict[Any, Loop] = {}
        self.places = frames.Places()
        consumers = collections.defaultdict(list)
        pending = list(results)
        while pending:
            op = producer(pending.pop())
            if op is None or op in self._inputs:
                continue
            self._inputs[op] = inputs = () if registry.blocks_gradients(op) else op.inputs
            for tensor in filter(is_differentiable, inputs):
                consumers[tensor].append(op)
                pending.append(tensor)
        # The tensors that depend on a source, and the operations that make them from one.
        self.varying = set(sources)
        self._between: set[Any] = set()
        pending = list(self.varying)
        while pending:
            for op in consumers.pop(pending.pop(), ()):
                if op not in self._between:
                    self._between.add(op)
                    outputs = list(filter(is_differentiable, op.outputs))
                    self.varying.update(outputs)
                    pending += outputs

    def _step_to(self, tensor: Tensor, in_loop: bool) -> Any:
        """The operation or whole loop that makes `tensor`; None where the walk ends."""
        op = self._producer(tensor)
        if op not in self._between or frames.entry_of(op):
            return None
        kind = frames.kind_of(op)
        if kind == "Exit":
            condition = op.inputs[0].op.inputs[1]
            if condition not in self._loops:
                self._loops[condition] = loop = Loop(self, op)
                self._inputs[loop] = loop.inputs
            return self._loops[condition]
        return None if in_loop and kind == "Enter" else op

    def order(self, results: Iterable[Tensor], in_loop: bool) -> tuple[list[Any], list[Tensor]]:
        """The steps that make `results`, last first, and the tensors where they start."""
        steps, seen = [], set()
        starts: dict[Tensor, None] = {}
        pending: list[tuple[Any, bool]] = [(t, False) for t in results if t in self.varying]
        while pending:
            item, is_finished_step = pending.pop()
            if is_finished_step:
                steps.append(item)
            elif (step := self._step_to(item, in_loop)) is None:
                starts[item] = None
            elif step not in seen:
                seen.add(step)
                pending.append((step, True))
                pending += [(t, False) for t in self._inputs[step] if t in self.varying]
        return steps[::-1], list(starts)

    def run(
        self, seeds: Collection[tuple[Tensor, Any]], wanted: Collection[Tensor], in_loop: bool
    ) -> list[Any]:
        """The gradients of `wanted`, given pairs of a tensor and its gradient."""
        received = collections.defaultdict(list)
        for tensor, grad in seeds:
            received[tensor].append(grad)
        kept = set(wanted)

        def gradient_of(tensor: Tensor) -> Any:
            grad = total(received.pop(tensor, ()))
            if grad is not None and tensor in kept:
                received[tensor] = [grad]
            return grad

        for step in self.order(list(received), in_loop)[0]:
            grads = [gradient_of(output) for output in step.outputs]
            if all(grad is None for grad in grads):
                continue
            with name_scope(f"{step.name}_grad"):
                for tensor, grad in self._input_gradients(step, grads):
                    received[tensor].append(grad)
        return [gradient_of(tensor) for tensor in wanted]

    def _input_gradients(self, step: Any, grads: list[Any]) -> list[tuple[Tensor, Any]]:
        function = Loop.gradient if isinstance(step, Loop) else registry.function_for(step)
        if function is None:
            return []
        inputs, results = self._inputs[step], function(step, *grads)
        results = results if isinstance(results, (list, tuple)) else [results]
        if len(results) != len(inputs):
            raise ValueError(
                f"The gradient of '{step.name}' gave {len(results)} results "
                f"for {len(inputs)} inputs"
            )
        found = []
        for tensor, grad in zip(inputs, results, strict=True):
            if tensor in self.varying and is_differentiable(tensor):
                grad = grad() if callable(grad) else grad
                if grad is not None:
                    found.append((tensor, _fitted(grad, tensor, step.name)))
        return found


def _fitted(grad: Any, tensor: Tensor, step_name: str) -> Any:
    """The gradient of `tensor`, checked against it, and with its static shape."""
    if not isinstance(grad, IndexedSlices):
        grad = convert_to_tensor(grad, dtype_hint=tensor.dtype)
    if tensor.dtype in (dtypes.resource, dtypes.variant):
        return grad
    if grad.dtype.base_dtype != tensor.dtype.base_dtype:
        raise ValueError(
            f"The gradient of '{step_name}' is {grad.dtype.name} for a {tensor.dtype.name} input"
        )
    if not isinstance(grad, IndexedSlices) and grad._sizes() != tensor._sizes():
        if not grad.shape.is_compatible_with(tensor.shape):
            raise ValueError(
                f"The gradient of '{step_name}' has the shape {grad.shape} "
                f"for an input of shape {tensor.shape}"
            )
        grad.set_shape(tensor.shape)
    return grad
