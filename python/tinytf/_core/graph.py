"""A dataflow graph."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tinytf import _native, _pickles, dtypes, protos
from tinytf._core import graph_lookup
from tinytf._core.context import Attrs, Context, Scope
from tinytf._core.eager_tensor import EagerTensor
from tinytf._core.op_defs import inferred_attrs
from tinytf._core.operation import Operation
from tinytf._core.signature import signature_of
from tinytf._core.tensor import Tensor
from tinytf._forking import notify_after_fork
from tinytf._values import device_spec
from tinytf._values.likes import DTypeLike


class Graph(Context):
    """A set of operations, which can only grow. `seed` is its random seed."""

    _is_eager = False

    def __init__(self) -> None:
        super().__init__()
        self._native = _native.Graph()
        # Imported nodes get their `Operation` when first asked for.
        self._operations: dict[int, Operation] = {}
        self._name_counts: dict[str, int] = {}
        # Imported nodes whose names are not counted yet. A graph that is only run never needs them.
        self._uncounted: list[int] = []
        self._lock = threading.RLock()
        self._unfeedable: set[Tensor] = set()
        self._unfetchable: set[Operation] = set()
        # Dataset iterators, by the value of their string handle.
        self._iterators: dict[bytes, Any] = {}
        self.seed = None
        # The seed of the next random op that has none of its own.
        self._next_op_seed = 0
        notify_after_fork(self)

    def _after_fork(self) -> None:
        self._lock = threading.RLock()

    @property
    def version(self) -> int:
        """A number that grows with each operation."""
        return len(self._native)

    @property
    def finalized(self) -> bool:
        """Whether `finalize` was called."""
        return self._finalized

    @property
    def building_function(self) -> bool:
        """False: tinytf builds no functions."""
        return False

    def finalize(self) -> None:
        """Make the graph read-only."""
        self._finalized = True

    def as_graph_def(
        self, from_version: int | None = None, add_shapes: bool = False
    ) -> protos.GraphDef:
        """The graph as a `GraphDef`; from its `from_version`th operation on, if given."""
        graph_def = protos.GraphDef.FromString(self._native.graph_def(add_shapes))
        del graph_def.node[: from_version or 0]
        return graph_def

    def _operation(self, id: int) -> Operation:
        operation = self._operations.get(id)
        if operation is None:
            with self._lock:
                made = Operation(self, id, *self._native.describe(id))
                operation = self._operations.setdefault(id, made)
        return operation

    def _check_owns(self, element: Tensor | Operation) -> None:
        if element.graph is not self:
            raise ValueError(f"{element!r} is not an element of this graph.")

    def _adopt(self, tensor: Tensor) -> Tensor:
        """An input as a tensor of this graph. An eager tensor becomes a constant."""
        if not isinstance(tensor, EagerTensor):
            self._check_owns(tensor)
            return tensor
        if tensor.dtype is dtypes.resource:
            return self._capture(tensor)
        return self._constant(tensor._value, None)

    def _capture(self, handle: EagerTensor) -> Tensor:
        raise RuntimeError(
            "A graph cannot use a variable or table that was made with eager execution: make it "
            "inside `with graph.as_default():`, or pass its present value with .numpy()"
        )

    def _constant(self, value: _native.Value | _native.Padded, name: str | None) -> Tensor:
        attrs, name = {"dtype": value.dtype, "value": value}, self._scope_prefix(name or "Const")
        return self._add_operation("Const", (), attrs, name[:-1]).outputs[0]

    def _draw_op_seed(self) -> int:
        self._next_op_seed += 1
        return self._next_op_seed - 1

    def _add_operation(
        self, op_type: str, inputs: Sequence[Tensor], attrs: Attrs, name: str
    ) -> Operation:
        self._check_not_finalized()
        state = self._state
        control_inputs: Sequence[Operation] = state.control_inputs
        for tensor in inputs:
            if tensor.graph is not self:
                inputs = [self._adopt(tensor) for tensor in inputs]
                break
        context = state.control_flow_context
        if context is not None:
            inputs, control_inputs = context.admit(op_type, inputs, control_inputs)
        else:
            for tensor in inputs:
                if tensor.op._control_flow_context is not None:
                    tensor.op._check_usable_in(None)
        endpoints = [tensor._endpoint for tensor in inputs]
        control_ids = [operation._id for operation in control_inputs]
        with self._lock:
            id, output_types = self._native.add(name, op_type, endpoints, control_ids, "", attrs)
            self._operations[id] = operation = Operation(self, id, name, op_type, output_types)
        if context is not None:
            operation._control_flow_context = context
        if op_type in state.gradient_overrides:
            operation._override_gradient(state.gradient_overrides[op_type])
        if state.devices or state.colocated_with:
            self._apply_devices(operation)
        return operation

    def create_op(
        self,
        op_type: str,
        inputs: Sequence[Tensor],
        dtypes: Sequence[DTypeLike] | None = None,
        input_types: Sequence[DTypeLike] | None = None,
        name: str | None = None,
        attrs: Mapping[str, protos.AttrValue] | None = None,
        op_def: protos.OpDef | None = None,
        compute_shapes: bool = True,
        compute_device: bool = True,
    ) -> Operation:
        """Add an operation. Attributes that follow from the inputs may be left out.

        The op table fixes the types, so `dtypes` and `input_types` are only checked.
        """
        signature = signature_of(op_type)
        if signature is None:
            raise ValueError(f"tinytf has no op named {op_type!r}; docs/ops.md lists those it has")
        if not all(isinstance(tensor, Tensor) for tensor in inputs):
            raise TypeError(f"The inputs of {op_type} must be tensors, not {inputs!r}")
        _check_dtypes(f"inputs of {op_type}", inputs, input_types)
        numbers = [tensor.dtype.base_dtype.as_datatype_enum for tensor in inputs]
        all_attrs = inferred_attrs(signature, numbers) | dict(attrs or {})
        with self._scoped(**({} if compute_device else {"devices": ()})):
            full_name = self._scope_prefix(name or op_type)[:-1]
            operation = self._add_operation(op_type, inputs, all_attrs, full_name)
        _check_dtypes(f"outputs of {op_type}", operation.outputs, dtypes)
        return operation

    def _import(
        self, wire: bytes, prefix: str, input_map: list[tuple[str, tuple[int, int]]]
    ) -> list[int]:
        """Add a serialised `GraphDef`'s nodes, and return their ids in its order."""
        self._check_not_finalized()
        with self._lock:
            ids = self._native.import_graph_def(wire, prefix, input_map)
            self._uncounted += ids
        return ids

    def _apply_devices(self, operation: Operation) -> None:
        """Inner names win over outer ones; a function sees the result so far, and replaces it."""
        for device in reversed(self._state.devices):
            if device is None:
                break
            if callable(device):
                operation._set_device(device(operation))
            else:
                operation._set_device(device_spec.merge_names(device, operation.device))
        partners = self._state.colocated_with
        if partners:
            operation._set_device(
                next(filter(None, (op.device for op in partners)), operation.device)
            )
            groups = {group for partner in partners for group in partner.colocation_groups()}
            _native.set_colocation(self._native, operation._id, sorted(groups))

    def get_operations(self) -> list[Operation]:
        """Every operation, oldest first."""
        return [self._operation(id) for id in range(self.version)]

    def get_operation_by_name(self, name: str) -> Operation:
        """The operation with this name."""
        if not isinstance(name, str):
            raise TypeError(f"An operation's name is a str, not {type(name).__name__}")
        return self.as_graph_element(name, allow_tensor=False)

    def get_tensor_by_name(self, name: str) -> Tensor:
        """The tensor named `op_name:output_index`."""
        if not isinstance(name, str):
            raise TypeError(f"A tensor's name is a str, not {type(name).__name__}")
        return self.as_graph_element(name, allow_operation=False)

    def as_graph_element(
        self, obj: Any, allow_tensor: bool = True, allow_operation: bool = True
    ) -> Any:
        """The tensor or operation that a name, variable or element of this graph stands for."""
        if hasattr(obj, "_as_graph_element"):
            obj = obj._as_graph_element()
        if isinstance(obj, (str, bytes)):
            name = obj.decode() if isinstance(obj, bytes) else obj
            return graph_lookup.find(self, name, allow_tensor, allow_operation)
        allowed = [Tensor] * allow_tensor + [Operation] * allow_operation
        if not isinstance(obj, (Tensor, Operation)) or not isinstance(obj, tuple(allowed)):
            wanted = " or ".join(kind.__name__ for kind in allowed)
            raise TypeError(f"Can not convert a {type(obj).__name__} into a {wanted}.")
        self._check_owns(obj)
        return obj

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        """`name` under the current name scope, with a suffix if it is taken in any letter case."""
        name = self._state.prefix + name
        key, counts = name.lower(), self._name_counts
        with self._lock:
            if self._uncounted:
                for imported in self._native.names(self._uncounted):
                    counts.setdefault(imported.lower(), 1)
                self._uncounted.clear()
            count = suffix = counts.get(key, 0)
            if count:
                while f"{key}_{suffix}" in counts:
                    suffix += 1
                name = f"{name}_{suffix}"
            if mark_as_used:
                counts[key] = count + 1
                counts.setdefault(name.lower(), 1)
        return name

    def control_dependencies(self, control_inputs: Iterable[object] | None) -> Scope:
        """A context whose new operations run after `control_inputs`.

        None clears the dependencies, and leaves any `cond` or `while_loop` being built.
        """
        if control_inputs is None:
            return self._scoped(control_inputs=(), control_flow_context=None)
        operations = list(self._state.control_inputs)
        for item in control_inputs:
            element = self.as_graph_element(getattr(item, "op", item))
            operations.append(element.op if isinstance(element, Tensor) else element)
        return self._scoped(control_inputs=tuple(dict.fromkeys(operations)))

    def colocate_with(self, op: object, ignore_existing: bool = False) -> Scope:
        """A context whose new operations are placed with an operation, tensor or variable."""
        if op is None and not ignore_existing:
            raise ValueError("colocate_with(None) needs ignore_existing=True")
        partners = () if ignore_existing else self._state.colocated_with
        if op is not None:
            partners = (*partners, self.as_graph_element(getattr(op, "op", op), allow_tensor=False))
        return self._scoped(devices=(), colocated_with=partners)

    def prevent_feeding(self, tensor: Tensor) -> None:
        """Make feeding `tensor` an error."""
        self._unfeedable.add(tensor)

    def is_feedable(self, tensor: Tensor) -> bool:
        """Whether `tensor` may be fed."""
        return tensor not in self._unfeedable

    def prevent_fetching(self, op: Operation) -> None:
        """Make fetching `op` or its outputs an error."""
        self._unfetchable.add(op)

    def is_fetchable(self, tensor_or_op: Tensor | Operation) -> bool:
        """Whether a tensor or operation may be fetched."""
        operation: Any = getattr(tensor_or_op, "op", tensor_or_op)
        return operation not in self._unfetchable and operation._control_flow_context is None

    def __reduce__(self) -> tuple[object, ...]:
        kept: tuple[str, ...] = ("_collections", "_name_counts", "_finalized", "_python_functions")
        kept += ("seed", "_next_op_seed")
        state = {key: vars(self)[key] for key in kept}
        return _pickles.restore, ("graph", self._native.graph_def(True)), state


def _check_dtypes(what: str, tensors: Sequence[Tensor], wanted: Sequence[DTypeLike] | None) -> None:
    found = [tensor.dtype.base_dtype for tensor in tensors]
    if wanted is not None and found != [dtypes.as_dtype(dtype).base_dtype for dtype in wanted]:
        raise TypeError(f"The {what} are {found}, not {list(wanted)}")


def _restore_element(graph: Graph, name: str) -> Tensor | Operation:
    return graph_lookup.find(graph, name, allow_tensor=True, allow_operation=True)


def _restore(wire: bytes) -> Graph:
    graph = Graph()
    graph._import(wire, "", [])
    return graph
