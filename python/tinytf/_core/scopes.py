"""The default graph, and its scopes and collections as functions."""

from __future__ import annotations

import contextlib
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from tinytf import _modes
from tinytf._core.context import Context, Device, Scope
from tinytf._core.defaults import stacks
from tinytf._core.eager_context import EAGER
from tinytf._core.graph import Graph
from tinytf._core.tensor import OperatorNotAllowedInGraphError
from tinytf._values import python_functions

_global_graph = Graph()
python_functions.tables.append(lambda: get_default_graph()._python_functions)


def current_context() -> Context:
    """Where this thread's new operations go."""
    contexts = stacks.contexts
    return contexts[-1] if contexts else EAGER if _modes.eager else _global_graph


def get_default_graph() -> Graph:
    """The graph that this thread's new operations go to, unless they run eagerly."""
    context = current_context()
    return context if isinstance(context, Graph) else _global_graph


def reset_default_graph() -> None:
    """Replace the process's default graph by an empty one."""
    global _global_graph
    if stacks.contexts:
        raise AssertionError(
            "reset_default_graph() cannot be called inside `with graph.as_default()` or "
            "`with Session()`: leave the block first"
        )
    if not _modes.eager:
        _global_graph = Graph()


def enable_eager_execution(
    config: object = None, device_policy: object = None, execution_mode: object = None
) -> None:
    """Run operations at once from now on, except inside `with Graph().as_default()`.

    The arguments concern devices and scheduling, and change no result.
    """
    if _global_graph.version and not _modes.eager:
        raise ValueError("enable_eager_execution must be called before the default graph is used")
    _modes.eager = True


def enable_v2_behavior() -> None:
    """Act as TensorFlow 2: eagerly, with plain sizes in shapes, and `==` on elements."""
    enable_eager_execution()
    _modes.select_version(2)


def executing_eagerly_outside_functions() -> bool:
    """Whether operations would run at once, but for the functions that are being traced."""
    for context in reversed(stacks.contexts):
        if not context.building_function:
            return context is EAGER
    return _modes.eager


def inside_function() -> bool:
    """Whether a function is being traced."""
    return current_context().building_function


def refuse_in_function(action: str) -> None:
    """For what only Python can do. A `tf.function` that does it is then run eagerly."""
    if inside_function():
        raise OperatorNotAllowedInGraphError(f"Cannot {action} in a traced function")


def get_current_name_scope() -> str:
    """The current name scope, without its last slash."""
    return current_context().get_name_scope()


def executing_eagerly() -> bool:
    """Whether this thread's operations run at once."""
    return current_context() is EAGER


def context_of(values: Iterable[object]) -> Context:
    """The graph of the first value, or list's item, that has one; or else the current context."""
    current = current_context()
    # A function captures the tensors of the graphs around it.
    if current.building_function:
        return current
    for value in values:
        for item in value if type(value) is list or type(value) is tuple else (value,):
            graph = getattr(item, "graph", None)
            if isinstance(graph, Graph):
                return graph
    return current


def scope_prefix(scope: str | None) -> str:
    """What the names in `scope` start with."""
    return scope.rstrip("/") + "/" if scope else ""


class name_scope:
    """A context that prefixes new operations' names with `name`, or else `default_name`.

    It yields the prefix, and makes the graph of `values` the default. Giving that prefix as an
    operation's name names it after the scope itself.
    """

    __slots__ = ("_graph", "_outer", "name")

    def __init__(
        self,
        name: str | None,
        default_name: str | None = None,
        values: Iterable[object] | None = None,
    ) -> None:
        if not (default_name is None or isinstance(default_name, str)):
            raise TypeError("default_name must be a str; pass the tensors as `values=`")
        if name is None and default_name is None and values is not None:
            raise ValueError("At least one of name and default_name must be given")
        name = default_name if name is None else name
        self.name = name.decode() if isinstance(name, bytes) else name
        self._graph = None if values is None else context_of(values)

    def __enter__(self) -> str:
        graph = self._graph or current_context()
        state, prefix = graph._state, graph._scope_prefix(self.name)
        self._outer = graph, state.prefix
        state.prefix = prefix
        stacks.contexts.append(graph)
        return prefix

    def __exit__(self, *exception: object) -> None:
        graph, prefix = self._outer
        graph._state.prefix = prefix
        stacks.contexts.pop()


def control_dependencies(control_inputs: Iterable[object] | None) -> Scope:
    """A context whose new operations run after `control_inputs`. None clears them."""
    return current_context().control_dependencies(control_inputs)


def device(device_name_or_function: Device) -> Scope:
    """A context that assigns new operations to a device."""
    return current_context().device(device_name_or_function)


def colocate_with(op: object, ignore_existing: bool = False) -> Scope:
    """A context whose new operations get the device of `op`."""
    return current_context().colocate_with(op, ignore_existing)


def container(container_name: str) -> Scope:
    """A context whose new variables live in the named container."""
    return current_context().container(container_name)


@contextlib.contextmanager
def init_scope() -> Iterator[None]:
    """A context outside any traced function, control dependency, `cond` or `while_loop`."""
    with current_context()._outside_functions():
        yield


def add_to_collection(name: Hashable, value: object) -> None:
    """Append `value` to a collection of the default graph."""
    get_default_graph().add_to_collection(name, value)


def add_to_collections(names: Iterable[Hashable], value: object) -> None:
    """Append `value` to several collections of the default graph."""
    get_default_graph().add_to_collections(names, value)


def get_collection(key: Hashable, scope: str | None = None) -> list[Any]:
    """A copy of a collection of the default graph, filtered by `scope`."""
    return get_default_graph().get_collection(key, scope)


def get_collection_ref(key: Hashable) -> list[Any]:
    """A collection of the default graph itself."""
    return get_default_graph().get_collection_ref(key)
