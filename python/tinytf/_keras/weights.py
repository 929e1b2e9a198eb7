"""The variables of layers.

Without eager execution a weight is a variable of the default graph, with an eager twin. The twin
holds its value until a session does, so that a model needs no session.
"""

from __future__ import annotations

import contextlib
import math
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tinytf._client.session import Session
from tinytf._core.defaults import get_default_session
from tinytf._core.eager_context import EAGER
from tinytf._core.graph import Graph
from tinytf._core.scopes import current_context, get_default_graph, name_scope
from tinytf._core.tensor import Tensor
from tinytf._keras import symbolic
from tinytf._ops.creation import zeros
from tinytf._state.eager_variable import EagerVariable
from tinytf._state.variables import ResourceVariable, Variable


class _State(threading.local):
    # While a file is loaded: how many of its numbers no weight has asked for yet.
    unclaimed: int | None = None


# Room for states, and for weights that an older Keras did not have.
_SPARE_NUMBERS = 2**24

_state = _State()
_session: Session | None = None


class GraphWeight(ResourceVariable):
    """A variable of a TensorFlow 1 graph. Outside that graph it stands for its twin."""

    twin: EagerVariable

    def _is_away(self) -> bool:
        context = current_context()
        return context is EAGER or isinstance(context, symbolic.Trace)

    @property
    def _handle(self) -> Tensor:
        return self.twin._handle if self._is_away() else self._own_handle

    @_handle.setter
    def _handle(self, handle: Tensor) -> None:
        self._own_handle = handle

    @property
    def name(self) -> str:
        return self._own_handle.name

    def _after_update(self) -> Any:
        return contextlib.nullcontext() if self._is_away() else super()._after_update()

    def _updated_by(self, update: Any) -> ResourceVariable:
        return self if self._is_away() else super()._updated_by(update)

    def numpy(self) -> Any:
        """A copy of the value."""
        return read([self])[0]


@contextlib.contextmanager
def about_to_be_loaded(count: int) -> Iterator[None]:
    """A context whose new weights start as zeros, since a file has `count` numbers for them."""
    outer, _state.unclaimed = _state.unclaimed, count + _SPARE_NUMBERS
    symbolic.calls.is_loading = True
    try:
        yield
    finally:
        _state.unclaimed, symbolic.calls.is_loading = outer, outer is not None


def make_weight(
    name: str, shape: Sequence[int], dtype: str, initializer: Callable[..., Any], trainable: bool
) -> Variable:
    """A variable that outlives any function being traced. `name` is its full name."""

    def initial() -> Any:
        return initializer(shape, dtype=dtype)

    def empty() -> Tensor:
        return zeros(shape, dtype)

    if _state.unclaimed is not None:
        _state.unclaimed -= math.prod(shape)
        if _state.unclaimed < 0:
            raise ValueError(f"{name} would have the shape {shape}, for which it has no weights")
    graph = symbolic.home()
    with EAGER.as_default(), EAGER._scoped(recordings=()), name_scope(None):
        eager = EagerVariable(
            initial if _state.unclaimed is None else empty, trainable, name=name, dtype=dtype
        )
    if graph is EAGER:
        return eager
    with graph.as_default(), name_scope(None):
        weight = GraphWeight(initial, trainable, name=name, dtype=dtype)
    weight.twin = eager
    return weight


def set_session(session: Session | None) -> None:
    """Make `session` the one that holds the weights, wherever there is no default session."""
    global _session
    _session = session


def _initialize(session: Session, variables: Sequence[Variable]) -> None:
    """Give the session the present values of those variables that it lacks."""
    checked = vars(session).setdefault("_keras_checked", weakref.WeakSet())
    fresh = [variable for variable in variables if variable not in checked]
    with session.graph.as_default():
        flags = session.run([variable.is_initialized() for variable in fresh]) if fresh else []
    lacking = [variable for variable, flag in zip(fresh, flags, strict=True) if not flag]
    twins = [variable for variable in lacking if isinstance(variable, GraphWeight)]
    feeds = {variable.initializer.inputs[1]: variable.twin.numpy() for variable in twins}
    if lacking:
        session.run([variable.initializer for variable in lacking], feeds)
    checked.update(fresh)


def _open_session(graph: Graph) -> Session | None:
    sessions = (get_default_session(), _session)
    return next((it for it in sessions if it and it.graph is graph and not it._closed), None)


def get_session() -> Session:
    """The session that holds the weights of the default graph's layers."""
    graph = get_default_graph()
    session = _open_session(graph)
    if session is None:
        set_session(session := Session(graph=graph))
    _initialize(session, [it for it in graph._variables.values() if isinstance(it, GraphWeight)])
    return session


def session_of(variables: Sequence[Variable]) -> Session | None:
    """The session that holds these variables; None if they hold their own values."""
    in_graph = [variable for variable in variables if not isinstance(variable, EagerVariable)]
    if not in_graph:
        return None
    graph = in_graph[0].initializer.graph
    session = _open_session(graph)
    if session is None and not all(isinstance(it, GraphWeight) for it in in_graph):
        set_session(session := Session(graph=graph))
    if session is not None:
        _initialize(session, in_graph)
    return session


def may_have_session() -> bool:
    return _session is not None or get_default_session() is not None


def read(variables: Sequence[Any]) -> list[np.ndarray]:
    """The values of weights."""
    if session := session_of(variables):
        with session.graph.as_default():
            return [np.asarray(value) for value in session.run(list(variables))]
    return [np.asarray(getattr(variable, "twin", variable).numpy()) for variable in variables]


def write(variables: Sequence[Any], values: Sequence[Any], owner: str = "the layer") -> None:
    """Replace the values of weights. Nothing changes unless every one fits."""
    if len(variables) != len(values):
        raise ValueError(f"{owner} has {len(variables)} weights, but {len(values)} were given")
    arrays = []
    for variable, value in zip(variables, values, strict=True):
        arrays.append(np.asarray(value, variable.dtype.as_numpy_dtype))
        if not variable.shape.is_compatible_with(arrays[-1].shape):
            raise ValueError(
                f"The weight {variable.name} of {owner} has the shape "
                f"{tuple(variable.shape.as_list())}, but its value has {arrays[-1].shape}"
            )
    if session := session_of(variables):
        initializers = [variable.initializer for variable in variables]
        feeds = {op.inputs[1]: array for op, array in zip(initializers, arrays, strict=True)}
        session.run(initializers, feeds)
    with EAGER.as_default():
        for variable, array in zip(variables, arrays, strict=True):
            if isinstance(eager := getattr(variable, "twin", variable), EagerVariable):
                eager.assign(array)
