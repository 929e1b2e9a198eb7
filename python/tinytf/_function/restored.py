"""The objects of a TensorFlow 2 SavedModel, over the state that its graph has restored."""

from __future__ import annotations

import functools
import inspect
import os
import re
import types
from collections.abc import Iterator, Sequence
from typing import Any

from tinytf import dtypes, nest
from tinytf._core import raw_ops
from tinytf._core.conversion import constant
from tinytf._core.eager_context import EAGER
from tinytf._core.eager_tensor import EagerTensor
from tinytf._core.pieces import body_of
from tinytf._core.static_value import get_static_value
from tinytf._core.tensor import Tensor
from tinytf._core.tracing import CapturingGraph, FunctionGraph
from tinytf._core.tracking import Trackable
from tinytf._function import structures
from tinytf._function.concrete import ConcreteFunction, bound_arguments
from tinytf._function.stored_values import Unsupported, decode, python_signature
from tinytf._state.eager_variable import EagerVariable
from tinytf._values.specs import TypeSpec
from tinytf.tensor_shape import TensorShape

_VALUE_SUFFIX = "/.ATTRIBUTES/VARIABLE_VALUE"
_SLOT = "/.OPTIMIZER_SLOT/"
_LONGEST_LIST = 2**20
# Keras saves these for its own loader.
_KERAS_INTERNALS = ("keras_api", "call_and_return_all_conditional_losses", "regularization_losses")


class Asset:
    """A file that a model needs. `asset_path` is a tensor."""

    def __init__(self, path: Any) -> None:
        with EAGER.as_default():
            self.asset_path = constant(os.fsencode(path) if isinstance(path, os.PathLike) else path)

    def __tf_tensor__(self, dtype: object = None, name: str | None = None) -> Tensor:
        return self.asset_path


class RestoredObject(Trackable):
    """A saved object. Its attributes are its children: variables, functions and other objects."""


class _CallableObject(RestoredObject):
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return vars(self)["__call__"](*args, **kwargs)


class _Resource(RestoredObject):
    resource_handle: Tensor


class Overload:
    """One stored trace of a function."""

    def __init__(self, objects: SavedObjects, name: str, signature: inspect.Signature | None):
        stored = objects.stored.concrete_functions[name]
        self._objects, self._name, self._signature = objects, name, signature
        self._bound_inputs = stored.bound_inputs
        self.inputs = decode(stored.canonicalized_input_signature)
        self.outputs = decode(stored.output_signature)

    @functools.cached_property
    def concrete(self) -> ConcreteFunction:
        leaves = nest.flatten([self.inputs, self.outputs])
        if found := [leaf for leaf in leaves if isinstance(leaf, Unsupported)]:
            raise NotImplementedError(f"{self._name} takes or gives {found[0]}")
        objects, graph = self._objects, FunctionGraph(self._objects.graph.workspace, 0)
        graph._native.include_functions(objects.graph._native)
        name = self._name + objects.suffix
        if (kinds := graph._native.function_dtypes(name)) is None:
            raise ValueError(f"The SavedModel is damaged: it lacks the function {self._name}")
        captured = [objects.tensor_of(node) for node in self._bound_inputs]
        with graph.as_default():
            parameters = [*structures.placeholders(self.inputs, "args")]
            results = raw_ops.StatefulPartitionedCall(
                args=[*parameters, *captured], Tout=kinds[1], f=name
            )
            call = graph._operation(graph.version - 1)
            results = [raw_ops.Identity(input=it) for it in results] if kinds[1] else []
            outputs = structures.assemble(self.outputs, results)
        concrete = ConcreteFunction(self._name, graph, parameters, outputs, [call], self.inputs)
        concrete.structured_outputs, concrete._python_signature = self.outputs, self._signature
        return concrete


class RestoredFunction:
    """A saved `tf.function`. A call picks the stored trace that its arguments fit."""

    def __init__(self, name: str, overloads: list[Overload], function_spec: Any) -> None:
        self.__name__, self._overloads = name, overloads
        self.__signature__ = python_signature(function_spec)
        self.input_signature = decode(function_spec.input_signature)

    @property
    def concrete_functions(self) -> list[ConcreteFunction]:
        """The stored traces."""
        return [overload.concrete for overload in self._overloads]

    def _choose(self, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Overload, list[Tensor]]:
        values = bound_arguments(self.__signature__, args, kwargs)
        for converts in (False, True):
            for overload in self._overloads:
                try:
                    return overload, structures.tensors_for(overload.inputs, values, converts)
                except TypeError:
                    continue
        given = nest.map_structure(structures.described, values)
        stored = "".join(f"\n  {overload.inputs}" for overload in self._overloads)
        raise ValueError(
            f"No saved trace of {self.__name__} takes {given!r:.1000}. As (arguments, keywords), "
            f"it was saved for:{stored or ' nothing'}"
        )

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        overload, tensors = self._choose(args, kwargs)
        return overload.concrete._call_flat(tensors)

    def get_concrete_function(self, /, *args: Any, **kwargs: Any) -> ConcreteFunction:
        """The stored trace that these tensors, specs and Python values fit."""
        if not (args or kwargs) and self.input_signature is not None:
            args = self.input_signature

        def stand_in(it: Any) -> Any:
            is_spec = isinstance(it, TypeSpec)
            return structures.assemble(it, structures.placeholders(it, "x")) if is_spec else it

        with FunctionGraph().as_default():
            overload, _ = self._choose(*nest.map_structure(stand_in, (args, kwargs)))
        return overload.concrete

    def __repr__(self) -> str:
        return f"<saved function {self.__name__}{self.__signature__}>"


class SavedObjects:
    """A `SavedObjectGraph`. `graph` is its meta graph's, with `suffix` after functions' names."""

    def __init__(
        self, meta: Any, graph: CapturingGraph, asset_paths: Sequence[bytes], suffix: str = ""
    ) -> None:
        self.stored, self.graph, self.suffix = meta.object_graph_def, graph, suffix
        self._restore_op, self._asset_paths = meta.saver_def.restore_op_name, asset_paths
        self._made: dict[int, Any] = {}

    def functions(self) -> Iterator[tuple[str, RestoredFunction]]:
        """Each public function that has a trace, by its shortest path. This needs no weights."""
        paths, seen = [("", 0)], {0}
        # The list grows while it is walked.
        for prefix, node in paths:
            for child in self.stored.nodes[node].children:
                name, stored = child.local_name, self.stored.nodes[child.node_id]
                is_private = name[:1] == "_" and name != "__call__"
                if is_private or name in _KERAS_INTERNALS or child.node_id in seen:
                    continue
                seen.add(child.node_id)
                if stored.function.concrete_functions:
                    yield prefix + name, self._function(name, stored.function)
                paths.append((f"{prefix}{name}.", child.node_id))

    def _function(self, name: str, stored: Any) -> RestoredFunction:
        signature = python_signature(stored.function_spec)
        overloads = [Overload(self, trace, signature) for trace in stored.concrete_functions]
        return RestoredFunction(name, overloads, stored.function_spec)

    def _bare_function(self, stored: Any) -> ConcreteFunction:
        concrete = Overload(self, stored.concrete_function_name, None).concrete
        concrete._keywords = [*stored.argument_keywords]
        if stored.HasField("function_spec"):
            concrete._python_signature = python_signature(stored.function_spec)
        return concrete

    def _node_at(self, path: str) -> int:
        node = 0
        for part in filter(None, path.split("/")):
            name = re.sub(r"\.(.)", lambda found: found[1].replace("S", "/"), part)
            children = self.stored.nodes[node].children
            node = next(child.node_id for child in children if child.local_name == name)
        return node

    def _node_of_key(self, key: str) -> int:
        """A checkpoint's key is the path of its variable, or names a slot of one."""
        path, _, slot = key.removesuffix(_VALUE_SUFFIX).partition(_SLOT)
        node = self._node_at(path)
        if not slot:
            return node
        optimizer, _, name = slot.rpartition("/")
        slots = self.stored.nodes[self._node_at(optimizer)].slot_variables
        found = (it for it in slots if (it.original_variable_node_id, it.slot_name) == (node, name))
        return next(found).slot_variable_node_id

    @functools.cached_property
    def _handles(self) -> dict[int, Tensor]:
        """Each variable's, by node. Only the restore function says which is whose."""
        restore = self.graph.get_operation_by_name(self._restore_op.partition(":")[0])
        body = body_of(restore, "f")
        outer, found = dict(zip(body.parameters, restore.inputs, strict=True)), {}
        keys_of = functools.cache(lambda op: get_static_value(op.inputs[1]))
        for op in body.graph.get_operations():
            if op.type == "AssignVariableOp" and op.inputs[0] in outer:
                handle, value = op.inputs
                while value.op.type != "RestoreV2" and value.op.inputs:
                    value = value.op.inputs[0]
                key = keys_of(value.op)[value.value_index].decode() if value.op.inputs else ""
                if key.endswith(_VALUE_SUFFIX):
                    found[self._node_of_key(key)] = outer[handle]
        return dict(zip(found, self.graph.values_of([*found.values()]), strict=True))

    def _variable(self, node: int, stored: Any) -> EagerVariable:
        dtype, shape = dtypes.as_dtype(stored.dtype), TensorShape(stored.shape)
        if node in self._handles:
            handle = self._handles[node]
        else:
            with EAGER.as_default():
                handle = raw_ops.VarHandleOp(dtype=dtype, shape=shape, shared_name=stored.name)
        return EagerVariable.over(handle, stored.name or "Variable", dtype, shape, stored.trainable)

    def tensor_of(self, node: int) -> Tensor:
        """What a function that captured this object is given."""
        found = self.object_at(node)
        names = ("handle", "resource_handle", "asset_path")
        return next((getattr(found, name) for name in names if hasattr(found, name)), found)

    def _children(self, node: int) -> dict[str, Any]:
        children = self.stored.nodes[node].children
        return {it.local_name: self.object_at(it.node_id, it.local_name) for it in children}

    def _container(self, node: int, stored: Any) -> Any:
        identifier = stored.user_object.identifier
        names = [child.local_name for child in stored.children]
        if identifier in ("trackable_list_wrapper", "trackable_tuple_wrapper"):
            items: list[Any] = self._made.setdefault(node, [])
            by_index = {int(k): it for k, it in self._children(node).items() if k.isdecimal()}
            if by_index and max(by_index) > _LONGEST_LIST:
                raise ValueError(f"The SavedModel is damaged: a list has item {max(by_index)}")
            items += map(by_index.get, range(max(by_index, default=-1) + 1))
            if all(map(str.isdecimal, names)):
                return items
        if identifier in ("trackable_dict_wrapper", "signature_map"):
            entries = self._made[node] = {}
            entries.update(self._children(node))
            return types.MappingProxyType(entries) if identifier == "signature_map" else entries
        made = self._made[node] = _CallableObject() if "__call__" in names else RestoredObject()
        vars(made).update(self._children(node))
        return made

    def _resource(self, node: int) -> _Resource:
        """The graph's table of the same name has the entries that the checkpoint holds."""
        made = self._made[node] = _Resource()
        vars(made).update(self._children(node))
        with EAGER.as_default(), EAGER._scoped(recordings=()):
            made.resource_handle = vars(made)["_create_resource"]()
            vars(made)["_initialize"]()
        return made

    def _make(self, node: int, name: str) -> Any:
        stored = self.stored.nodes[node]
        match stored.WhichOneof("kind"):
            case "variable":
                return self._variable(node, stored.variable)
            case "function":
                return self._function(name, stored.function)
            case "bare_concrete_function":
                return self._bare_function(stored.bare_concrete_function)
            case "asset":
                return Asset(self._asset_paths[stored.asset.asset_file_def_index])
            case "constant":
                output = self.graph.get_operation_by_name(stored.constant.operation).outputs[0]
                return EagerTensor(self.graph._native.value(output._endpoint))
            case "resource":
                return self._resource(node)
        return self._container(node, stored)

    def object_at(self, node: int, name: str = "function") -> Any:
        """The object with this number. The root is 0."""
        if node not in self._made:
            self._made[node] = self._make(node, name)
        return self._made[node]
