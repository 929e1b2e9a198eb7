"""`GradientTape`: gradients through the operations made inside a `with` block."""

from __future__ import annotations

import collections
import contextlib
import itertools
import sys
from collections.abc import Callable, Iterator
from typing import Any

from tinytf import nest
from tinytf._core import raw_ops
from tinytf._core.composite import IndexedSlices, SparseTensor
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.eager_tensor import hashed_by_identity
from tinytf._core.graph import Graph
from tinytf._core.recording import Recording
from tinytf._core.scopes import current_context, name_scope
from tinytf._core.tensor import Tensor
from tinytf._flow.functional import map_fn
from tinytf._gradients.backprop import Backprop
from tinytf._gradients.symbolic import (
    UnconnectedGradients,
    differentiate,
    fill_unconnected,
    source_tensor,
)
from tinytf._gradients.values import dense
from tinytf._ops import array_ops
from tinytf._state.variables import Variable
from tinytf._values.operand import Operand

_eager_passes = itertools.count()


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

    def now(self) -> int | None:
        """The position of the next operation, or None while there has been none."""
        version = self._graph.version
        return None if version == self._spans[0].start else version

    def position(self, op: Any) -> int:
        return sys.maxsize if self._only_leads_in(op) else op._id

    def producer(self, tensor: Tensor) -> Any:
        """The recorded operation that made `tensor`, or None."""
        op = tensor.op
        is_recorded = op.graph is self._graph and any(op._id in span for span in self._spans)
        return op if is_recorded or self._only_leads_in(op) else None

    def _only_leads_in(self, op: Any) -> bool:
        """A legacy variable's one read, and a tensor's one way into a loop or branch, may be
        older than the tape."""
        if op.type == "Identity":
            return op.inputs[0] in self._graph._variables
        if op.type in ("Enter", "RefEnter"):
            return op.get_attr("is_constant")
        return op in getattr(op._control_flow_context, "switches", ())

    def variables(self) -> list[Variable]:
        """The variables that the recorded operations use."""
        graph = self._graph
        found: dict[Variable | None, None] = {}
        for span in self._spans:
            for id in range(span.start, min(span.stop, graph.version)):
                for tensor in graph._operation(id).inputs:
                    while self._only_leads_in(tensor.op):
                        tensor = tensor.op.inputs[0]
                    found[graph._variables.get(tensor)] = None
        return [variable for variable in found if variable is not None]


def new_recording() -> Any:
    """A recording of the default graph's operations, or of eager ones."""
    context = current_context()
    return _GraphRecording(context) if isinstance(context, Graph) else Recording(context)


def _values_of(leaf: Any) -> Any:
    """The part of a sparse tensor that has a gradient; anything else as it is."""
    return leaf.values if isinstance(leaf, SparseTensor) else leaf


def _leaves(structure: Any, role: str) -> list[Any]:
    leaves = nest.flatten(structure)
    if any(leaf is None for leaf in leaves):
        raise TypeError(f"{role} must be a tensor or a structure of tensors, without None")
    return leaves


class GradientTape:
    """Records operations on watched tensors, to differentiate them once, or often if `persistent`.

    Trainable variables are watched unless `watch_accessed_variables` is false.
    """

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._persistent = persistent
        self._watches_variables = watch_accessed_variables
        self._recording: Any = None
        self._is_on = False
        # With the position from which each counts, or None if from the start.
        self._watched: dict[Any, int | None] = {}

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

    @hashed_by_identity()
    def watch(self, tensor: Any) -> None:
        """Allow gradients for a tensor or variable, or a structure of them."""
        for leaf in map(_values_of, nest.flatten(tensor)):
            leaf = leaf.values if isinstance(leaf, IndexedSlices) else leaf
            if isinstance(leaf, Tensor) and isinstance(self._recording, _GraphRecording):
                leaf = self._recording._graph._adopt(leaf)
            if not isinstance(leaf, Operand):
                raise ValueError(f"A tape watches tensors and variables, not {leaf!r}")
            self._watched.setdefault(leaf, self._recording and self._recording.now())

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

    def _producer(self, results: list[Tensor]) -> Callable[[Tensor], Any]:
        """The recording, less what was done to a tensor before it was watched."""
        recording = self._recording
        since = {source_tensor(item): start for item, start in self._watched.items()}
        if not any(since.values()):
            return recording.producer
        for variable in recording.variables() if self._watches_variables else ():
            if variable.trainable:
                since[source_tensor(variable)] = None
        consumers, seen, pending = collections.defaultdict(list), {None}, list(results)
        while pending:
            if (op := recording.producer(pending.pop())) not in seen:
                seen.add(op)
                pending += op.inputs
                for tensor in op.inputs:
                    consumers[tensor].append(op)
        taped = [
            op
            for tensor, start in since.items()
            for op in consumers[tensor]
            if recording.position(op) >= (start or 0)
        ]
        # The list grows while it is walked.
        for op in taped:
            taped += [user for output in op.outputs for user in consumers.pop(output, ())]
        kept = set(taped)
        return lambda tensor: op if (op := recording.producer(tensor)) in kept else None

    def _targets(self, target: Any) -> list[Tensor]:
        if self._recording is None:
            raise RuntimeError(
                "The tape holds nothing: use it in a `with` block, and pass persistent=True to "
                "call gradient more than once"
            )
        # A variable that is itself a target is read on the tape.
        leaves = _leaves(target, "target")
        with contextlib.nullcontext() if self._is_on else self:
            self.watch([leaf for leaf in leaves if isinstance(leaf, Variable)])
            return [convert_to_tensor(_values_of(leaf)) for leaf in leaves]

    def _release(self) -> None:
        if not self._persistent:
            self._watched = dict.fromkeys(self.watched_variables())
            self.__exit__()
            self._recording = None

    @hashed_by_identity()
    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
    ) -> Any:
        """The gradient of the sum of `target` for each of `sources`, in their structure."""
        results, given = self._targets(target), _leaves(sources, "sources")
        leaves = list(map(_values_of, given))
        tensors = [source_tensor(leaf) for leaf in leaves]
        producer = self._producer(results)
        traced = {source_tensor(item) for item in (*self._watched, *self.watched_variables())}
        if not traced.issuperset(tensors):
            traced = Backprop(results, traced, producer).varying | set(results)
        self._release()
        if output_gradients is None:
            seeds = [array_ops.ones_like(y) if y.dtype.is_complex else None for y in results]
        else:
            seeds = list(map(_values_of, nest.flatten(output_gradients)))
        wanted = [tensor for tensor in tensors if tensor in traced]
        with name_scope(None, "gradient_tape", results) as scope:
            # Eager scopes are not unique, but each pass needs its own gradients of tensor arrays.
            source = f"{scope}{next(_eager_passes)}" if current_context()._is_eager else scope
            grads = differentiate(results, seeds, wanted, producer, source)
            found = dict(zip(wanted, grads, strict=True))
            grads = fill_unconnected(list(map(found.get, tensors)), leaves, unconnected_gradients)
        for index, leaf in enumerate(given):
            if isinstance(leaf, SparseTensor) and grads[index] is not None:
                grads[index] = leaf.with_values(dense(grads[index]))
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
        (target,), leaves = self._targets(target), nest.flatten(sources)
        was_persistent, self._persistent = self._persistent, True
        if not was_persistent:
            self.__exit__()
        try:
            grads = self.gradient(target, leaves, None, unconnected_gradients)
            stacked = [
                None if grad is None else self._gradients_by_element(target, leaf)
                for grad, leaf in zip(grads, leaves, strict=True)
            ]
        finally:
            self._persistent = was_persistent
        self._release()
        return nest.pack_sequence_as(sources, stacked)

    def batch_jacobian(
        self,
        target: Any,
        source: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """The jacobian of each row of `target` for that row of `source`. Rows must not mix."""
        if target.shape.rank in (0, 1) or not target.shape[:1].is_compatible_with(source.shape[:1]):
            raise ValueError(
                f"target and source must be batches of one size, not {target.shape} and "
                f"{source.shape}"
            )
        with contextlib.nullcontext() if self._is_on else self:
            total = raw_ops.Sum(input=self._targets(target)[0], axis=0)
        rows = self.jacobian(total, source, unconnected_gradients)
        if rows is None:
            return None
        depth = array_ops.rank(total)
        others = array_ops.range(depth), array_ops.range(depth + 1, array_ops.rank(rows))
        return array_ops.transpose(rows, array_ops.concat([[depth], *others], 0))

    def _gradients_by_element(self, target: Tensor, source: Any) -> Tensor:
        shape, size = array_ops.shape(target), array_ops.size(target)

        def row(index: Tensor) -> Tensor:
            weights = array_ops.reshape(array_ops.one_hot(index, size, dtype=target.dtype), shape)
            return dense(self.gradient(target, source, weights, UnconnectedGradients.ZERO))

        is_empty = 0 in (target._sizes() or ())
        rows = (
            array_ops.zeros([0], source.dtype)
            if is_empty
            else map_fn(row, array_ops.range(size), source.dtype)
        )
        return array_ops.reshape(rows, array_ops.concat([shape, array_ops.shape(source)], 0))
