"""What is being built: a branch of a `cond`, or a `while_loop`.

A context routes outer tensors in through `Switch` or `Enter`, and ties an operation that would
otherwise run unconditionally to its pivot.
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import constant
from tinytf._core.graph import Graph
from tinytf._core.operation import Operation
from tinytf._core.scopes import get_default_graph
from tinytf._core.tensor import Tensor
from tinytf.tensor_shape import TensorShape


class _Verbatim:
    """Stands in for a context while `wire` adds an operation."""

    outer = loop = None

    @staticmethod
    def admit(op_type: str, inputs: Any, control_inputs: Any) -> tuple[Any, Any]:
        return inputs, control_inputs


def wire(
    context: FlowContext | None, op_type: str, after: Sequence[Operation] = (), **arguments: Any
) -> Any:
    """Call an op with exactly these inputs and control inputs, and count it to `context`."""
    graph = get_default_graph()
    with graph._scoped(control_flow_context=_Verbatim, control_inputs=tuple(after)):
        result = getattr(raw_ops, op_type)(**arguments)
    (result if isinstance(result, Tensor) else result[0]).op._control_flow_context = context
    return result


def _ref(op_type: str, tensor: Tensor) -> str:
    return f"Ref{op_type}" if tensor.dtype._is_ref_dtype else op_type


class FlowContext:
    """A region whose operations run only when its `pivot` does."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.outer: FlowContext | None = graph._state.control_flow_context
        # The innermost loop that is or contains this context.
        self.loop: LoopContext | None = self.outer.loop if self.outer else None
        self.pivot: Operation | None = None
        # The operations that lead outer tensors into a branch.
        self.switches: set[Operation] = set()
        self._captured: dict[Tensor, Tensor] = {}

    def inside(self) -> contextlib.AbstractContextManager[None]:
        """A scope whose new operations belong to this context."""
        return self.graph._scoped(control_flow_context=self)

    def outside(self) -> contextlib.AbstractContextManager[None]:
        """A scope whose new operations belong to the enclosing context."""
        return self.graph._scoped(control_flow_context=self.outer, control_inputs=())

    def contains(self, operation: Operation) -> bool:
        context = operation._control_flow_context
        while context is not None and context is not self:
            context = context.outer
        return context is self

    def capture(self, tensor: Tensor) -> Tensor:
        """`tensor` as operations of this context take it."""
        if self.contains(tensor.op):
            tensor.op._check_usable_in(self)
            return tensor
        captured = self._captured.get(tensor)
        if captured is None:
            captured = self._captured[tensor] = self._bring_in(tensor)
        return captured

    def _bring_in(self, tensor: Tensor) -> Tensor:
        raise NotImplementedError

    def _needs_pivot(self, inputs: Sequence[Tensor]) -> bool:
        return not inputs

    def admit(
        self, op_type: str, inputs: Sequence[Tensor], control_inputs: Sequence[Operation]
    ) -> tuple[list[Tensor], list[Operation]]:
        """The inputs and control inputs that a new operation really gets."""
        inputs = [self.capture(tensor) for tensor in inputs]
        waits = [self.loop.capture_control(op) if self.loop else op for op in control_inputs]
        if self.pivot is not None and self._needs_pivot(inputs):
            waits.append(self.pivot)
        return inputs, list(dict.fromkeys(waits))


class BranchContext(FlowContext):
    """The branch that output `port` of a `Switch` on `predicate` leads to."""

    pivot: Operation

    def __init__(self, predicate: Tensor, port: int, pivot: Tensor) -> None:
        super().__init__(predicate.graph)
        self.predicate, self.port, self.pivot = predicate, port, pivot.op
        pivot.op._control_flow_context = self

    def _bring_in(self, tensor: Tensor) -> Tensor:
        with self.outside():
            switch = getattr(raw_ops, _ref("Switch", tensor))
            outputs = switch(data=tensor, pred=self.predicate)
        outputs[0].op._control_flow_context = self
        self.switches.add(outputs[0].op)
        return outputs[self.port]


class LoopVariable:
    """A value carried between iterations: `head` in the condition, and `value` in the body."""

    value: Tensor
    exit: Tensor

    def __init__(self, loop: LoopContext, initial: Tensor, shape: TensorShape) -> None:
        self.loop = loop
        entered = loop.enter(initial, is_constant=False)
        entered.set_shape(shape)
        self.head: Tensor = wire(loop, "Merge", inputs=[entered, entered])[0]

    def branch(self) -> None:
        """Make `value` and `exit`, once the loop has its condition."""
        loop = self.loop
        finished, continuing = wire(loop, "Switch", data=self.head, pred=loop.condition)
        self.value = wire(loop, "Identity", input=continuing)
        self.exit = wire(loop.outer, "Exit", data=finished)

    def close(self, next_value: Tensor) -> None:
        """Give the value for the next iteration."""
        with self.loop.inside():
            self.head.op._update_input(1, raw_ops.NextIteration(data=next_value))


class LoopContext(FlowContext):
    """A loop's frame. It starts after the control dependencies that it was made under."""

    condition: Tensor

    def __init__(self, graph: Graph, parallel_iterations: int) -> None:
        super().__init__(graph)
        self.loop = self
        self.name = graph.unique_name("while_context")
        self.parallel_iterations = parallel_iterations
        self._starts_after = graph._state.control_inputs
        self._invariants: set[Tensor] = set()
        self._captured_controls: dict[Operation, Operation] = {}

    def inside(self) -> contextlib.AbstractContextManager[None]:
        return self.graph._scoped(control_flow_context=self, control_inputs=())

    def enter(self, tensor: Tensor, is_constant: bool) -> Tensor:
        with self.graph._scoped(control_flow_context=self.outer, control_inputs=self._starts_after):
            entered = getattr(raw_ops, _ref("Enter", tensor) if is_constant else "Enter")(
                data=tensor,
                frame_name=self.name,
                is_constant=is_constant,
                parallel_iterations=self.parallel_iterations,
            )
        entered.op._control_flow_context = self
        return entered

    def start(self, condition: Tensor, variables: Sequence[LoopVariable]) -> None:
        """End the condition, and begin the body."""
        with self.inside():
            self.condition = raw_ops.LoopCond(input=condition)
        for variable in variables:
            variable.branch()
        self.pivot = variables[0].value.op

    def _bring_in(self, tensor: Tensor) -> Tensor:
        entered = self.enter(tensor, is_constant=True)
        self._invariants.add(entered)
        return entered

    def _needs_pivot(self, inputs: Sequence[Tensor]) -> bool:
        return all(tensor in self._invariants for tensor in inputs)

    def capture_control(self, operation: Operation) -> Operation:
        """What stands for `operation` inside: control edges cannot cross into a frame."""
        if self.contains(operation):
            operation._check_usable_in(self)
            return operation
        if operation not in self._captured_controls:
            with self.outside(), self.graph.control_dependencies([operation]):
                done = constant(True, dtypes.bool, name="done")
            self._captured_controls[operation] = self.capture(done).op
        return self._captured_controls[operation]
