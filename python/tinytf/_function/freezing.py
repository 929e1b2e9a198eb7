"""A function with constants in place of its variables."""

from __future__ import annotations

from typing import cast

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.eager_context import EAGER
from tinytf._core.eager_tensor import EagerTensor
from tinytf._core.pieces import copy_as_is
from tinytf._core.tensor import Tensor
from tinytf._core.tracing import CapturingGraph
from tinytf._function import structures
from tinytf._function.concrete import ConcreteFunction
from tinytf._function.wrapping import WrappedFunction


def convert_variables_to_constants_v2(
    func: ConcreteFunction, lower_control_flow: bool = True, aggressive_inlining: bool = False
) -> WrappedFunction:
    """A function of flat tensors, whose graph holds the present values of the variables."""
    graph, (piece, captured) = CapturingGraph(), func._piece

    def argument(parameter: Tensor, outer: Tensor | None) -> Tensor:
        name = f"{parameter.op.name}/"
        if outer is None:
            return raw_ops.Placeholder(dtype=parameter.dtype, shape=parameter.shape, name=name)
        if outer.dtype is dtypes.resource:
            if (variable := EAGER._variables.get(outer)) is None:
                raise ValueError(f"Cannot freeze {func.name}, which uses a table")
            outer = variable._now()
        return graph._constant(cast(EagerTensor, outer)._value, name)

    with graph.as_default():
        outers = [*[None] * len(func._parameters), *captured]
        arguments = [*map(argument, piece.parameters, outers)]
        try:
            results, _ = copy_as_is(piece, arguments)
        except ValueError as error:
            raise ValueError(
                f"Cannot freeze {func.name}, whose loops or branches take variables: run the "
                f"SavedModel as it is, which is as fast ({error})"
            ) from None
    outputs = structures.tensors_in(results)
    return WrappedFunction(func.name, graph, arguments[: len(func._parameters)], outputs, ())
