"""Making a native function of Python code, with eager execution on."""

from __future__ import annotations

from collections.abc import Sequence

from tinytf import _native, dtypes
from tinytf._core.context import Attrs
from tinytf._core.eager_context import EAGER
from tinytf._core.eager_tensor import EagerTensor
from tinytf._core.graph import Graph
from tinytf._core.operation import Operation
from tinytf._core.signature import signature_of
from tinytf._core.tensor import Tensor
from tinytf._values.feeds import FeedConverter


def converter_for(parameter: Tensor) -> FeedConverter:
    """What makes any value an argument for `parameter`."""
    return FeedConverter(parameter.name, parameter.dtype, parameter._sizes())


class FunctionGraph(Graph):
    """The body of a function. The eager variables and tables that it uses stay live."""

    def __init__(self) -> None:
        super().__init__()
        self.seed = EAGER.seed
        self._next_op_seed = 0 if self.seed is None else EAGER._draw_op_seed()
        self._captures: dict[EagerTensor, Tensor] = {}
        # Assertions and prints, which run although nothing uses them.
        self._effects: list[Operation] = []
        # Whether it changes state, and so needs an order of operations that a graph does not have.
        self.needs_program_order = False

    @property
    def building_function(self) -> bool:
        return True

    def _capture(self, handle: EagerTensor) -> Tensor:
        if handle not in self._captures:
            op_type, attrs = "Placeholder", {"dtype": handle._value.dtype, "shape": []}
            if (variable := EAGER._variables.get(handle)) is not None:
                # This kind of stand-in knows the shape of what it holds.
                op_type = "VarHandleOp"
                attrs = {"dtype": variable.dtype.as_datatype_enum, "shape": variable._sizes()}
            with self.control_dependencies(None):
                operation = super()._add_operation(op_type, (), attrs, self.unique_name("capture"))
            self._captures[handle] = operation.outputs[0]
        return self._captures[handle]

    def _add_operation(
        self, op_type: str, inputs: Sequence[Tensor], attrs: Attrs, name: str
    ) -> Operation:
        operation = super()._add_operation(op_type, inputs, attrs, name)
        signature = signature_of(op_type)
        if signature and signature.is_stateful and not operation.outputs:
            self._effects.append(operation)
            is_update = any(tensor.dtype is dtypes.resource for tensor in inputs)
            self.needs_program_order |= is_update or operation._control_flow_context is not None
        self.needs_program_order |= op_type in ("VariableV2", "VarHandleOp")
        return operation

    def function(self, parameters: Sequence[Tensor], results: Sequence[Tensor]) -> _native.Function:
        """The function that computes `results` from `parameters`."""
        python_functions = self._python_functions
        return _native.traced_function(
            self._native,
            [tensor._endpoint for tensor in parameters],
            [*map(converter_for, parameters)],
            [self._adopt(tensor)._endpoint for tensor in results],
            [operation._id for operation in self._effects],
            [(inner._endpoint, handle._value) for handle, inner in self._captures.items()],
            lambda token, arrays: python_functions[token](arrays),
        )
