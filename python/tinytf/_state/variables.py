"""Variables: the legacy kind, which is a reference, and the resource kind, which has a handle."""

from __future__ import annotations

import contextlib
import copy
import enum
from collections.abc import Callable, Iterator
from typing import Any

from tinytf import _modes, _pickles, dtypes, protos
from tinytf._core import raw_ops
from tinytf._core.composite import IndexedSlices
from tinytf._core.conversion import convert_to_tensor, register_tensor_conversion_function
from tinytf._core.graph import Graph
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.operation import Operation
from tinytf._core.scopes import (
    control_dependencies,
    current_context,
    get_default_graph,
    init_scope,
    inside_function,
    name_scope,
    scope_prefix,
)
from tinytf._core.tensor import Tensor
from tinytf._core.tracing import home_context, lifted, note_new_variable
from tinytf._flow.conditionals import cond
from tinytf._state.initial_values import guard_initial_value
from tinytf._values.operand import Operand
from tinytf.tensor_shape import TensorShape, as_shape


class _Choice(enum.Enum):
    def __reduce_ex__(self, protocol: object) -> tuple[object, ...]:
        return _pickles.restore, (type(self).__name__, self.value)


class VariableSynchronization(_Choice):
    """When replicas of a variable would agree. `ON_READ` makes it untrainable by default."""

    AUTO = 0
    NONE = 1
    ON_WRITE = 2
    ON_READ = 3


class VariableAggregation(_Choice):
    """How replicas' updates would combine. With one replica, all give the same result."""

    NONE = 0
    SUM = 1
    MEAN = 2
    ONLY_FIRST_REPLICA = 3


def _wants_resource(use_resource: bool | None) -> bool:
    if use_resource is None:
        use_resource = getattr(current_context()._state.variable_scope, "use_resource", None)
    return _modes.resource_variables if use_resource is None else use_resource


def _scatter_method(kind: str, action: str) -> Callable[..., Any]:
    def method(
        self: Variable, sparse_delta: Any, use_locking: bool = False, name: str | None = None
    ) -> Any:
        if not isinstance(sparse_delta, IndexedSlices):
            raise TypeError(f"sparse_delta must be an IndexedSlices, not {sparse_delta!r}")
        return self._scatter(kind, sparse_delta.indices, sparse_delta.values, use_locking, name)

    method.__doc__ = f"{action} the rows that the `IndexedSlices` names."
    return method


def _scatter_nd_method(kind: str, action: str) -> Callable[..., Any]:
    def method(self: Variable, indices: Any, updates: Any, name: str | None = None) -> Any:
        return self._scatter(kind, indices, updates, True, name)

    method.__doc__ = f"{action} the elements or slices at `indices`."
    return method


class Variable(Operand, _pickles.Stored):
    """A tensor that keeps its value between runs of a session.

    `initial_value` may be a function without arguments, which is then called outside any `cond`
    or `while_loop`. `caching_device` and `expected_shape` have no effect.
    """

    # The reference or the handle: what updates take, and what gradients are taken for.
    _handle: Tensor
    # What a fetch of the variable gives.
    _snapshot: Tensor
    _initializer: Operation
    _initial_value: Tensor | None
    # The initial value as the initializer computes it.
    _guarded_initial_value: Tensor | None
    # A `SaveSliceInfoDef`, if an imported variable is one part of a larger one.
    _save_slice_info: Any = None
    _eager_kind: type[Variable]

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is not Variable:
            return super().__new__(cls)
        if home_context()._is_eager:
            return super().__new__(cls._eager_kind)
        given = dict(zip(_PARAMETERS, args, strict=False), **kwargs)
        if given.get("variable_def") is not None:
            is_resource = given["variable_def"].is_resource
        else:
            is_resource = inside_function() or _wants_resource(given.get("use_resource"))
        return super().__new__(ResourceVariable if is_resource else RefVariable)

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        collections: Any = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: Any = None,
        dtype: Any = None,
        expected_shape: Any = None,
        import_scope: str | None = None,
        constraint: Callable[[Any], Any] | None = None,
        use_resource: bool | None = None,
        synchronization: VariableSynchronization | None = VariableSynchronization.AUTO,
        aggregation: VariableAggregation | None = VariableAggregation.NONE,
        shape: Any = None,
    ) -> None:
        if constraint is not None and not callable(constraint):
            raise ValueError("constraint must be a function")
        self.constraint = constraint
        if variable_def is not None:
            if initial_value is not None:
                raise ValueError("Give either variable_def or initial_value, not both")
            self._read_proto(variable_def, import_scope)
            return
        if initial_value is None:
            raise ValueError("initial_value must be specified")
        if collections is None:
            collections = [GraphKeys.GLOBAL_VARIABLES]
        if not isinstance(collections, (list, tuple, set)):
            raise ValueError(f"collections must be a list, tuple or set, not {collections!r}")
        self.synchronization = VariableSynchronization(synchronization or 0)
        self.aggregation = VariableAggregation(aggregation or 0)
        if trainable is None:
            trainable = self.synchronization is not VariableSynchronization.ON_READ
        self.trainable = trainable
        values = [] if callable(initial_value) else [initial_value]
        note_new_variable()
        with name_scope(name, "Variable", values) as scope, init_scope():
            initial = lifted(self._initial_tensor(initial_value, dtype))
            if initial.op._control_flow_context is not None:
                raise ValueError(
                    f"The initial value of {scope[:-1]} is from inside a cond or while_loop: "
                    "pass a function that makes it"
                )
            self._initial_value = initial
            self._create(initial, None if shape is None else as_shape(shape), validate_shape, scope)
        self.graph._variables[self._handle] = self
        trainables = [GraphKeys.TRAINABLE_VARIABLES] if trainable else []
        self._join_collections([*collections, *trainables])

    def _join_collections(self, collections: list[Any]) -> None:
        self.graph.add_to_collections(collections, self)

    def _initial_tensor(self, initial_value: Any, dtype: Any) -> Tensor:
        with name_scope("Initializer"):
            value = initial_value() if callable(initial_value) else initial_value
            return convert_to_tensor(value, dtype, "initial_value")

    def _create(
        self, initial: Tensor, shape: TensorShape | None, validate_shape: bool, scope: str
    ) -> None:
        raise NotImplementedError

    def _scatter(
        self, kind: str, indices: Any, updates: Any, use_locking: bool, name: str | None
    ) -> Any:
        raise NotImplementedError

    def _update(
        self, kind: str, value: Any, use_locking: bool, name: str | None, read_value: bool
    ) -> Any:
        raise NotImplementedError

    def value(self) -> Tensor:
        """The tensor that operations on the variable take."""
        raise NotImplementedError

    def read_value(self) -> Tensor:
        """The value, read under the current control dependencies."""
        raise NotImplementedError

    def is_initialized(self, name: str | None = None) -> Tensor:
        """Whether the variable has a value."""
        raise NotImplementedError

    @property
    def name(self) -> str:
        """The name, such as `dense/kernel:0`."""
        return self._handle.name

    @property
    def _shared_name(self) -> str:
        return self.name.rpartition(":")[0]

    @property
    def op(self) -> Operation:
        """The operation that holds the variable."""
        return self._handle.op

    @property
    def graph(self) -> Graph:
        """The graph of the variable."""
        return self._handle.graph

    @property
    def device(self) -> str:
        """The device that the variable asks for."""
        return self._handle.device

    @property
    def dtype(self) -> dtypes.DType:
        """The dtype; for a legacy variable, a reference dtype."""
        return self._handle.dtype

    @property
    def shape(self) -> TensorShape:
        """The shape, as far as it is known before a run."""
        return self._snapshot.shape

    @property
    def initializer(self) -> Operation:
        """The operation that assigns the initial value."""
        return self._initializer

    @property
    def initial_value(self) -> Any:
        """The tensor that the initializer assigns."""
        return self._initial_value

    def _sizes(self) -> list[int | None] | None:
        return None if self.shape.rank is None else self.shape.as_list()

    def get_shape(self) -> TensorShape:
        """The same as `shape`."""
        return self.shape

    def set_shape(self, shape: Any) -> None:
        """Add to what is known of the shape."""
        self._snapshot.set_shape(shape)

    def _as_graph_element(self) -> Tensor:
        return self._snapshot

    def initialized_value(self) -> Tensor:
        """The value if there is one, or else the initial value: for other initializers."""
        with self.graph.as_default(), init_scope():
            return cond(self.is_initialized(), self.read_value, lambda: self._guarded_initial_value)

    def eval(self, session: Any = None) -> Any:
        """The value in `session`, or in the default session."""
        return self._as_graph_element().eval(session=session)

    def load(self, value: Any, session: Any = None) -> None:
        """Set the value in a session, without adding to the graph."""
        self.initializer.run({self.initializer.inputs[1]: value}, session)

    def assign(
        self,
        value: Any,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """Replace the value. Gives the new value, or without `read_value` the operation."""
        return self._update("Assign", value, use_locking, name, read_value)

    def assign_add(
        self,
        delta: Any,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """Add to the value. Gives the new value, or without `read_value` the operation."""
        return self._update("AssignAdd", delta, use_locking, name, read_value)

    def assign_sub(
        self,
        delta: Any,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """Subtract from the value. Gives the new value, or without `read_value` the operation."""
        return self._update("AssignSub", delta, use_locking, name, read_value)

    scatter_update = _scatter_method("ScatterUpdate", "Replace")
    scatter_add = _scatter_method("ScatterAdd", "Add to")
    scatter_sub = _scatter_method("ScatterSub", "Subtract from")
    scatter_mul = _scatter_method("ScatterMul", "Multiply")
    scatter_div = _scatter_method("ScatterDiv", "Divide")
    scatter_min = _scatter_method("ScatterMin", "Lower")
    scatter_max = _scatter_method("ScatterMax", "Raise")
    scatter_nd_update = _scatter_nd_method("ScatterNdUpdate", "Replace")
    scatter_nd_add = _scatter_nd_method("ScatterNdAdd", "Add to")
    scatter_nd_sub = _scatter_nd_method("ScatterNdSub", "Subtract from")

    def sparse_read(self, indices: Any, name: str | None = None) -> Tensor:
        """The rows `indices` of the value."""
        return raw_ops.GatherV2(params=self, indices=indices, axis=0, name=name)

    def gather_nd(self, indices: Any, name: str | None = None) -> Tensor:
        """The elements or slices of the value at `indices`."""
        return raw_ops.GatherNd(params=self, indices=indices, name=name)

    def to_proto(self, export_scope: str | None = None) -> Any:
        """A `VariableDef` with names relative to `export_scope`; None if outside that scope."""
        if export_scope and not self.name.startswith(export_scope):
            return None

        def relative(element: Any) -> str:
            return "" if element is None else element.name.removeprefix(scope_prefix(export_scope))

        return protos.VariableDef(
            variable_name=relative(self._handle),
            initial_value_name=relative(self._initial_value),
            initializer_name=relative(self._initializer),
            snapshot_name=relative(self._snapshot),
            is_resource=isinstance(self, ResourceVariable),
            trainable=self.trainable,
            synchronization=self.synchronization.value,
            aggregation=self.aggregation.value,
            save_slice_info_def=self._save_slice_info,
        )

    @staticmethod
    def from_proto(variable_def: Any, import_scope: str | None = None) -> Variable:
        """The variable that a `VariableDef` describes in the default graph."""
        return Variable(variable_def=variable_def, import_scope=import_scope)

    def _read_proto(self, definition: Any, import_scope: str | None) -> None:
        graph = get_default_graph()
        prefix = scope_prefix(import_scope)

        def element(name: str) -> Any:
            return graph.as_graph_element(prefix + name) if name else None

        self._handle = element(definition.variable_name)
        self._initializer = element(definition.initializer_name)
        self._initial_value = element(definition.initial_value_name)
        self._guarded_initial_value = self._initial_value
        self._snapshot = element(definition.snapshot_name)
        if definition.HasField("save_slice_info_def"):
            self._save_slice_info = definition.save_slice_info_def
        self.trainable = definition.trainable
        self.synchronization = VariableSynchronization(definition.synchronization)
        self.aggregation = VariableAggregation(definition.aggregation)
        graph._variables.setdefault(self._handle, self)

    def __iter__(self) -> Iterator[Tensor]:
        return iter(self.value())

    def __repr__(self) -> str:
        shape = self._snapshot._shape_text()
        return f"<tf.Variable '{self.name}' shape={shape} dtype={self.dtype.name}>"


_PARAMETERS = Variable.__init__.__code__.co_varnames[1 : Variable.__init__.__code__.co_argcount]


class RefVariable(Variable):
    """A legacy variable: operations read it when they run, so they see earlier updates."""

    def _initial_tensor(self, initial_value: Any, dtype: Any) -> Tensor:
        if callable(initial_value):
            return super()._initial_tensor(initial_value, dtype)
        return convert_to_tensor(initial_value, dtype, "initial_value")

    def _create(
        self, initial: Tensor, shape: TensorShape | None, validate_shape: bool, scope: str
    ) -> None:
        if validate_shape and shape is None and not initial.shape.is_fully_defined():
            raise ValueError(
                f"The initial value of {scope[:-1]} has the shape {initial.shape}: "
                "make it fully known, or pass validate_shape=False"
            )
        if shape is None:
            shape = initial.shape if validate_shape else TensorShape(None)
        self._handle = raw_ops.VariableV2(
            shape=shape, dtype=initial.dtype, container=initial.graph._state.container, name=scope
        )
        self._guarded_initial_value = guard_initial_value(initial)
        self._initializer = raw_ops.Assign(
            ref=self._handle, value=self._guarded_initial_value, validate_shape=validate_shape
        ).op
        self._snapshot = self.read_value()

    def _as_graph_element(self) -> Tensor:
        return self._handle

    def _ref(self) -> Tensor:
        return self._handle

    def value(self) -> Tensor:
        return self._snapshot

    def read_value(self) -> Tensor:
        return raw_ops.Identity(input=self._handle, name="read")

    def is_initialized(self, name: str | None = None) -> Tensor:
        return raw_ops.IsVariableInitialized(ref=self._handle, name=name)

    def set_shape(self, shape: Any) -> None:
        self._handle.set_shape(shape)
        super().set_shape(shape)

    def _update(
        self, kind: str, value: Any, use_locking: bool, name: str | None, read_value: bool
    ) -> Any:
        update = getattr(raw_ops, kind)
        updated = update(ref=self._handle, value=value, use_locking=bool(use_locking), name=name)
        return updated if read_value else updated.op

    def _scatter(
        self, kind: str, indices: Any, updates: Any, use_locking: bool, name: str | None
    ) -> Any:
        return getattr(raw_ops, kind)(
            ref=self._handle, indices=indices, updates=updates, use_locking=use_locking, name=name
        )


class ResourceVariable(Variable):
    """A variable behind a `handle`: each read is an operation, and gives a snapshot."""

    # The update that this view of the variable waits for.
    _update_op: Operation | None = None

    def _create(
        self, initial: Tensor, shape: TensorShape | None, validate_shape: bool, scope: str
    ) -> None:
        if shape is None:
            shape = initial.shape
        elif not shape.is_compatible_with(initial.shape):
            raise ValueError(f"The initial value has the shape {initial.shape}, not {shape}")
        self._handle = raw_ops.VarHandleOp(
            shape=shape,
            dtype=initial.dtype,
            container=initial.graph._state.container,
            shared_name=scope[:-1],
            name=scope,
        )
        with name_scope("IsInitialized"):
            self.is_initialized()
        self._guarded_initial_value = guard_initial_value(initial)
        self._initializer = raw_ops.AssignVariableOp(
            resource=self._handle, value=self._guarded_initial_value, name="Assign"
        )
        with name_scope("Read"):
            self._snapshot = raw_ops.ReadVariableOp(resource=self._handle, dtype=initial.dtype)

    @property
    def handle(self) -> Tensor:
        """The tensor that the resource ops take."""
        return self._handle

    @property
    def dtype(self) -> dtypes.DType:
        return self._snapshot.dtype

    @property
    def op(self) -> Operation:
        return self._update_op or self._handle.op

    @contextlib.contextmanager
    def _after_update(self) -> Iterator[None]:
        """A context for operations on the variable. A function captures it instead."""
        with (
            (current_context() if inside_function() else self.graph).as_default(),
            control_dependencies([self._update_op] if self._update_op else []),
        ):
            yield

    def value(self) -> Tensor:
        with self._after_update():
            value = raw_ops.ReadVariableOp(resource=self._handle, dtype=self.dtype)
        value.set_shape(self.shape)
        return value

    def read_value(self) -> Tensor:
        with name_scope("Read", None, [self._handle]):
            return raw_ops.Identity(input=self.value())

    def is_initialized(self, name: str | None = None) -> Tensor:
        return raw_ops.VarIsInitializedOp(resource=self._handle, name=name)

    def sparse_read(self, indices: Any, name: str | None = None) -> Tensor:
        with name_scope(name, "Gather", [self._handle]) as scope, self._after_update():
            return raw_ops.ResourceGather(
                resource=self._handle, indices=indices, dtype=self.dtype, name=scope
            )

    def _updated_by(self, update: Operation) -> ResourceVariable:
        """The variable, as read after `update`."""
        view = copy.copy(self)
        view._update_op = update
        view._snapshot = view.value()
        return view

    def _update(
        self, kind: str, value: Any, use_locking: bool, name: str | None, read_value: bool
    ) -> Any:
        with self._after_update():
            value = convert_to_tensor(value, self.dtype)
            update = getattr(raw_ops, f"{kind}VariableOp")(
                resource=self._handle, value=value, name=name
            )
        return self._updated_by(update) if read_value else update

    def _scatter(
        self, kind: str, indices: Any, updates: Any, use_locking: bool, name: str | None
    ) -> Any:
        with self._after_update():
            target = {"ref" if "Nd" in kind else "resource": self._handle}
            updates = convert_to_tensor(updates, self.dtype)
            scatter = getattr(raw_ops, f"Resource{kind}")
            return self._updated_by(scatter(**target, indices=indices, updates=updates, name=name))


def _to_tensor(
    variable: Variable, dtype: Any = None, name: str | None = None, as_ref: bool = False
) -> Tensor:
    if dtype is not None and dtype.base_dtype != variable.dtype.base_dtype:
        raise ValueError(f"Cannot convert {variable!r} to {dtype.name}: use tf.cast")
    return variable._handle if as_ref and isinstance(variable, RefVariable) else variable.value()


register_tensor_conversion_function(Variable, _to_tensor)
