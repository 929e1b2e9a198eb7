"""TensorFlow 1's graphs as functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tinytf import nest
from tinytf._core.composite import Composite
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.operation import Operation
from tinytf._core.tensor import Tensor
from tinytf._core.tracing import CapturingGraph
from tinytf._function import structures
from tinytf._function.concrete import ConcreteFunction
from tinytf._function.traced import trace
from tinytf._state.eager_variable import EagerVariable
from tinytf._state.variables import ResourceVariable
from tinytf._values.specs import TensorSpec


class WrappedFunction(ConcreteFunction):
    """A function whose graph has more in it than the function needs."""

    def prune(
        self,
        feeds: Any,
        fetches: Any,
        name: str | None = None,
        input_signature: Any = None,
        are_keyword_args_also_positional: bool = False,
    ) -> WrappedFunction:
        """The function from some tensors of the graph to some tensors or operations, or names."""

        def element(item: Any) -> Any:
            return item if isinstance(item, Composite) else self.graph.as_graph_element(item)

        parameters = structures.tensors_in(nest.map_structure(element, feeds))
        found = nest.map_structure(element, fetches)
        effects = [item for item in nest.flatten(found) if isinstance(item, Operation)]
        results = nest.map_structure(lambda it: None if isinstance(it, Operation) else it, found)
        pruned = WrappedFunction(name or "pruned", self.graph, parameters, results, effects)
        pruned.structured_input_signature = input_signature
        pruned._variables = self._variables
        return pruned

    # The graph refers to these only weakly.
    _variables: Sequence[EagerVariable] = ()

    def adopt_variables(self, variables: Sequence[Any]) -> None:
        """Give each of the graph's resource variables an eager form."""
        own = [
            it for it in variables if isinstance(it, ResourceVariable) and it.graph is self.graph
        ]
        handles = self.graph.values_of([variable.handle for variable in own])
        self._variables = [
            EagerVariable.over(handle, it._shared_name, it.dtype, it.shape, it.trainable)
            for handle, it in zip(handles, own, strict=True)
        ]
        for variable, eager in zip(own, self._variables, strict=True):
            self.graph._add_capture(eager.handle, variable.handle)


def wrap_function(
    fn: Callable[..., Any], signature: Sequence[Any], name: str | None = None
) -> WrappedFunction:
    """`fn`, called once to build a graph as in TensorFlow 1. Its variables are initialized.

    `signature` has a spec for each tensor argument, and the value of any other.
    """
    graph, specs = CapturingGraph(), (tuple(signature), dict[str, object]())
    parameters, results = trace(fn, specs, (), graph)
    wrapped = WrappedFunction(name or "wrapped_function", graph, parameters, results, (), specs)
    keys = GraphKeys.GLOBAL_VARIABLES, GraphKeys.LOCAL_VARIABLES
    variables = [variable for key in keys for variable in graph.get_collection(key)]
    if initializers := [it.initializer for it in variables if it.initial_value is not None]:
        graph.function([], [], initializers).call_values([], 0)
        wrapped.adopt_variables(variables)
    return wrapped


def with_keywords(function: WrappedFunction, inputs: dict[str, Any]) -> WrappedFunction:
    """Name the inputs of a pruned function. A sparse one takes a name for each component."""
    function._keywords = [
        key if isinstance(value, Tensor) else f"{key}_component_{index}"
        for key, value in sorted(inputs.items())
        for index in range(len(structures.tensors_in(value)))
    ]
    pairs = zip(function._keywords, function._parameters, strict=True)
    specs = {key: TensorSpec(tensor.shape, tensor.dtype, key) for key, tensor in pairs}
    function.structured_input_signature = (), specs
    return function
