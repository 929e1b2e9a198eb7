"""The gradient of a while loop: a second loop that runs as often, backwards.

Each value that it needs from the first loop is pushed on a tensor list there, and popped here.
The lists are loop variables, so data edges alone keep them in order, and unused ones are pruned.
Handles go on a stack instead, because TensorFlow could not run a graph with a list of them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.composite import IndexedSlices
from tinytf._core.conversion import constant, constant_of
from tinytf._core.operation import Operation
from tinytf._core.tensor import Tensor
from tinytf._flow.contexts import LoopContext, LoopVariable, wire
from tinytf._flow.tensor_array import TensorArray
from tinytf._gradients import frames
from tinytf._gradients.values import dense, total, value_shape, zeros_for
from tinytf._ops import array_ops
from tinytf.tensor_shape import TensorShape

if TYPE_CHECKING:
    from tinytf._gradients.backprop import Backprop

_SCALAR = TensorShape([])
_ANY_SHAPE = -1


class _Carried(NamedTuple):
    """A variable of the forward loop."""

    entry: Operation
    head: Tensor
    result: Tensor
    exits: list[Tensor]


def _guarded(
    context: Any, value: Tensor, guards: Sequence[frames.Guard], update: Callable[[Tensor], Tensor]
) -> Tensor:
    """`update(value)` in iterations where all guards hold, and `value` in the others."""
    if not guards:
        return update(value)
    predicate, port = guards[0]
    branches = list(wire(context, "Switch", data=value, pred=predicate))
    branches[port] = _guarded(context, branches[port], guards[1:], update)
    return wire(context, "Merge", inputs=branches)[0]


class Loop:
    """A finished loop, as one step of a backward walk. `exit` is any of its `Exit`s."""

    def __init__(self, backprop: Backprop, exit: Operation) -> None:
        self.backprop = backprop
        self._condition = exit.inputs[0].op.inputs[1]
        self._inner = self._condition.op._control_flow_context
        self._outer = exit._control_flow_context
        self.name = exit.name.rpartition("/")[0] or exit.name
        self.frames = backprop.places.of(self._condition).frames
        self.variables = []
        for switch in self._condition.consumers():
            head = switch.inputs[0]
            entry = frames.entry_of(head.op)
            if entry and head in backprop.varying:
                back_edge = next(tensor for tensor in head.op.inputs if tensor.op is not entry)
                exits = [op.outputs[0] for op in switch.outputs[0].consumers()]
                self.variables.append(_Carried(entry, head, back_edge.op.inputs[0], exits))
        _, starts = backprop.order([variable.result for variable in self.variables], in_loop=True)
        self.invariants = [tensor for tensor in starts if frames.is_invariant(tensor.op)]
        entries = [v.entry for v in self.variables] + [tensor.op for tensor in self.invariants]
        self.inputs = tuple(entry.inputs[0] for entry in entries)
        self.outputs = [exit for variable in self.variables for exit in variable.exits]

    def _add_variable(
        self, op_type: str, arguments: dict[str, Any], update: Callable[[Tensor], Tensor]
    ) -> Tensor:
        """Carry one more value, first made by an op, through the loop, and give its last state."""
        sibling, inner = self.variables[0].entry, self._inner
        # Places the first value in the enclosing frame and branch.
        anchor = wire(self._outer, "Identity", sibling.control_inputs, input=sibling.inputs[0])
        entered = wire(
            inner,
            "Enter",
            data=wire(self._outer, op_type, [anchor.op], **arguments),
            frame_name=sibling.get_attr("frame_name"),
            parallel_iterations=sibling.get_attr("parallel_iterations"),
        )
        entered.set_shape(entered.op.inputs[0].shape)
        head = wire(inner, "Merge", inputs=[entered, entered])[0]
        finished, continuing = wire(inner, "Switch", data=head, pred=self._condition)
        updated = update(wire(inner, "Identity", input=continuing))
        head.op._update_input(1, wire(inner, "NextIteration", data=updated))
        return wire(self._outer, "Exit", data=finished)

    def _count_iterations(self) -> Tensor:
        def increment(count: Tensor) -> Tensor:
            return wire(self._inner, "AddV2", [count.op], x=count, y=1)

        return self._add_variable("Identity", {"input": 0}, increment)

    def record(self, tensor: Tensor, guards: Sequence[frames.Guard]) -> Tensor:
        """A list of the values that `tensor` had, in the iterations where it had one."""
        inner, dtype = self._inner, tensor.dtype

        def push(values: Tensor) -> Tensor:
            if dtype != dtypes.resource:
                return wire(inner, "TensorListPushBack", input_handle=values, tensor=tensor)
            pushed = wire(inner, "StackPushV2", handle=values, elem=tensor)
            return wire(inner, "Identity", [pushed.op], input=values)

        if dtype == dtypes.resource:
            op_type, arguments = "StackV2", {"max_size": -1, "elem_type": dtype}
        else:
            op_type = "EmptyTensorList"
            arguments = {
                "element_shape": _ANY_SHAPE,
                "max_num_elements": -1,
                "element_dtype": dtype,
            }
        return self._add_variable(
            op_type, arguments, lambda values: _guarded(inner, values, guards, push)
        )

    def _final_gradient(self, variable: _Carried, grads: dict[Tensor, Any]) -> Tensor:
        if variable.head.dtype == dtypes.resource:
            raise LookupError(
                f"No gradient defined for '{variable.head.name}', a handle that is a loop variable"
            )
        grad = dense(total([grads[exit] for exit in variable.exits if grads[exit] is not None]))
        if grad is not None:
            return grad
        if variable.exits:
            return zeros_for(variable.exits[0])
        switch = next(filter(frames.is_loop_switch, variable.head.consumers()))
        return zeros_for(wire(self._outer, "Exit", data=switch.outputs[0]))

    def gradient(self, *exit_grads: Any) -> list[Any]:
        """The gradient of each of `inputs`."""
        grads = dict(zip(self.outputs, exit_grads, strict=True))
        finals = [self._final_gradient(variable, grads) for variable in self.variables]
        backward = _BackwardLoop(self, self._count_iterations())
        carried = [
            backward.carry(grad, variable.head.shape)
            for variable, grad in zip(self.variables, finals, strict=True)
        ]
        heads = [variable.head for variable in self.variables]
        seeds = [(v.result, c.value) for v, c in zip(self.variables, carried, strict=True)]
        with backward.inside():
            found = self.backprop.run(seeds, [*heads, *self.invariants], in_loop=True)
            for variable, head, grad in zip(carried, heads, found, strict=False):
                variable.close(zeros_for(head) if grad is None else dense(grad))
        sums = [
            None if grad is None else backward.sum(grad, invariant.op.inputs[0])
            for invariant, grad in zip(self.invariants, found[len(heads) :], strict=True)
        ]
        return [variable.exit for variable in carried] + sums


class _BackwardLoop(LoopContext):
    """A loop of `count` iterations, in which the forward loop's tensors can be used."""

    def __init__(self, forward: Loop, count: Tensor) -> None:
        super().__init__(count.graph, forward.variables[0].entry.get_attr("parallel_iterations"))
        self._forward, self._count = forward, count
        self._remaining = remaining = LoopVariable(self, count, _SCALAR)
        self.pivot = remaining.head.op
        with self.inside():
            self.start(remaining.head > 0, [remaining])
            remaining.close(remaining.value - 1)

    def carry(self, initial: Tensor, shape: TensorShape) -> LoopVariable:
        variable = LoopVariable(self, initial, shape)
        variable.branch()
        return variable

    def _bring_in(self, tensor: Tensor) -> Tensor:
        place = self._forward.backprop.places.of(tensor)
        if place.frames != self._forward.frames:
            return super()._bring_in(tensor)
        if frames.is_invariant(tensor.op):
            return self.capture(tensor.op.inputs[0])
        if tensor.op.type == "Const" and (value := self.graph._native.value(tensor._endpoint)):
            with self.inside():
                return constant_of(value, None)
        return self._recall(tensor, place.guards)

    def _recall(self, tensor: Tensor, guards: Sequence[frames.Guard]) -> Tensor:
        """The value that `tensor` had in the matching forward iteration, and dead if it was."""
        recorded = self._forward.record(tensor, guards)
        values = self.carry(recorded, recorded.shape)
        popped: list[Tensor] = []

        def pop(remaining: Tensor) -> Tensor:
            if tensor.dtype == dtypes.resource:
                value = wire(self, "StackPopV2", handle=remaining, elem_type=tensor.dtype)
                rest = wire(self, "Identity", [value.op], input=remaining)
            else:
                with self.inside():
                    rest, value = raw_ops.TensorListPopBack(
                        input_handle=remaining, element_shape=_ANY_SHAPE, element_dtype=tensor.dtype
                    )
            popped.append(value)
            return rest

        recalled_guards = [(self.capture(predicate), port) for predicate, port in guards]
        values.close(_guarded(self, values.value, recalled_guards, pop))
        popped[0].set_shape(tensor.shape)
        return popped[0]

    def sum(self, grad: Any, invariant: Tensor) -> Any:
        """The sum of `grad` over all iterations, as the gradient of the outer `invariant`."""
        if isinstance(grad, IndexedSlices):
            shape = value_shape(invariant)
            no_rows = array_ops.zeros(array_ops.concat([[0], shape[1:]], 0), grad.dtype)
            no_indices = constant([], grad.indices.dtype)
            return IndexedSlices(
                self._joined(grad.values, no_rows), self._joined(grad.indices, no_indices), shape
            )
        zeros = zeros_for(invariant, grad.dtype)
        variable = self.carry(zeros, zeros.shape)
        with self.inside():
            variable.close(total([variable.value, grad]))
        return variable.exit

    def _joined(self, part: Tensor, empty: Tensor) -> Tensor:
        """The values of `part` in all iterations, concatenated. `empty` serves if there is none."""
        parts = TensorArray(part.dtype, self._count + 1, infer_shape=False).write(0, empty)
        flow = self.carry(parts.flow, _SCALAR)
        with self.inside():
            flow.close(parts._with_flow(flow.value).write(self._remaining.value, part).flow)
        joined = parts._with_flow(flow.exit).concat()
        joined.set_shape(TensorShape([None]).concatenate(part.shape[1:]))
        return joined
