"""Where operations go: into a graph, or straight to their kernels."""

from __future__ import annotations

import contextlib
import re
import threading
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from tinytf import _native
from tinytf._core import defaults
from tinytf._core.graph_collections import Collections
from tinytf._core.operation import Operation
from tinytf._core.tensor import Tensor
from tinytf._values import device_spec
from tinytf._values.python_functions import PythonFunction

if TYPE_CHECKING:
    from tinytf._core.program_order import ProgramOrder
    from tinytf._core.recording import Recording

Device = str | device_spec.DeviceSpec | Callable[[Operation], object] | None
Scope = contextlib.AbstractContextManager[None]
# Attributes by name, in the form that the native graph takes.
Attrs = dict[str, Any]
_Self = TypeVar("_Self", bound="Context")

_is_valid_name = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_.\\/>-]*").fullmatch
_is_valid_inner_name = re.compile(r"[A-Za-z0-9_.\\/>-]*").fullmatch


class _ThreadState(threading.local):
    """The scopes that one thread is in."""

    def __init__(self) -> None:
        # Empty, or ending in a slash.
        self.prefix = ""
        self.control_inputs: tuple[Operation, ...] = ()
        # Outermost first; None hides those before it.
        self.devices: tuple[Device, ...] = ()
        self.colocated_with: tuple[Operation, ...] = ()
        self.gradient_overrides: Mapping[str, str] = {}
        # The `cond` or `while_loop` being built. Its `admit(op_type, inputs, control_inputs)`
        # returns the inputs and control inputs that a new operation really gets.
        self.control_flow_context: Any = None
        self.container = ""
        # With eager execution, the tapes that are on.
        self.recordings: tuple[Recording, ...] = ()
        self.variable_scope: Any = None
        # How often each variable scope was entered, for unique default names.
        self.variable_scope_counts: dict[str, int] = {}


class Context(Collections):
    """The scopes that shape new operations, and what becomes of those."""

    _is_eager: bool
    seed: int | None
    # In a function that is being traced.
    _order: ProgramOrder | None = None

    def __init__(self) -> None:
        super().__init__()
        self._state = _ThreadState()
        # By the token of a `PyFunc` node.
        self._python_functions: dict[str, PythonFunction] = {}
        # By reference or handle.
        self._variables: MutableMapping[Tensor, Any] = {}

    @abstractmethod
    def _add_operation(
        self, op_type: str, inputs: Sequence[Tensor], attrs: Attrs, name: str
    ) -> Operation:
        """Add or run an operation under the current scopes. `name` is its full, unique name."""

    @abstractmethod
    def _constant(self, value: _native.Value | _native.Padded, name: str | None) -> Tensor: ...

    @abstractmethod
    def _draw_op_seed(self) -> int:
        """The seed of a random operation that has none of its own."""

    @abstractmethod
    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        """`name` under the current name scope."""

    @abstractmethod
    def control_dependencies(self, control_inputs: Iterable[object] | None) -> Scope:
        """A context whose new operations run after `control_inputs`."""

    @abstractmethod
    def colocate_with(self, op: object, ignore_existing: bool = False) -> Scope:
        """A context whose new operations are placed with an operation, tensor or variable."""

    @property
    def building_function(self) -> bool:
        """Whether this is the body of a function, which captures what it uses from outside."""
        return False

    def _outside_functions(self) -> Scope:
        """Where variables and tables are made: outside any function, branch, loop or dependency."""
        return self.control_dependencies(None)

    def as_default(self: _Self) -> contextlib.AbstractContextManager[_Self]:
        """A context in which this thread's new operations go to this graph."""
        return defaults.pushed(cast("list[_Self]", defaults.stacks.contexts), self)

    def _scope_prefix(self, name: str | None) -> str:
        """The prefix inside the scope `name`. A name that ends in a slash is taken as it is."""
        if not name:
            return ""
        if isinstance(name, bytes):
            name = name.decode()
        if not (_is_valid_inner_name if self._state.prefix else _is_valid_name)(name):
            raise ValueError(
                f"{name!r} is not a valid name: use letters, digits and _.-/>, "
                "and start with a letter, digit or dot"
            )
        return name if name[-1] == "/" else self.unique_name(name) + "/"

    @contextlib.contextmanager
    def _scoped(self, **settings: object) -> Iterator[None]:
        """Change fields of this thread's state for a while."""
        state = vars(self._state)
        outer = {key: state[key] for key in settings}
        state.update(settings)
        try:
            yield
        finally:
            state.update(outer)

    @contextlib.contextmanager
    def name_scope(self, name: str | None) -> Iterator[str]:
        """A context that prefixes new operations' names. None returns to the top level."""
        prefix = self._scope_prefix(name)
        with self._scoped(prefix=prefix):
            yield prefix

    def get_name_scope(self) -> str:
        """The current name scope, without its last slash."""
        return self._state.prefix[:-1]

    def device(self, device_name_or_function: Device) -> Scope:
        """A context that assigns new operations to a device. None clears the outer ones."""
        entry = device_spec.scope_entry(device_name_or_function)
        return self._scoped(devices=(*self._state.devices, entry))

    def container(self, container_name: str) -> Scope:
        """A context whose new variables and tables live in the named container."""
        return self._scoped(container=container_name)

    def gradient_override_map(self, op_type_map: Mapping[str, str]) -> Scope:
        """A context whose new operations of the given types use other registered gradients."""
        if not all(isinstance(name, str) for pair in op_type_map.items() for name in pair):
            raise TypeError("op_type_map must map strings to strings")
        return self._scoped(gradient_overrides={**self._state.gradient_overrides, **op_type_map})
