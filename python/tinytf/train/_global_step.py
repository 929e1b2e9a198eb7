"""The variable that counts training steps."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes
from tinytf._core.graph import Graph
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.scopes import executing_eagerly, get_default_graph
from tinytf._state.initializers import Zeros
from tinytf._state.variable_scope import get_variable
from tinytf._state.variables import Variable


def assert_global_step(global_step_tensor: Any) -> None:
    """Raise TypeError unless this is an integer scalar."""
    step = global_step_tensor
    if not (
        hasattr(step, "shape") and step.dtype.base_dtype.is_integer and step.shape.rank in (0, None)
    ):
        raise TypeError(
            f"The global step must be an integer scalar variable or tensor, not {step!r}"
        )


def get_global_step(graph: Graph | None = None) -> Any:
    """The step in the `GLOBAL_STEP` collection, or else `global_step:0`, or else None."""
    graph = graph or get_default_graph()
    steps = graph.get_collection(GraphKeys.GLOBAL_STEP)
    if not steps and graph._native.find(GraphKeys.GLOBAL_STEP) is not None:
        tensor = graph.get_tensor_by_name(f"{GraphKeys.GLOBAL_STEP}:0")
        steps = [graph._variables.get(tensor, tensor)]
    if len(steps) > 1:
        raise ValueError(f"The graph has {len(steps)} global steps, and must have one")
    for step in steps:
        assert_global_step(step)
    return steps[0] if steps else None


def create_global_step(graph: Graph | None = None) -> Any:
    """A new int64 variable called `global_step`."""
    graph = graph or get_default_graph()
    if get_global_step(graph) is not None:
        raise ValueError('"global_step" already exists.')
    collections = [GraphKeys.GLOBAL_VARIABLES, GraphKeys.GLOBAL_STEP]
    options: Any = {"dtype": dtypes.int64, "trainable": False, "collections": collections}
    if executing_eagerly():
        step = Variable(0, name=GraphKeys.GLOBAL_STEP, **options)
        graph.get_collection_ref(GraphKeys.GLOBAL_STEP)[:] = [step]
        return step
    with graph.as_default(), graph.name_scope(None):
        return get_variable(GraphKeys.GLOBAL_STEP, [], initializer=Zeros(), **options)


def get_or_create_global_step(graph: Graph | None = None) -> Any:
    """The global step, created if the graph has none."""
    step = get_global_step(graph)
    return create_global_step(graph) if step is None else step


def global_step(sess: Any, global_step_tensor: Any) -> int:
    """The current value of the step."""
    is_eager = executing_eagerly()
    return int(global_step_tensor.numpy() if is_eager else sess.run(global_step_tensor))
