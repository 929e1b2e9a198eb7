"""Running a model on arrays, as one planned function for each kind of input."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tinytf import dtypes, nest
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.eager_context import EAGER
from tinytf._core.graph import Graph
from tinytf._core.tensor import Tensor
from tinytf._core.tracing import Workspace
from tinytf._forking import notify_after_fork
from tinytf._keras import symbolic, weights
from tinytf._keras.layer import Layer
from tinytf._keras.weights import GraphWeight
from tinytf._state.eager_variable import EagerVariable

# The most plans that one model keeps.
MOST_PLANS = 16

Sizes = list[int | None]
Arrays = Sequence[Any]


class Plan(NamedTuple):
    """`run` gives the leaves of the outputs, whose structure is that of `outputs`."""

    run: Callable[[Arrays], list[Any]]
    outputs: Any
    # The shapes that it takes, or None for those that it was made for.
    shapes: list[Sizes] | None = None

    def packed(self, results: list[Any]) -> Any:
        if isinstance(self.outputs, Tensor):
            return results[0]
        found = iter(results)
        return nest.map_structure(lambda it: it if it is None else next(found), self.outputs)


def _dtype_of(array: np.ndarray) -> dtypes.DType:
    if array.dtype.kind != "O" or not array.size or isinstance(array.flat[0], (str, bytes)):
        return dtypes.string if array.dtype.kind in "OSU" else dtypes.as_dtype(array.dtype)
    return dtypes.float32


def _admits(shapes: list[Sizes] | None, arrays: Arrays) -> bool:
    return shapes is not None and all(
        len(sizes) == array.ndim and all(a in (None, b) for a, b in zip(sizes, array.shape))  # noqa: B905
        for sizes, array in zip(shapes, arrays, strict=True)
    )


class Plans:
    """A model's plans. Any number of threads may use them."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self.edits = Layer._edits
        self._workspace = Workspace(precision=model._precision)
        # By the structure and dtypes of the inputs, oldest first.
        self._plans: list[tuple[Hashable, Plan]] = []
        # The same plans, by the exact shapes that they were last asked for.
        self._recent: dict[Hashable, Plan] = {}
        self._is_transparent: bool | None = None
        self._after_fork()
        notify_after_fork(self)
        self._find_weights()

    def _after_fork(self) -> None:
        self._lock = threading.RLock()

    def _find_weights(self) -> None:
        self._in_graph = [it for it in self._model.weights if not isinstance(it, EagerVariable)]
        self._needs_session = not all(isinstance(it, GraphWeight) for it in self._in_graph)

    def is_transparent(self) -> bool:
        """Whether a plan gives all that an eager call would, and runs none of a program's code."""
        if self._is_transparent is None:
            model = self._model
            nodes = [n for it in model._flatten_layers() if it._is_model for n in _calls(it)]
            has_mask = any(symbolic.mask_of(it) is not None for it in model.outputs)
            trains = any(node.kwargs.get("training") not in (None, False) for node in nodes)
            self._is_transparent = not (has_mask or trains or model._has_own_code())
        return self._is_transparent

    def _session(self) -> Any:
        """The session that holds the weights, if one does."""
        if self._in_graph and (self._needs_session or weights.may_have_session()):
            return weights.session_of(self._in_graph)
        return None

    def find(self, structure: Any, arrays: Arrays) -> Plan:
        """The plan for inputs of this structure, whose leaves are `arrays`."""
        session = self._session()
        form = (
            session,
            structure and repr(structure),
            *[it is None or it.dtype.char for it in arrays],
        )
        key = form, *[it is None or it.shape for it in arrays]
        if (plan := self._recent.get(key)) is None:
            with self._lock:
                given = [array for array in arrays if array is not None]
                alike = [plan for other, plan in self._plans if other == form]
                plan = next((plan for plan in alike if _admits(plan.shapes, given)), None)
                if plan is None:
                    plan = self._make(structure, arrays, alike, session)
                    self._plans = [*self._plans[1 - MOST_PLANS :], (form, plan)]
                    self._recent = {}
                    self._find_weights()
                if len(self._recent) > MOST_PLANS**2:
                    self._recent = {}
                self._recent[key] = plan
        return plan

    def _shapes_to_try(self, arrays: Arrays, alike: list[Plan]) -> list[list[Sizes]]:
        """From the loosest to the exact ones, for a model that needs to know its sizes."""
        exact: list[Sizes] = [list(array.shape) for array in arrays if array is not None]
        candidates = [[[None, *sizes[1:]][: len(sizes)] for sizes in exact], exact]
        network = self._model._declared()
        loose = alike[-1].shapes if alike else None
        if network is not None:
            pairs = zip(network.flat_inputs, arrays, strict=True)
            loose = [tensor._sizes() or [] for tensor, array in pairs if array is not None]
        if loose is not None and [*map(len, loose)] == [*map(len, exact)]:
            shapes = [
                [a if b is not None and (network or a == b) else None for a, b in zip(*pair)]  # noqa: B905
                for pair in zip(candidates[0], loose, strict=True)
            ]
            candidates = candidates if shapes == candidates[0] else [shapes, *candidates]
        return candidates

    def _make(self, structure: Any, arrays: Arrays, alike: list[Plan], session: Any) -> Plan:
        def called(values: Sequence[Any]) -> Any:
            given = iter(values)
            leaves = [None if array is None else next(given) for array in arrays]
            inputs = leaves[0] if structure is None else nest.pack_sequence_as(structure, leaves)
            return self._model._predicted(inputs)

        kinds = [_dtype_of(array) for array in arrays if array is not None]
        if self._model._runs_eagerly() and session is None:
            return _eager_plan(called, kinds)
        *looser, exact = self._shapes_to_try(arrays, alike)
        for shapes in looser:
            # Whatever is wrong with the model or the inputs is raised by the last attempt.
            try:
                return self._traced(called, kinds, shapes, session)
            except Exception:
                continue
        try:
            return self._traced(called, kinds, exact, session)
        except Exception:
            if session is not None or not self._model._has_own_code():
                raise
        return _eager_plan(called, kinds)

    def _traced(
        self,
        called: Callable[..., Any],
        kinds: list[dtypes.DType],
        shapes: list[Sizes],
        session: Any,
    ) -> Plan:
        graph: Graph = symbolic.Trace(self._workspace) if session is None else session.graph
        first = graph.version
        with graph.as_default():
            pairs = zip(kinds, shapes, strict=True)
            inputs = [raw_ops.Placeholder(dtype=kind, shape=sizes) for kind, sizes in pairs]
            outputs = nest.map_structure(_as_tensor, called(inputs))
        results = [tensor for tensor in nest.flatten(outputs) if tensor is not None]
        if isinstance(graph, symbolic.Trace):
            function = graph.function(inputs, results)
            return Plan(lambda arrays, kept=graph: function(arrays), outputs, shapes)  # type: ignore[misc]
        updates = [op for op in graph.get_operations()[first:] if op.type == "AssignVariableOp"]
        initializers = {variable.initializer for variable in graph._variables.values()}
        run = session.make_callable([results, [*{*updates} - initializers]], inputs)
        with graph.as_default(), session.as_default():
            weights.get_session()
        return Plan(lambda arrays: run(*arrays)[0], outputs, shapes)


def _calls(model: Any) -> list[symbolic.Node]:
    return model._network.nodes if model._network else []


def _as_tensor(value: Any) -> Tensor | None:
    return None if value is None else convert_to_tensor(value)


class _EagerPlan(Plan):
    """For a model whose Python code needs the values of tensors."""

    def packed(self, results: list[Any]) -> Any:
        found = iter(results)
        return nest.map_structure(lambda it: it if it is None else next(found), self.outputs[0])


def _eager_plan(called: Callable[..., Any], kinds: list[dtypes.DType]) -> Plan:
    latest: list[Any] = [None]

    def run(arrays: Arrays) -> list[Any]:
        with EAGER.as_default():
            latest[0] = called([*map(convert_to_tensor, arrays, kinds)])
            return [np.asarray(it) for it in nest.flatten(latest[0]) if it is not None]

    return _EagerPlan(run, latest)
