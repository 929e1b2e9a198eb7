"""Making a native function of Python code, outside any session."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from tinytf import _modes, _names, _native, dtypes
from tinytf._core import scopes
from tinytf._core.context import Attrs, Context, Scope
from tinytf._core.defaults import stacks
from tinytf._core.eager_context import EAGER
from tinytf._core.eager_tensor import EagerTensor
from tinytf._core.graph import Graph
from tinytf._core.operation import Operation
from tinytf._core.pieces import Piece, splice
from tinytf._core.program_order import Effect, ProgramOrder, effect_of
from tinytf._core.tensor import OperatorNotAllowedInGraphError, Tensor
from tinytf._values.feeds import FeedConverter
from tinytf._values.python_functions import PythonFunction


def converter_for(parameter: Tensor) -> FeedConverter:
    """What makes any value an argument for `parameter`."""
    return FeedConverter(parameter.name, parameter.dtype, parameter._sizes())


class Workspace:
    """What functions share: packed weights, the state of random ops, and Python functions."""

    def __init__(self, native: _native.Workspace | None = None, precision: str = "float32") -> None:
        self.python_functions: dict[str, PythonFunction] = {}
        self.native = native or self._new_native(precision)

    def _new_native(self, precision: str = "float32") -> _native.Workspace:
        # The garbage collector cannot see through native objects.
        owner = weakref.proxy(self)

        def call_python(token: str, arrays: list[np.ndarray]) -> Any:
            if token.startswith("queue:"):
                serve: Any = _names.find("tinytf._queues.host", "serve")
                return serve(token, arrays)
            return owner.python_functions[token](arrays)

        return _native.Workspace(call_python, precision)


class CapturingGraph(Graph):
    """A graph whose pieces are called as functions. It may use what was made outside it."""

    def __init__(self, workspace: Workspace | None = None) -> None:
        super().__init__()
        self.workspace = workspace or Workspace()
        self._python_functions = self.workspace.python_functions
        self._variables = weakref.WeakValueDictionary()
        self.seed = scopes.current_context().seed
        # Each outer tensor and what stands for it here, by the identity of the former.
        self._captures: dict[int, tuple[Tensor, Tensor]] = {}

    @property
    def building_function(self) -> bool:
        return True

    @property
    def captures(self) -> list[tuple[Tensor, Tensor]]:
        """The outer tensors that are used, each with the tensor that stands for it."""
        return list(self._captures.values())

    def _adopt(self, tensor: Tensor) -> Tensor:
        if tensor.graph is self:
            return tensor
        if id(tensor) not in self._captures:
            with self._scoped(control_inputs=(), control_flow_context=None, colocated_with=()):
                self._add_capture(tensor, self._stand_in(tensor))
        return self._captures[id(tensor)][1]

    def _add_capture(self, outer: Tensor, inner: Tensor) -> None:
        self._captures[id(outer)] = outer, inner
        if outer.dtype is dtypes.resource and outer in outer.graph._variables:
            self._variables[inner] = outer.graph._variables[outer]

    def _stand_in(self, outer: Tensor) -> Tensor:
        if not is_reachable(outer):
            raise TypeError(
                f"{outer!r} belongs to another graph, or to a function that has returned: "
                "return it from that function, or pass it as an argument"
            )
        dtype = outer.dtype.base_dtype
        if isinstance(outer, EagerTensor) and dtype not in (dtypes.resource, dtypes.variant):
            return self._constant(outer._value, None)
        op_type, sizes = "Placeholder", outer._sizes()
        if dtype is dtypes.resource and (variable := outer.graph._variables.get(outer)) is not None:
            # This kind of stand-in knows the shape of what it holds.
            op_type, dtype, sizes = "VarHandleOp", variable.dtype, variable._sizes()
        attrs = {"dtype": dtype.as_datatype_enum, "shape": sizes}
        return self._add_operation(op_type, (), attrs, self.unique_name("capture")).outputs[0]

    def values_of(self, tensors: Sequence[Tensor]) -> list[EagerTensor]:
        """Tensors that need no argument, such as handles, computed now."""
        function = self.function([], tensors, [])
        return [*map(EagerTensor, function.call_values([], 0))]

    def function(
        self,
        parameters: Sequence[Tensor],
        results: Sequence[Tensor],
        effects: Sequence[Operation] | None = None,
    ) -> _native.Function:
        """The function that computes `results` from `parameters`. Keep the graph beside it."""
        fetches = [self._adopt(tensor)._endpoint for tensor in results]
        if effects is None:
            effects = self._order.effects() if self._order else []
        given = set(parameters)
        captures = [
            (inner._endpoint, outer._value)
            for outer, inner in self._captures.values()
            if isinstance(outer, EagerTensor) and inner.op.type != "Const" and inner not in given
        ]
        return self.workspace.native.function(
            self._native,
            [tensor._endpoint for tensor in parameters],
            [*map(converter_for, parameters)],
            fetches,
            [operation._id for operation in effects],
            captures,
        )


class FunctionGraph(CapturingGraph):
    """The body of a function. Stateful operations run in program order, and variables and tables
    are made outside."""

    _order: ProgramOrder

    def __init__(self, workspace: Workspace | None = None, first_op_seed: int | None = None):
        super().__init__(workspace)
        self._order = ProgramOrder()
        if first_op_seed is None and self.seed is not None:
            first_op_seed = EAGER._draw_op_seed()
        self._next_op_seed = first_op_seed or 0
        # While a call is being traced: the value of each parameter.
        self._arguments: dict[Tensor, Tensor] = {}
        self._has_made_variables = False

    @property
    def needs_program_order(self) -> bool:
        """Whether it changes state, so that calls must not overtake each other."""
        return self._order.changes_state

    def control_dependencies(self, control_inputs: Iterable[object] | None) -> Scope:
        """What was done outside, such as an eager variable's update, needs no waiting for."""
        if control_inputs is not None:
            items = [item for item in control_inputs if item is not None]
            control_inputs = [item for item in items if getattr(item, "graph", self) is self]
        return super().control_dependencies(control_inputs)

    def colocate_with(self, op: object, ignore_existing: bool = False) -> Scope:
        """There is one device."""
        return self._scoped()

    @contextlib.contextmanager
    def _outside_functions(self) -> Iterator[None]:
        home = home_context()
        prefix = home._state.prefix + self._state.prefix
        with home.as_default(), home.control_dependencies(None), home._scoped(prefix=prefix):
            yield

    def _add_operation(
        self, op_type: str, inputs: Sequence[Tensor], attrs: Attrs, name: str
    ) -> Operation:
        effect, state = effect_of(op_type), self._state
        if not effect:
            return super()._add_operation(op_type, inputs, attrs, name)
        waits = self._order.before(effect, state.control_flow_context)
        with self._scoped(control_inputs=(*state.control_inputs, *waits)):
            operation = super()._add_operation(op_type, inputs, attrs, name)
        self._order.add(effect, state.control_flow_context, operation)
        return operation


def home_context() -> Context:
    """Where the variables of the functions that are being traced belong."""
    outer = (context for context in stacks.contexts[::-1] if not isinstance(context, FunctionGraph))
    return next(outer, EAGER if _modes.eager else scopes._global_graph)


def note_new_variable() -> None:
    """Tell the functions that are being traced."""
    for context in stacks.contexts:
        if isinstance(context, FunctionGraph):
            context._has_made_variables = True


def is_reachable(tensor: Tensor) -> bool:
    """Whether a function that is called now could be given `tensor`."""
    graph = tensor.graph
    return graph._is_eager or graph in stacks.contexts or graph is scopes._global_graph


def lifted(tensor: Tensor) -> Tensor:
    """A tensor of a function that is being traced, computed outside it, for an initial value."""
    graph = tensor.graph
    if not isinstance(graph, FunctionGraph):
        return tensor
    known = graph._arguments | {inner: outer for outer, inner in graph.captures}
    operations = Piece(graph, list(known), [tensor]).operations
    if any(op.type == "Placeholder" or effect_of(op.type) is Effect.CHANGES for op in operations):
        raise OperatorNotAllowedInGraphError(
            f"The initial value '{tensor.name}' depends on the function's arguments or updates: "
            "make the variable or table outside the function, or pass a function that makes it"
        )
    used = {tensor, *(source for op in operations for source in op.inputs)}
    parameters = [parameter for parameter in known if parameter in used]
    arguments: list[Any] = [lifted(known[parameter]) for parameter in parameters]
    with graph._outside_functions():
        if not scopes.executing_eagerly():
            return splice(Piece(graph, parameters, [tensor]), arguments, "lifted")[0][0]
    function = graph.function(parameters, [tensor], [])
    return EagerTensor(function.call_values([argument._value for argument in arguments], 0)[0])
