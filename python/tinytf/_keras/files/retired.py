"""Layers that only Keras 1 had."""

from __future__ import annotations

from typing import Any

from tinytf._core.tensor import Tensor
from tinytf._keras.layer import Layer
from tinytf._keras.layers.convolution import Conv2DTranspose
from tinytf._keras.layers.merging import Dot
from tinytf._keras.layers.normalization import BatchNormalization
from tinytf._keras.utils import activations
from tinytf._ops import array_ops, math_ops


class Cosine(Dot):
    """The `cos` mode of `Merge`, whose result has an extra axis."""

    def call(self, inputs: Any) -> Tensor:
        return array_ops.expand_dims(super().call(inputs), 1)


class BatchStatistics(BatchNormalization):
    """Mode 2 of `BatchNormalization`: each batch is normalised by its own moments."""

    def call(self, inputs: Tensor) -> Tensor:  # type: ignore[override]
        return super().call(inputs, training=True)


class Deconvolution(Conv2DTranspose):
    """A transposed convolution that was told the shape of its output."""

    def __init__(self, output_shape: Any, **options: Any) -> None:
        super().__init__(**options)
        self._stated = [None, *output_shape[1:]]

    def call(self, inputs: Tensor) -> Tensor:
        outputs = super().call(inputs)
        if not outputs.shape.is_compatible_with(self._stated):
            raise ValueError(f"its output_shape {self._stated} is not the usual {outputs.shape}")
        return outputs

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"output_shape": self._stated}


class Highway(Layer):
    """A gate chooses between a dense layer's output and its input."""

    def __init__(self, activation: Any = None, use_bias: bool = True, **common: Any) -> None:
        super().__init__(**common)
        self.activation, self.use_bias = activations.get(activation), use_bias

    def build(self, input_shape: Any) -> None:
        size = input_shape[-1]
        self.kernels = [self.add_weight(name, (size, size)) for name in ("W", "W_carry")]
        self.biases = [self.add_weight(name, (size,)) for name in ("b", "b_carry") * self.use_bias]

    def call(self, inputs: Tensor) -> Tensor:
        new, gate = (inputs @ kernel for kernel in self.kernels)
        if self.use_bias:
            new, gate = new + self.biases[0], gate + self.biases[1]
        gate = math_ops.sigmoid(gate)
        return self.activation(new) * gate + (1 - gate) * inputs


class MaxoutDense(Layer):
    """The largest of several dense layers' outputs."""

    def __init__(
        self, units: int, nb_feature: int = 4, use_bias: bool = True, **common: Any
    ) -> None:
        super().__init__(**common)
        self.units, self.nb_feature, self.use_bias = units, nb_feature, use_bias

    def build(self, input_shape: Any) -> None:
        self.kernel = self.add_weight("W", (self.nb_feature, input_shape[-1], self.units))
        self.bias = self.add_weight("b", (self.nb_feature, self.units)) if self.use_bias else 0.0

    def call(self, inputs: Tensor) -> Tensor:
        return math_ops.reduce_max(
            math_ops.einsum("bi,fio->bfo", inputs, self.kernel) + self.bias, 1
        )
