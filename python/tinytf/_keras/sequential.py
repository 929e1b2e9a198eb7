"""A model whose layers follow one another."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from tinytf._core.tensor import Tensor
from tinytf._keras import configs, symbolic
from tinytf._keras.input_spec import as_shapes, is_shape, shapes_of
from tinytf._keras.inputs import InputLayer
from tinytf._keras.layer import Layer
from tinytf._keras.model import Model
from tinytf._keras.objects import custom_object_scope, serialize_keras_object


def _declared_input(layer: Any) -> InputLayer | None:
    """An input for the shape that a first layer was given, or that a first model has."""
    if layer._is_model and layer._network and len(layer.inputs) == 1:
        shape, dtype = shapes_of(layer.inputs[0]), layer.inputs[0].dtype
    else:
        shape, dtype = layer._batch_input_shape, layer.input_dtype
    if shape is None:
        return None
    return InputLayer(batch_shape=shape, dtype=dtype, name=f"{layer.name}_input")


class Sequential(Model):
    """Once the shape of its input is known, it is a functional model."""

    _is_network = True
    _untracked = (*Model._untracked, "_stack", "_input", "_tips")

    def __init__(
        self, layers: Iterable[Any] | None = None, trainable: Any = True, name: str | None = None
    ) -> None:
        if isinstance(trainable, str):
            # Keras 2's second argument.
            trainable, name = True, trainable
        super().__init__(trainable=trainable, name=name, autocast=False)
        self._stack: list[Layer] = []
        self._input: InputLayer | None = None
        # The input's tensor, and the output of each layer so far.
        self._tips: list[Any] = []
        # Whether the input is only what a first call happened to be given.
        self._is_inferred = False
        self._is_stale = False
        for layer in [layers] if isinstance(layers, Layer) else layers or ():
            self.add(layer)

    @property
    def _network(self) -> Any:
        """Connected when first needed, so that adding layers takes linear time."""
        if vars(self).get("_is_stale"):
            self._is_stale = False
            self._connect(self._tips[0], self._tips[-1])
        return vars(self).get("_made_network")

    @_network.setter
    def _network(self, network: Any) -> None:
        self._made_network = network

    def _node(self, index: int) -> symbolic.Node:
        self._connected()
        return super()._node(index)

    def _sublayers(self) -> list[Any]:
        held = super(Model, self)._sublayers()
        return list({id(layer): layer for layer in self._stack + held}.values())

    def _start(self, source: InputLayer) -> None:
        tips = [source.output]
        for layer in self._stack:
            tips.append(layer(tips[-1]))
        self._input, self._tips = source, tips
        self._inbound_nodes.insert(0, symbolic.Node(self, (tips[0],), {}, tips[-1]))
        self.built = self._is_stale = True

    def add(self, layer: Any, rebuild: bool = True) -> None:
        """Put a layer on top. The first may be an `Input`."""
        node = symbolic.node_of(layer) if isinstance(layer, Tensor) else None
        layer = node.layer if node and isinstance(node.layer, InputLayer) else layer
        if not isinstance(layer, Layer):
            raise ValueError(f"A Sequential model holds layers, not {layer!r:.200}")
        if isinstance(layer, InputLayer):
            if self._stack or self._input:
                raise ValueError(f"The input of '{self.name}' must come once, before its layers")
            self._start(layer)
            return
        if any(other.name == layer.name and other is not layer for other in self._stack):
            raise ValueError(f"'{self.name}' has a layer named '{layer.name}' already")
        if not (self._stack or self._input) and (source := _declared_input(layer)):
            self._start(source)
        if self._tips:
            self._tips.append(layer(self._tips[-1]))
        self._stack.append(layer)
        self._changed()

    def pop(self, rebuild: bool = True) -> Layer:
        """Take the top layer off."""
        if not self._stack:
            raise TypeError(f"The model '{self.name}' has no layers")
        del self._tips[len(self._stack) :]
        self._changed()
        return self._stack.pop()

    def _changed(self) -> None:
        self._is_stale, self._plans = bool(self._tips), None
        if self.built and len(self._inbound_nodes) > 1:
            Layer._edits += 1

    def build(self, input_shape: Any = None) -> None:
        """Make the weights of all the layers, for an input of this shape."""
        if self._tips:
            return
        if not is_shape(input_shape):
            raise ValueError(f"'{self.name}' needs the shape of one input, not {input_shape}")
        first = self._stack[0] if self._stack else self
        self._infer_input(as_shapes(input_shape), first.input_dtype)

    def _infer_input(self, shape: Any, dtype: Any) -> None:
        self._start(InputLayer(batch_shape=shape, dtype=dtype, name=f"{self.name}_input"))
        self._is_inferred = True

    def _build_for(self, arguments: Mapping[str, Any], inputs: Any) -> None:
        if type(self).build is not Sequential.build:
            Layer._build_for(self, arguments, inputs)
        elif isinstance(inputs, Tensor) and inputs.shape.rank and not self._has_own_code():
            outer, symbolic.calls.layer = symbolic.calls.layer, None
            try:
                self._infer_input(shapes_of(inputs), inputs.dtype)
            finally:
                symbolic.calls.layer = outer
        self.built = True

    def _declared(self) -> Any:
        return None if self._is_inferred else super()._declared()

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        if mask is not None and mask is not symbolic.mask_of(inputs) and isinstance(inputs, Tensor):
            inputs = symbolic.with_mask(inputs, mask)
        for layer in self._stack:
            inputs = layer(inputs)
        return inputs

    def predict_proba(self, x: Any, batch_size: int = 32, verbose: int = 0) -> Any:
        """Keras 2's other name for `predict`."""
        return self.predict(x, batch_size)

    def predict_classes(self, x: Any, batch_size: int = 32, verbose: int = 0) -> Any:
        """The index of the largest output; of a single output, whether it is above a half."""
        scores = self.predict(x, batch_size)
        return scores.argmax(-1) if scores.shape[-1] > 1 else (scores > 0.5).astype(np.int32)

    def get_config(self) -> dict[str, Any]:
        layers = serialize_keras_object([self._input] * bool(self._input) + self._stack)
        config = {"name": self.name, "trainable": self.trainable, "layers": layers}
        if self._is_inferred:
            config |= {"layers": layers[1:], "build_input_shape": tuple(self.input_shape)}
        return config

    @classmethod
    def from_config(cls, config: Any, custom_objects: Mapping[str, Any] | None = None) -> Any:
        with custom_object_scope(custom_objects):
            return configs.deserialize_layer({"class_name": "Sequential", "config": config})
