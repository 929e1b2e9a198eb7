"""Convolutions of sequences, images and volumes."""

from __future__ import annotations

import itertools
import math
from typing import Any, ClassVar

from tinytf._core.tensor import Tensor
from tinytf._keras.layers.core import KERNEL_AND_BIAS
from tinytf._keras.layers.standard import Shape, Standard
from tinytf._layers.core import is_first
from tinytf._layers.window import Window, checked_padding, window_sizes
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import rank_of
from tinytf._values.operand import Operand

_NO_KERNEL = "kernel_initializer kernel_regularizer kernel_constraint groups"


class Windowed(Standard):
    """A layer that slides a kernel over `rank` spatial axes."""

    rank: ClassVar[int]
    kernel_size: Any
    strides: Any = 1
    padding: str = "valid"
    data_format: Any = None
    dilation_rate: Any = 1
    activation: Any = None
    use_bias: bool = True

    def _prepare(self) -> None:
        for option in ("kernel_size", "strides", "dilation_rate"):
            setattr(self, option, window_sizes(getattr(self, option), self.rank, option))
        choices = ("valid", "same", "causal") if self.rank == 1 else ("valid", "same")
        self.padding = checked_padding(self.padding, choices)
        if hasattr(self, "filters"):
            self.filters: int = int(self.filters)
            self._require(self.filters > 0, f"a positive number of filters, not {self.filters}")

    @property
    def _window(self) -> Window:
        first = is_first(self.data_format)
        return Window(self.kernel_size, self.strides, self.padding, first, self.dilation_rate)

    def _channels(self, shape: Shape) -> int:
        demand = f"a batch, {self.rank} spatial axes and channels, not the shape {shape}"
        self._require(len(shape) >= self.rank + 2, demand)
        axis = -1 - self.rank * self._window.first
        return self._fix_sizes(shape, [axis], min_ndim=self.rank + 2)[0]


class _Convolution(Windowed):
    _initializers = KERNEL_AND_BIAS

    def _build_kernel(self, channels: int) -> int:
        """Make the kernel, and give the number of output channels."""
        raise NotImplementedError

    def _convolve(self, inputs: Tensor) -> Tensor:
        raise NotImplementedError

    def build(self, input_shape: Shape) -> None:
        width = self._build_kernel(self._channels(input_shape))
        self.bias = self._weight("bias", [width]) if self.use_bias else None

    def call(self, inputs: Tensor) -> Tensor:
        inputs, batch = math_ops.cast(inputs, self.compute_dtype), None
        if (rank_of(inputs) or 0) > self.rank + 2:
            sizes = array_ops.sizes_or_tensors(inputs)
            batch = sizes[: -self.rank - 1]
            inputs = array_ops.reshape(inputs, [-1, *sizes[len(batch) :]])
        outputs = self._window.add_bias(self._convolve(inputs), self.bias)
        if batch is not None:
            outputs = array_ops.reshape(outputs, batch + array_ops.sizes_or_tensors(outputs)[1:])
        return self.activation(outputs)


class _Conv(_Convolution):
    filters: int
    groups: int = 1
    _positional = (
        "filters kernel_size strides padding data_format dilation_rate groups activation use_bias"
    )
    _unused = "lora_rank lora_alpha"

    def _build_kernel(self, channels: int) -> int:
        divides = self.groups > 0 and channels % self.groups == self.filters % self.groups == 0
        self._require(divides, f"groups that divide {channels} channels and {self.filters} filters")
        shape = [*self.kernel_size, channels // self.groups, self.filters]
        self.kernel = self._weight("kernel", shape)
        return self.filters

    def convolution_op(self, inputs: Tensor, kernel: Any) -> Tensor:
        """The convolution alone, which a subclass may call or replace."""
        return self._window.convolve(inputs, kernel)

    def _convolve(self, inputs: Tensor) -> Tensor:
        return self.convolution_op(inputs, self.kernel)


class _ConvTranspose(_Convolution):
    filters: int
    output_padding: Any = None
    _positional = """filters kernel_size strides padding output_padding data_format dilation_rate
        activation use_bias"""
    _unused = "groups"

    def _prepare(self) -> None:
        super()._prepare()
        self._require_one_of("padding", "valid", "same")
        if self.output_padding is not None:
            self.output_padding = window_sizes(self.output_padding, self.rank, "output_padding", 0)

    def _build_kernel(self, channels: int) -> int:
        self.kernel = self._weight("kernel", [*self.kernel_size, self.filters, channels])
        return self.filters

    def _convolve(self, inputs: Tensor) -> Tensor:
        return self._window.convolve_transposed(inputs, self.kernel, self.output_padding)


class _DepthwiseConv(_Convolution):
    depth_multiplier: int = 1
    _positional = (
        "kernel_size strides padding depth_multiplier data_format dilation_rate activation use_bias"
    )
    _initializers, _unused = {"depthwise": "glorot_uniform", "bias": "zeros"}, _NO_KERNEL

    def _build_kernel(self, channels: int) -> int:
        shape = [*self.kernel_size, channels, self.depth_multiplier]
        self.kernel = self.depthwise_kernel = self._weight("depthwise_kernel", shape, "depthwise")
        return channels * self.depth_multiplier

    def _convolve(self, inputs: Tensor) -> Tensor:
        return self._window.convolve_depthwise(inputs, self.depthwise_kernel)


class _SeparableConv(_Convolution):
    filters: int
    depth_multiplier: int = 1
    _positional = """filters kernel_size strides padding data_format dilation_rate depth_multiplier
        activation use_bias"""
    _initializers: ClassVar = {
        "depthwise": "glorot_uniform",
        "pointwise": "glorot_uniform",
        "bias": "zeros",
    }
    _unused = _NO_KERNEL

    def _build_kernel(self, channels: int) -> int:
        shape = [*self.kernel_size, channels, self.depth_multiplier]
        self.depthwise_kernel = self._weight("depthwise_kernel", shape, "depthwise")
        shape = [*[1] * self.rank, channels * self.depth_multiplier, self.filters]
        self.pointwise_kernel = self._weight("pointwise_kernel", shape, "pointwise")
        return self.filters

    def _convolve(self, inputs: Tensor) -> Tensor:
        return self._window.convolve_depthwise(inputs, self.depthwise_kernel, self.pointwise_kernel)


class _LocallyConnected(Windowed):
    filters: int
    # The others store the kernel in other shapes.
    implementation: int = 1
    _positional = "filters kernel_size strides padding data_format activation use_bias"
    _initializers = KERNEL_AND_BIAS

    def _prepare(self) -> None:
        super()._prepare()
        self._require_one_of("implementation", 1)
        self._require_one_of("padding", "valid")
        self._require_one_of("dilation_rate", (1,) * self.rank)

    def build(self, input_shape: Shape) -> None:
        depth = self._channels(input_shape) * math.prod(self.kernel_size)
        self._fix_sizes(input_shape, range(1, self.rank + 2), ndim=self.rank + 2)
        self._positions = self._window.positions(self._window.spatial(input_shape))
        self.kernel = self._weight("kernel", [math.prod(self._positions), depth, self.filters])
        self.bias = (
            self._weight("bias", [*self._positions, self.filters]) if self.use_bias else None
        )

    def call(self, inputs: Tensor) -> Tensor:
        first, axes = self._window.first, range(1, self.rank + 1)
        if first:
            inputs = array_ops.transpose(inputs, [0, *(axis + 1 for axis in axes), 1])
        taps = []
        for offsets in itertools.product(*map(range, self.kernel_size)):
            cuts = zip(offsets, self._positions, self.strides, strict=True)
            where = [
                slice(start, start + (count - 1) * step + 1, step) for start, count, step in cuts
            ]
            taps.append(inputs[(slice(None), *where)])
        # The kernel's rows follow the input's layout.
        patches = array_ops.stack(taps, -1 if first else -2)
        patches = array_ops.reshape(patches, [-1, *self.kernel.shape.as_list()[:2]])
        outputs = math_ops.einsum("bpi,pif->bpf", patches, self.kernel)
        outputs = array_ops.reshape(outputs, [-1, *self._positions, self.filters])
        bias: Operand | None = self.bias
        if first:
            outputs = array_ops.transpose(outputs, [0, self.rank + 1, *axes])
            # Keras reshapes this bias, and does not transpose it.
            bias = (
                None if bias is None else array_ops.reshape(bias, [self.filters, *self._positions])
            )
        return self.activation(outputs if bias is None else outputs + bias)


class Conv1D(_Conv):
    """A convolution of sequences, with a bias and an activation."""

    rank = 1


class Conv2D(_Conv):
    """A convolution of images, with a bias and an activation."""

    rank = 2


class Conv3D(_Conv):
    """A convolution of volumes, with a bias and an activation."""

    rank = 3


class Conv1DTranspose(_ConvTranspose):
    """A transposed convolution, which enlarges sequences by the strides."""

    rank = 1


class Conv2DTranspose(_ConvTranspose):
    """A transposed convolution, which enlarges images by the strides."""

    rank = 2


class Conv3DTranspose(_ConvTranspose):
    """A transposed convolution, which enlarges volumes by the strides."""

    rank = 3


class DepthwiseConv1D(_DepthwiseConv):
    """Convolves each channel of sequences by itself."""

    rank = 1


class DepthwiseConv2D(_DepthwiseConv):
    """Convolves each channel of images by itself."""

    rank = 2


class SeparableConv1D(_SeparableConv):
    """Convolves each channel of sequences by itself, then mixes the channels."""

    rank = 1


class SeparableConv2D(_SeparableConv):
    """Convolves each channel of images by itself, then mixes the channels."""

    rank = 2


class LocallyConnected1D(_LocallyConnected):
    """A convolution of sequences with a kernel for each position."""

    rank = 1


class LocallyConnected2D(_LocallyConnected):
    """A convolution of images with a kernel for each position."""

    rank = 2
