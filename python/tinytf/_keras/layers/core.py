"""Dense layers, embeddings and masks."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes
from tinytf._core.composite import SparseTensor
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.tensor import Tensor
from tinytf._keras.layers.standard import Shape, Standard, mask_weights
from tinytf._layers.core import project
from tinytf._ops import array_ops, math_ops, sparse_ops

KERNEL_AND_BIAS = {"kernel": "glorot_uniform", "bias": "zeros"}
# A file holds a kernel with its low-rank update added in, and a new update is zero.
_LOW_RANK = "lora_rank lora_alpha"


class Dense(Standard):
    """`activation(inputs @ kernel + bias)` along the last axis."""

    units: int
    activation: Any = None
    use_bias: bool = True
    supports_masking = True
    _initializers, _unused, _refused = KERNEL_AND_BIAS, _LOW_RANK, "quantization_config"

    def _prepare(self) -> None:
        self.units = int(self.units)
        self._require(self.units >= 0, f"units that are not negative, unlike {self.units}")

    def build(self, input_shape: Shape) -> None:
        self._require(len(input_shape) >= 2, f"a batch of vectors, not the shape {input_shape}")
        [width] = self._fix_sizes(input_shape, [-1], min_ndim=2)
        self.kernel = self._weight("kernel", [width, self.units])
        self.bias = self._weight("bias", [self.units]) if self.use_bias else None

    def call(self, inputs: Any) -> Tensor:
        if isinstance(inputs, SparseTensor):
            inputs = sparse_ops.to_dense(inputs)
        inputs = math_ops.cast(inputs, self.compute_dtype)
        return self.activation(project(inputs, self.kernel, self.bias))


class EinsumDense(Standard):
    """A dense layer whose product is an `einsum` of the inputs and the kernel."""

    equation: str
    output_shape: Any = None
    activation: Any = None
    bias_axes: str | None = None
    _initializers, _unused, _refused = KERNEL_AND_BIAS, _LOW_RANK, "quantization_config"

    def _label_sizes(self, labels: str, shape: Shape) -> dict[str, Any]:
        before, dots, after = labels.partition("...")
        fits = len(before + after) <= len(shape) if dots else len(before) == len(shape)
        self._require(fits, f"the axes {labels}, which the shape {shape} does not have")
        ends = zip(after[::-1], shape[::-1], strict=False)
        return dict(zip(before, shape, strict=False)) | dict(ends)

    def build(self, input_shape: Shape) -> None:
        operands, _, made = self.equation.partition("->")
        given, _, weighted = operands.partition(",")
        self._require(made and weighted.isalpha(), "an equation such as ab,bc->ac")
        wanted = (
            self.output_shape if hasattr(self.output_shape, "__iter__") else [self.output_shape]
        )
        labels = made.replace("...", "")
        named = labels if made.startswith("...") else labels[1:]
        self._require(len(wanted) >= len(named), f"a size in output_shape for each of {named}")
        wanted = wanted[len(wanted) - len(named) :] if made.startswith("...") else wanted
        sizes = dict(zip(named, wanted, strict=False))
        for label, size in self._label_sizes(given, input_shape).items():
            agrees = None in (size, sizes.get(label)) or size == sizes[label]
            self._require(agrees, f"the same size for {label} in the input and in output_shape")
            sizes[label] = sizes.get(label) if size is None else size
        self._require(set(weighted) <= set(sizes), f"a size for each of the labels {weighted}")
        self.kernel = self._weight("kernel", [sizes[label] for label in weighted])
        self.bias = None
        if self.bias_axes:
            self._require(set(self.bias_axes) <= set(labels), f"bias_axes among {labels}")
            tail = labels[min(map(labels.index, self.bias_axes)) :]
            shape = [sizes[label] if label in self.bias_axes else 1 for label in tail]
            elided = len(input_shape) - len(given) + 3 if made.endswith("...") else 0
            self.bias = self._weight("bias", shape + [1] * elided)

    def call(self, inputs: Tensor) -> Tensor:
        outputs = math_ops.einsum(self.equation, inputs, convert_to_tensor(self.kernel))
        return self.activation(outputs if self.bias is None else outputs + self.bias)


class Embedding(Standard):
    """A vector for each integer. With `mask_zero`, later layers skip the zeros."""

    input_dim: int
    output_dim: int
    mask_zero: bool = False
    _positional, _initializers = "input_dim output_dim", {"embeddings": "uniform"}
    _unused, _refused = _LOW_RANK, "sparse quantization_config"

    def __init__(self, *args: Any, input_length: Any = None, **kwargs: Any) -> None:
        if "input_shape" not in kwargs and "batch_input_shape" not in kwargs and input_length:
            kwargs["input_shape"] = (
                input_length if hasattr(input_length, "__iter__") else [input_length]
            )
        super().__init__(*args, **kwargs)
        # Narrow floats would lose the digits of large ids.
        self.input_length, self.autocast = input_length, False

    def _prepare(self) -> None:
        self._require(min(self.input_dim, self.output_dim) > 0, "positive input_dim and output_dim")
        self.supports_masking = self.mask_zero

    def build(self, input_shape: Shape | None = None) -> None:
        if not self.built:
            self.embeddings = self._weight("embeddings", [self.input_dim, self.output_dim])

    def compute_mask(self, inputs: Tensor, mask: Any = None) -> Tensor | None:
        return math_ops.not_equal(inputs, 0) if self.mask_zero else None

    def call(self, inputs: Any) -> Tensor:
        if (inputs := convert_to_tensor(inputs)).dtype not in (dtypes.int32, dtypes.int64):
            inputs = math_ops.cast(inputs, dtypes.int32)
        return array_ops.gather(convert_to_tensor(self.embeddings), inputs)


class Masking(Standard):
    """Zeroes each step whose features all equal `mask_value`, and has later layers skip it."""

    mask_value: float = 0.0
    supports_masking = True

    def compute_mask(self, inputs: Tensor, mask: Any = None) -> Tensor:
        return math_ops.reduce_any(
            math_ops.not_equal(inputs, math_ops.cast(self.mask_value, inputs.dtype)), -1
        )

    def call(self, inputs: Tensor) -> Tensor:
        return inputs * mask_weights(self.compute_mask(inputs), inputs)


class Identity(Standard):
    """Gives its inputs."""

    supports_masking = True

    def call(self, inputs: Any) -> Any:
        return inputs
