"""`GradientTape`: gradients through the operations made inside a `with` block."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from tinytf import nest
from tinytf._framework.conversion import convert_to_tensor
from tinytf._framework.graph import Graph
from tinytf._framework.operand import Operand
from tinytf._framework.scopes import get_default_graph, name_scope
from tinytf._framework.tensor import Tensor
from tinytf._gradients.backprop import Backprop
from tinytf._gradients.symbolic import (
    UnconnectedGradients,
    differentiate,
    fill_unconnected,
    source_tensor,
)
from tinytf._gradients.values import dense
from tinytf._ops import array_ops
from tinytf._ops.functional import map_fn
from tinytf._ops.variables import Variable


class _GraphRecording:
    """The operations that a graph gained while a tape was on.

    Eager execution has a recording with the same methods.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._spans: list[range] = []

    def start(self) -> None:
        self._spans.append(range(self._graph.version, sys.maxsize))

    def stop(self) -> None:
        self._spans[-1] = range(self._spans[-1].start, self._graph.version)

    def producer(self, tensor: Tensor) -> Any:
        """The recorded operation that made `tensor`, or None."""
        op = tensor.op
        is_recorded = op.graph is self._graph and any(op._id in span for span in self._spans)
        return op if is_recorded or self._variable_read_by(tensor) is not None else None

    def _variable_read_by(self, tensor: Tensor) -> Variable | None:
        """A legacy variable's one read is older than the tape."""
        if tensor.op.type != "Identity":
            return None
        return self._graph._variables.get(tensor.op.inputs[0])

    def variables(self) -> list[Variable]:
        """The variables that the recorded operations use."""
        graph = self._graph
        found: dict[Variable | None, None] = {}
        for span in self._spans:
            for id in range(span.start, min(span.stop, graph.version)):
                for tensor in graph._operation(id).inputs:
                    variable = graph._variables.get(tensor)
                    found[self._variable_read_by(tensor) if variable is None else variable] = None
        return [variable for variable in found if variable is not None]


def new_recording() -> Any:
    """A recording of the default graph's operations, or of eager ones."""
    graph: Any = get_default_graph()
    return graph._new_recording() if graph._is_eager else _GraphRecording(graph)


class GradientTape:
    """Records operations on watched tensors, to differentiate them once, or often if `persistent`.

    Trainable variables are watched unless `watch_accessed_variables` is false.
    """

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._persistent = persistent
        self._watches_variables = watch_accessed_variables
        self._recording: Any = None
        self._is_on = False
        self._watched: dict[Any, None] = {}

    def __enter__(self) -> GradientTape:
        if self._is_on:
            raise ValueError("The tape is already recording")
        if self._recording is None:
            self._recording = new_recording()
        self._recording.start()
        self._is_on = True
        return self

    def __exit__(self, *exception: object) -> None:
        if self._is_on:
            self._recording.stop()
            self._is_on = False

    def watch(self, tensor: Any) -> None:
        """Allow gradients for a tensor or variable, or a structure of them."""
        for leaf in nest.flatten(tensor):
            if not isinstance(leaf, Operand):
                raise ValueError(f"A tape watches tensors and variables, not {leaf!r}")
            self._watched[leaf] = None

    @contextlib.contextmanager
    def stop_recording(self) -> Iterator[None]:
        """A context whose operations are not recorded."""
        if not self._is_on:
            raise RuntimeError("The tape is not recording")
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()

    def reset(self) -> None:
        """Forget what was recorded and watched, and record on."""
        self.__exit__()
        self._recording, self._watched = None, {}
        self.__enter__()

    def watched_variables(self) -> tuple[Variable, ...]:
        """The variables that gradients can be taken for."""
        watched = [item for item in self._watched if isinstance(item, Variable)]
        if self._watches_variables and self._recording is not None:
            watched += [variable for variable in self._recording.variables() if variable.trainable]
        return tuple(dict.fromkeys(watched))

    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
    ) -> Any:
        """The gradient of the sum of `target` for each of `sources`, in their structure."""
        if self._recording is None:
            raise RuntimeError(
                "The tape holds nothing: use it in a `with` block, and pass persistent=True to "
                "call gradient more than once"
            )
        if target is None:
            raise TypeError("target must be a tensor or a structure of tensors, not None")
        results = [convert_to_tensor(leaf) for leaf in nest.flatten(target)]
        leaves = nest.flatten(sources)
        tensors = [source_tensor(leaf) for leaf in leaves]
        producer = self._recording.producer
        traced = {source_tensor(item) for item in (*self._watched, *self.watched_variables())}
        if not traced.issuperset(tensors):
            traced = Backprop(results, traced, producer).varying
        if not self._persistent:
            self.__exit__()
            self._recording = None
        seeds = (
            [None] * len(results) if output_gradients is None else nest.flatten(output_gradients)
        )
        wanted = [tensor for tensor in tensors if tensor in traced]
        with name_scope(None, "gradient_tape", results) as scope:
            grads = differentiate(results, seeds, wanted, producer, scope)
            found = dict(zip(wanted, grads, strict=True))
            grads = fill_unconnected(list(map(found.get, tensors)), leaves, unconnected_gradients)
        return nest.pack_sequence_as(sources, grads)

    def jacobian(
        self,
        target: Any,
        sources: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """For each source, the gradient of each element of `target`, along leading axes.

        The elements are taken in turn, so the last two arguments have no effect.
        """
        target, leaves = convert_to_tensor(target), nest.flatten(sources)
        was_persistent, self._persistent = self._persistent, True
        with self.stop_recording() if self._is_on else contextlib.nullcontext():
            grads = self.gradient(target, leaves, None, unconnected_gradients)
            stacked = [
                None if grad is None else self._gradients_by_element(target, leaf)
                for grad, leaf in zip(grads, leaves, strict=True)
            ]
        self._persistent = was_persistent
        if not was_persistent:
            self.__exit__()
            self._recording = None
        return nest.pack_sequence_as(sources, stacked)

    def _gradients_by_element(self, target: Tensor, source: Any) -> Tensor:
        shape, size = array_ops.shape(target), array_ops.size(target)

        def row(index: Tensor) -> Tensor:
            weights = array_ops.reshape(array_ops.one_hot(index, size, dtype=target.dtype), shape)
            return dense(self.gradient(target, source, weights, UnconnectedGradients.ZERO))

        rows = map_fn(row, array_ops.range(size), source.dtype)
        return array_ops.reshape(rows, array_ops.concat([shape, array_ops.shape(source)], 0))
