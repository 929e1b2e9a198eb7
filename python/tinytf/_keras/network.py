"""The calls that lead from a functional model's inputs to its outputs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tinytf import nest
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.tensor import Tensor
from tinytf._keras import symbolic
from tinytf._keras.input_spec import InputSpec, check_inputs
from tinytf._keras.inputs import InputLayer
from tinytf._keras.layer import Layer, cast_keeping_mask
from tinytf._keras.objects import serialize_keras_object
from tinytf._keras.op_layers import MaskOf, TensorFlowOpLayer
from tinytf._keras.symbolic import Node, is_symbolic, mask_of, node_of
from tinytf._keras.utils import dialects
from tinytf._ops import array_ops

_NEEDS_A_LAYER = ("Merge", "Exit", "PyFunc", "PyFuncStateless")


def _constant_for(tensor: Tensor) -> Any:
    """The value of an operation's input that depends on no other, or a function for a handle."""
    if node_of(tensor) is not None:
        return None
    if (handle := vars(tensor).get("_keras_handle")) is not None:
        return lambda: handle
    if (variable := tensor.graph._variables.get(tensor)) is not None:
        return lambda: variable._handle
    return symbolic.constant_value(tensor).numpy() if tensor.op.type == "Const" else None


def _producer(tensor: Tensor) -> Node:
    """The call that gives `tensor`. A bare operation becomes a layer's."""
    operation = tensor.op
    if node_of(tensor) is None and "_keras_masked" in vars(tensor):
        Node(MaskOf(), (vars(tensor)["_keras_masked"],), {}, tensor).record()
    elif node_of(tensor) is None:
        if operation.type == "Placeholder":
            raise ValueError(f"The outputs need '{tensor.name}', which no keras.Input gave")
        if operation.type in _NEEDS_A_LAYER or operation._control_flow_context is not None:
            raise TypeError(
                f"'{operation.name}' branches, loops or calls Python: put it in a Lambda"
            )
        values = [*map(_constant_for, operation.inputs)]
        constants = {index: value for index, value in enumerate(values) if value is not None}
        sources = [it for index, it in enumerate(operation.inputs) if index not in constants]
        outputs = operation.outputs[0] if len(operation.outputs) == 1 else operation.outputs
        Node(TensorFlowOpLayer.of(operation, constants), (sources,), {}, outputs).record()
    return vars(tensor)["_keras_node"]


def _as_input(tensor: Tensor) -> Node:
    """The call of an input layer. A tensor from the middle of another model gets a new one."""
    node = node_of(tensor)
    if node is None and tensor.op.type == "Placeholder":
        return InputLayer(input_tensor=tensor)._node(0)
    if node is None or not isinstance(node.layer, InputLayer):
        return Node(InputLayer(batch_shape=tensor._sizes(), dtype=tensor.dtype), (), {}, tensor)
    return node


class Network:
    """`nodes` are in an order that can run. `layers` are in Keras's, which files rely on."""

    def __init__(self, inputs: Any, outputs: Any) -> None:
        self.inputs, self.outputs = inputs, outputs
        self.flat_inputs, self.flat_outputs = nest.flatten(inputs), nest.flatten(outputs)
        for tensor in (*self.flat_inputs, *self.flat_outputs):
            if not is_symbolic(tensor):
                raise ValueError(
                    f"A model's inputs and outputs come from keras.Input, unlike {tensor!r:.200}"
                )
        self._starts = {id(tensor): _as_input(tensor) for tensor in self.flat_inputs}
        if len(self._starts) < len(self.flat_inputs):
            raise ValueError("A model cannot have the same tensor as two of its inputs")
        self.input_layers: list[Any] = [node.layer for node in self._starts.values()]
        self.nodes: list[Node] = []
        self.layers = self._by_depth(self._walk())
        names = [layer.name for layer in self.layers]
        if len(set(names)) < len(names):
            twice = sorted({name for name in names if names.count(name) > 1})
            raise ValueError(f"The layers of a model need different names, but {twice} repeat")
        # Stateful layers take batches of one size.
        is_stateful = any(it.stateful for layer in self.layers for it in layer._flatten_layers())
        self.batch_size = (self.flat_inputs[0]._sizes() or [None])[0] if is_stateful else None
        # Keras 3 puts the caller's `training` in the place of one that a layer was called with.
        self._overrides_training = dialects.current() == 3

    def node_for(self, tensor: Tensor) -> Node:
        return self._starts.get(id(tensor)) or _producer(tensor)

    def _walk(self) -> list[Layer]:
        """Fill `nodes`. Gives the layers as they are first met, depth first from the outputs."""
        met: dict[int, Layer] = {}
        seen: set[Node] = set()
        waiting = [(self.node_for(tensor), False) for tensor in reversed(self.flat_outputs)]
        while waiting:
            node, is_finished = waiting.pop()
            if is_finished:
                self.nodes.append(node)
            elif node not in seen:
                if isinstance(node.layer, InputLayer) and node not in self._starts.values():
                    raise ValueError(
                        f"Graph disconnected: the outputs need the input '{node.layer.name}', "
                        "which is not among the model's inputs"
                    )
                seen.add(node)
                met.setdefault(id(node.layer), node.layer)
                waiting.append((node, True))
                waiting += [(self.node_for(tensor), False) for tensor in node.sources()[::-1]]
        return [layer for layer in self.input_layers if id(layer) not in met] + [*met.values()]

    def _by_depth(self, layers: list[Layer]) -> list[Layer]:
        """The layers that are farthest from the outputs first."""
        depths: dict[int, int] = {}
        for node in reversed(self.nodes):
            depth = max(depths.get(id(node), 0), depths.get(id(node.layer), 0))
            depths[id(node.layer)] = depth
            for source in map(self.node_for, node.sources()):
                depths[id(source)] = max(depths.get(id(source), 0), depth + 1)
        return sorted(layers, key=lambda layer: -depths.get(id(layer), 0))

    @property
    def has_bare_operations(self) -> bool:
        return any(isinstance(layer, TensorFlowOpLayer) for layer in self.layers)

    @property
    def output_names(self) -> list[str]:
        return [self.node_for(tensor).layer.name for tensor in self.flat_outputs]

    def in_order(self, given: Any) -> list[Any]:
        """A value for each input, from a list, a dict by name, or the structure of the inputs."""
        names = [layer.name for layer in self.input_layers]
        if isinstance(given, (list, tuple)) and len(given) == 1 and isinstance(given[0], Mapping):
            given = given[0]
        if isinstance(given, Mapping):
            is_keyed = isinstance(self.inputs, Mapping) and self.inputs.keys() <= given.keys()
            if is_keyed:
                given = {key: given[key] for key in self.inputs}
                return nest.flatten_up_to(self.inputs, given, check_types=False)
            required = [layer.name for layer in self.input_layers if not layer.optional]
            if missing := [name for name in required if name not in given]:
                raise ValueError(f"The inputs {missing} are missing: only {list(given)} were given")
            return [given.get(name) for name in names]
        values = nest.flatten(given)
        is_plain = all(not hasattr(value, "shape") or value.shape == () for value in values)
        if is_plain and isinstance(given, (list, tuple)):
            values = [given] if len(names) == 1 else list(given)
        if len(values) != len(names):
            raise ValueError(
                f"The model expects {len(names)} input(s), {names}, but got {len(values)}. "
                "To pass several examples, stack them in one array"
            )
        return values

    def conformed(self, given: Any, model_name: str, is_checked: bool) -> Any:
        """The given inputs as tensors, with the structure, dtypes and ranks of the model's."""
        tensors = []
        for value, declared in zip(self.in_order(given), self.flat_inputs, strict=True):
            if value is not None:
                value = value if isinstance(value, Tensor) else _as_tensor(value, declared)
                value = _with_rank(cast_keeping_mask(value, declared.dtype), declared._sizes())
            tensors.append(value)
        if is_checked:
            check_inputs([*map(_spec_of, self.flat_inputs)], tensors, model_name)
        return nest.pack_sequence_as(self.inputs, tensors)

    def run(self, inputs: Any, training: Any, mask: Any) -> Any:
        """The outputs, for what `conformed` gave."""
        tensors = nest.flatten(inputs)
        for index, given in enumerate(nest.flatten(mask)[: len(tensors)]):
            if given is not None and given is not mask_of(tensors[index]):
                tensors[index] = symbolic.with_mask(tensors[index], given)
        return self.replay(tensors, lambda layer: layer, training)

    def replay(self, inputs: list[Any], layer_for: Callable[[Layer], Any], training: Any) -> Any:
        """Make each call again, on other inputs and perhaps of other layers."""
        values = dict(zip(map(id, self.flat_inputs), inputs, strict=True))

        def value_of(leaf: Any) -> Any:
            return values[id(leaf)] if is_symbolic(leaf) else leaf

        for node in self.nodes:
            if node.args:
                args, kwargs = symbolic.map_arguments(value_of, (node.args, node.kwargs))
                if self._overrides_training and training is not None and "training" in kwargs:
                    kwargs["training"] = training
                outputs = nest.flatten(layer_for(node.layer)(*args, **kwargs))
                values.update(zip(map(id, nest.flatten(node.outputs)), outputs, strict=False))
        return nest.map_structure(value_of, self.outputs)

    def get_config(self) -> dict[str, Any]:
        """The layers and their calls, in Keras 3's form."""
        calls: dict[int, list[Node]] = {id(layer): [] for layer in self.layers}
        for node in self.nodes:
            calls[id(node.layer)] += [node] if node.args else []

        def history(tensor: Tensor) -> list[Any]:
            node = self.node_for(tensor)
            index = [*map(id, nest.flatten(node.outputs))].index(id(tensor))
            return [node.layer.name, calls[id(node.layer)].index(node) if node.args else 0, index]

        def stored(leaf: Any) -> Any:
            if is_symbolic(leaf):
                return {
                    "class_name": "__keras_tensor__",
                    "config": {"keras_history": history(leaf)},
                }
            if not isinstance(leaf, (np.ndarray, Tensor)):
                return leaf
            parts = {"value": leaf, "dtype": np.asarray(leaf).dtype.name}
            return {"class_name": "__numpy__", "config": parts}

        def entry(layer: Layer) -> dict[str, Any]:
            nodes = [{"args": [*node.args], "kwargs": node.kwargs} for node in calls[id(layer)]]
            nodes = serialize_keras_object(symbolic.map_arguments(stored, nodes))
            return serialize_keras_object(layer) | {"name": layer.name, "inbound_nodes": nodes}

        return {
            "layers": [*map(entry, self.layers)],
            "input_layers": nest.map_structure(history, self.inputs),
            "output_layers": nest.map_structure(history, self.outputs),
        }


def _as_tensor(value: Any, declared: Tensor) -> Tensor:
    is_array = isinstance(value, (np.ndarray, list, tuple)) or hasattr(value, "to_numpy")
    return convert_to_tensor(
        np.asarray(value, declared.dtype.as_numpy_dtype) if is_array else value
    )


def _with_rank(tensor: Tensor, declared: list[int | None] | None) -> Tensor:
    """`tensor` with a last axis of size 1 added or removed, if that gives it the rank."""
    sizes = tensor._sizes()
    if sizes is None or not declared:
        return tensor
    if len(sizes) == len(declared) + 1 and sizes[-1] == 1:
        return array_ops.squeeze(tensor, [-1])
    lacks_one = len(sizes) == len(declared) - 1 and declared[-1] == 1
    return array_ops.expand_dims(tensor, -1) if lacks_one else tensor


def _spec_of(declared: Tensor) -> InputSpec | None:
    sizes = declared._sizes()
    return InputSpec(shape=[None, *sizes[1:]]) if sizes else None


def get_source_inputs(tensor: Tensor) -> list[Tensor]:
    """The inputs that `tensor` is computed from."""
    found, pending = {id(tensor): tensor}, [tensor]
    while pending:
        fresh = {id(it): it for it in _producer(pending.pop()).sources() if id(it) not in found}
        found |= fresh
        pending += fresh.values()
    return [it for it in found.values() if isinstance(_producer(it).layer, InputLayer)]
