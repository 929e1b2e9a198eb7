"""The part of a graph between some parameters and results, and copying it into another graph."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from tinytf import _native
from tinytf._core import raw_ops
from tinytf._core.graph import Graph
from tinytf._core.operation import Operation
from tinytf._core.program_order import Effect, effect_of
from tinytf._core.scopes import get_default_graph, name_scope
from tinytf._core.tensor import Tensor

CALLS = ("PartitionedCall", "StatefulPartitionedCall")


def graph_over(native: _native.Graph) -> Graph:
    graph = Graph()
    graph._native, graph._uncounted = native, list(range(len(native)))
    return graph


def _is_back_edge(source: Operation) -> bool:
    return source.type.endswith("NextIteration")


class Piece:
    """What computes `results` and runs `effects`, given `parameters`."""

    def __init__(
        self,
        graph: Graph,
        parameters: Sequence[Tensor],
        results: Sequence[Tensor],
        effects: Sequence[Operation] = (),
    ) -> None:
        self.graph, self.parameters = graph, parameters
        self.results, self.effects = results, effects
        self._bodies: dict[tuple[Operation, str | None, int], Piece] = {}

    def body(self, op: Operation, attr: str | None, index: int = 0) -> Piece:
        """`body_of`, remembered."""
        if (op, attr, index) not in self._bodies:
            self._bodies[op, attr, index] = body_of(op, attr, index)
        return self._bodies[op, attr, index]

    def callee(self, op: Operation) -> Piece | None:
        """The function that `op` calls, if it is a plain call."""
        if op.type in CALLS:
            return self.body(op, "f")
        return self.body(op, None) if self.graph._native.has_function(op.type) else None

    @functools.cached_property
    def operations(self) -> list[Operation]:
        """Those that are needed, each after its inputs except along a loop's back edge."""
        given = set(self.parameters)
        seen = {tensor.op for tensor in given if not tensor.op.inputs}
        roots = [*self.effects, *(tensor.op for tensor in self.results if tensor not in given)]
        order: list[Operation] = []
        # The list grows while it is walked.
        for root in roots:
            pending = [(root, False)]
            while pending:
                op, is_ready = pending.pop()
                if is_ready:
                    order.append(op)
                elif op not in seen:
                    seen.add(op)
                    sources = [tensor.op for tensor in op.inputs if tensor not in given]
                    roots += filter(_is_back_edge, sources)
                    sources = [source for source in sources if not _is_back_edge(source)]
                    pending.append((op, True))
                    pending += [(source, False) for source in sources[::-1] + op.control_inputs]
        return order

    @functools.cached_property
    def op_types(self) -> set[str]:
        return {op.type for op in self.operations}

    @property
    def has_frames(self) -> bool:
        """Whether it has a loop that is no function."""
        return "Enter" in self.op_types or "RefEnter" in self.op_types

    @functools.cached_property
    def effect(self) -> Effect:
        callees = [self.callee(op) for op in self.operations]
        pairs = zip(self.operations, callees, strict=True)
        effects = (callee.effect if callee else effect_of(op.type) for op, callee in pairs)
        return max(effects, default=Effect.NONE)


def body_of(op: Operation, attr: str | None, index: int = 0) -> Piece:
    """The function in an attribute of `op`, or else the one that its type names."""
    native, arguments, results, effects = op.graph._native.function_body(op._id, attr, index)
    graph = graph_over(native)
    graph._python_functions = op.graph._python_functions
    # Functions from before control results existed rely on every update being run.
    must_run = [*map(graph._operation, effects)] or [
        inner for inner in graph.get_operations() if _native.op_changes_state(inner.type)
    ]
    return Piece(
        graph,
        [graph._operation(id).outputs[0] for id in arguments],
        [graph._operation(id).outputs[port] for id, port in results],
        must_run,
    )


class _Copier:
    """Adds operations to the default graph with exactly the inputs that they are given."""

    def __init__(self, inlines_calls: bool) -> None:
        self._graph = get_default_graph()
        self._inlines_calls = inlines_calls

    def _adopt(self, id: int) -> Operation:
        self._graph._uncounted.append(id)
        operation = self._graph._operation(id)
        operation._control_flow_context = self._graph._state.control_flow_context
        return operation

    def _add(
        self, op_type: str, name: str, inputs: Sequence[Tensor], after: Sequence[Operation]
    ) -> Operation:
        endpoints, ids = [tensor._endpoint for tensor in inputs], [op._id for op in after]
        return self._adopt(self._graph._native.add(name, op_type, endpoints, ids, "", {})[0])

    def copy(
        self, piece: Piece, arguments: Sequence[Tensor], prefix: str, start: list[Operation]
    ) -> tuple[list[Tensor], list[Operation]]:
        """The copies of the results and effects. What has no inputs waits for `start`."""
        source, native = piece.graph._native, self._graph._native
        native.include_functions(source)
        self._graph._python_functions.update(piece.graph._python_functions)
        values = dict(zip(piece.parameters, arguments, strict=True))
        done = {tensor.op: value.op for tensor, value in values.items()}
        # In a branch, a call is dead as a whole when one argument is.
        inlines_calls = self._inlines_calls and "Switch" not in piece.op_types
        loop_heads = []
        for op in piece.operations:
            found = [values.get(tensor) for tensor in op.inputs]
            known = [tensor for tensor in found if tensor is not None]
            inputs = [known[0] if tensor is None else tensor for tensor in found]
            after, name = [done[other] for other in op.control_inputs], prefix + op.name
            if inlines_calls and (callee := piece.callee(op)):
                outputs, done[op] = self._inline(op, callee, inputs, name, after + start)
            else:
                ids = [other._id for other in after or ([] if inputs else start)]
                endpoints = [tensor._endpoint for tensor in inputs]
                copy = self._adopt(native.add_copy(source, op._id, name, prefix, endpoints, ids))
                copy._gradient_type = op._gradient_type
                outputs, done[op] = copy.outputs, copy
                loop_heads += [op] * (len(known) < len(inputs))
            for tensor, output in zip(op.outputs, outputs, strict=False):
                values.setdefault(tensor, output)
        for op in loop_heads:
            for index, tensor in enumerate(op.inputs):
                done[op]._update_input(index, values[tensor])
        return [values[tensor] for tensor in piece.results], [done[op] for op in piece.effects]

    def _inline(
        self, op: Operation, callee: Piece, inputs: list[Tensor], name: str, after: list[Operation]
    ) -> tuple[list[Tensor], Operation]:
        def identities(role: str, tensors: list[Tensor], waits: list[Operation]) -> list[Tensor]:
            return [
                self._add("Identity", f"{name}/{role}-{index}", [tensor], waits).outputs[0]
                for index, tensor in enumerate(tensors)
            ]

        inputs = identities("argument", inputs, after) if after else inputs
        results, effects = self.copy(callee, inputs, f"{name}/", after)
        done = self._add("NoOp", name, [], effects + after)
        results = identities("result", results, [done] if effects else [])
        for result, declared in zip(results, op.outputs, strict=True):
            if result.shape.is_compatible_with(declared.shape):
                result.set_shape(declared.shape)
        return results, done


def copy_as_is(piece: Piece, arguments: Sequence[Tensor]) -> tuple[list[Tensor], list[Operation]]:
    """Copy a piece into the default graph, under its own names and with its calls inlined."""
    return _Copier(inlines_calls=True).copy(piece, arguments, "", [])


def splice(
    piece: Piece, arguments: Sequence[Tensor], name: str, inlines_calls: bool = True
) -> tuple[list[Tensor], Operation]:
    """Call a piece in the default graph, by copying it. The results wait for its effects.

    The operation stands for all of the call.
    """
    graph = get_default_graph()
    graph._check_not_finalized()
    state, effect = graph._state, piece.effect
    waits = graph._order.before(effect, state.control_flow_context) if graph._order else []
    with name_scope(name) as prefix:
        with graph.control_dependencies(waits):
            inputs = [raw_ops.Identity(input=tensor, name="argument") for tensor in arguments]
            is_bound = state.control_inputs or state.control_flow_context
            start = [raw_ops.NoOp(name="start")] if is_bound else []
        copier = _Copier(inlines_calls)
        results, effects = copier.copy(piece, inputs, f"{prefix}body/", start)
        with graph.control_dependencies(effects):
            results = [raw_ops.Identity(input=tensor, name="result") for tensor in results]
            with graph.control_dependencies([*results, *start]):
                done = raw_ops.NoOp(name="done")
    if graph._order:
        # Without effects of its own, it matters only as far as its results are used.
        effect = effect if effects else min(effect, Effect.READS)
        graph._order.add(effect, state.control_flow_context, done)
    return results, done
