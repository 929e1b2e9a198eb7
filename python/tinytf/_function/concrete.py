"""One traced or loaded body, which can be called eagerly, under a tape or in a graph."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from tinytf import _modes, _native, dtypes, nest
from tinytf._core.eager_context import EAGER
from tinytf._core.eager_tensor import EagerTensor
from tinytf._core.operation import Operation
from tinytf._core.pieces import Piece, splice
from tinytf._core.scopes import context_of
from tinytf._core.tensor import Tensor
from tinytf._core.tracing import CapturingGraph
from tinytf._flow.py_func import py_func
from tinytf._function import structures
from tinytf._function.stepping import step_through
from tinytf._state.variables import Variable
from tinytf._values.specs import TensorSpec, TypeSpec

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


def bound_arguments(
    signature: inspect.Signature, args: Sequence[Any], kwargs: dict[str, Any]
) -> Arguments:
    """The arguments with their defaults, by position wherever that is allowed."""
    bound = signature.bind(*args, **kwargs)
    bound.apply_defaults()
    return bound.args, bound.kwargs


def structured_tensors(
    signature: inspect.Signature, specs: Any, args: Sequence[Any], kwargs: dict[str, Any]
) -> list[Tensor]:
    """The tensors of a call to one trace. What was a Python value in the trace may be left out."""
    bound = signature.bind_partial(*args, **kwargs)
    for name, spec in signature.bind_partial(*specs[0], **specs[1]).arguments.items():
        if not any(isinstance(leaf, TypeSpec) for leaf in nest.flatten(spec)):
            bound.arguments.setdefault(name, spec)
    bound.apply_defaults()
    return structures.tensors_for(specs, (bound.args, bound.kwargs))


class ConcreteFunction:
    """A graph with typed inputs. It takes the arguments of its Python function, or flat tensors."""

    # How Python arguments are laid out, if it has such a function.
    _python_signature: inspect.Signature | None = None

    def __init__(
        self,
        name: str,
        graph: CapturingGraph,
        parameters: Sequence[Tensor],
        structured_outputs: Any,
        effects: Sequence[Operation],
        structured_input_signature: Arguments | None = None,
    ) -> None:
        self.name, self.graph, self._parameters = name, graph, list(parameters)
        self.structured_input_signature = structured_input_signature
        self.structured_outputs = self._results = structured_outputs
        self.outputs = structures.tensors_in(structured_outputs)
        self._effects = effects
        self._keywords = [tensor.op.name for tensor in parameters]

    @property
    def inputs(self) -> list[Tensor]:
        """The graph's tensors for the arguments, and then for the captured variables and tables."""
        return [*self._parameters, *(inner for _, inner in self._handles())]

    @property
    def captured_inputs(self) -> list[Tensor]:
        """The handles of the variables and tables that it uses."""
        return [outer for outer, _ in self._handles()]

    def _handles(self) -> list[tuple[Tensor, Tensor]]:
        return [pair for pair in self.graph.captures if pair[1].op.type != "Const"]

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The variables that it uses."""
        found = (self.graph._variables.get(inner) for _, inner in self._handles())
        return tuple(variable for variable in found if variable is not None)

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        """Those of `variables` that are trainable."""
        return tuple(variable for variable in self.variables if variable.trainable)

    @property
    def output_shapes(self) -> Any:
        """The static shapes, in the structure of the results."""
        return nest.map_structure(lambda it: getattr(it, "shape", None), self.structured_outputs)

    @property
    def output_dtypes(self) -> Any:
        """The dtypes, in the structure of the results."""
        return nest.map_structure(lambda it: getattr(it, "dtype", None), self.structured_outputs)

    @functools.cached_property
    def _native(self) -> _native.Function:
        return self.graph.function(self._parameters, self.outputs, self._effects)

    @functools.cached_property
    def _piece(self) -> tuple[Piece, list[Tensor]]:
        """The body with all outer state among its parameters, and the arguments for that."""
        graph = self.graph

        def piece() -> tuple[Piece, list[Tensor]]:
            pairs = [pair for pair in graph.captures if pair[1] not in given]
            inner = [*self._parameters, *(inner for _, inner in pairs)]
            return Piece(graph, inner, self.outputs, self._effects), [outer for outer, _ in pairs]

        given = set(self._parameters)
        sources = (op.outputs for op in piece()[0].operations if not op.inputs)
        if own := [it for outputs in sources for it in outputs if it.dtype is dtypes.resource]:
            for outer, inner in zip(graph.values_of(own), own, strict=True):
                graph._add_capture(outer, inner)
        return piece()

    def _run(self, arguments: Sequence[Any]) -> list[Tensor]:
        values = [argument._value for argument in arguments]
        results = self._native.call_values(values, _modes.intra_op_parallelism_threads)
        return [*map(EagerTensor, results)]

    def _results_for(self, arguments: Sequence[Tensor]) -> Sequence[Tensor]:
        context = context_of(arguments)
        if context is EAGER and not EAGER._state.recordings:
            return self._run(arguments)
        piece, outer = self._piece
        # A legacy variable has no handle, so it cannot leave its workspace.
        legacy = [op.outputs[0] for op in piece.operations if op.type in ("Variable", "VariableV2")]
        if context is EAGER:
            if legacy:
                outer = [*outer, *self.graph.values_of(legacy)]
                piece = Piece(self.graph, [*piece.parameters, *legacy], self.outputs, self._effects)
            return step_through(piece, [*arguments, *outer])
        with context.as_default():
            if not legacy:
                return splice(piece, [*arguments, *outer], "call")[0]
            kinds = [tensor.dtype.base_dtype for tensor in self.outputs]
            results = py_func(self._native, list(arguments), kinds)
        for result, declared in zip(results, self.outputs, strict=True):
            result.set_shape(declared.shape)
        return results

    def _call_flat(self, arguments: Sequence[Tensor]) -> Any:
        results = self._results_for(arguments)
        if isinstance(self._results, Tensor):
            return results[0]
        return structures.with_tensors(self._results, results)

    def _flat_tensors(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Tensor]:
        rest = self._keywords[len(args) :]
        if len(args) > len(self._keywords) or kwargs.keys() != set(rest):
            raise TypeError(f"got {len(args)} arguments by position, and {sorted(kwargs)} by name")
        specs = [TensorSpec(tensor.shape, tensor.dtype) for tensor in self._parameters]
        return structures.tensors_for(specs, [*args, *map(kwargs.get, rest)])

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        mistakes = []
        ways: list[Callable[..., list[Tensor]]] = [self._flat_tensors]
        if signature := self._python_signature:
            specs = self.structured_input_signature
            ways.insert(0, functools.partial(structured_tensors, signature, specs))
        for way in ways:
            try:
                tensors = way(args, kwargs)
            except TypeError as error:
                mistakes.append(error)
            else:
                return self._call_flat(tensors)
        raise TypeError(f"Cannot call {self.pretty_printed_signature()}: {mistakes[0]}")

    def pretty_printed_signature(self, verbose: bool = True) -> str:
        """The name, and the keyword, dtype and shape of each input."""
        pairs = zip(self._keywords, self._parameters, strict=True)
        inputs = ", ".join(f"{key}: {it.dtype.name} {it.shape}" for key, it in pairs)
        return f"{self.name}({inputs})"

    def __repr__(self) -> str:
        return f"<ConcreteFunction {self.pretty_printed_signature()}>"
