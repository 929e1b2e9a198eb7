"""Each thread's stacks of default graphs and sessions."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from tinytf._values.likes import Feeds

if TYPE_CHECKING:
    from tinytf._core.context import Context
    from tinytf._core.graph import Graph

T = TypeVar("T")


class SessionLike(Protocol):
    """What evaluating a tensor needs of a session."""

    @property
    def graph(self) -> Graph: ...
    def run(self, fetches: object, feed_dict: Feeds = None) -> Any: ...


class _Stacks(threading.local):
    def __init__(self) -> None:
        self.contexts: list[Context] = []
        self.sessions: list[Any] = []


stacks = _Stacks()


@contextlib.contextmanager
def pushed(stack: list[T], item: T) -> Iterator[T]:
    """Keep `item` on `stack`. An `InteractiveSession` may leave out of order."""
    stack.append(item)
    try:
        yield item
    finally:
        del stack[max(index for index, other in enumerate(stack) if other is item)]


def get_default_session() -> Any:
    """The innermost session entered in this thread, or None."""
    return stacks.sessions[-1] if stacks.sessions else None


def session_for(graph: Graph, session: SessionLike | None, action: str) -> SessionLike:
    """`session`, or else the default one, checked to belong to `graph`."""
    session = get_default_session() if session is None else session
    if session is None:
        raise ValueError(
            f"Cannot {action}: no default session is registered. "
            "Use `with session.as_default():`, or pass `session=`"
        )
    if session.graph is not graph:
        raise ValueError(f"Cannot {action}: the session belongs to another graph")
    return session
