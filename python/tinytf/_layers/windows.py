"""Convolution and pooling layers."""

from __future__ import annotations

from typing import Any

from tinytf._core.tensor import Tensor
from tinytf._layers.base import Layer, activation_of, size_at
from tinytf._layers.core import as_function, is_first
from tinytf._nn import activations, convolution
from tinytf._nn.pooling import pool_windows
from tinytf._ops import array_ops
from tinytf._ops.arguments import Name
from tinytf.tensor_shape import TensorShape


class _Windowed(Layer):
    """A layer that slides a window over `rank` spatial axes."""

    rank: int
    _paddings: tuple[str, ...] = ("valid", "same")

    def _sizes(self, value: Any, what: str) -> tuple[int, ...]:
        sizes = tuple(map(int, value if hasattr(value, "__iter__") else [value] * self.rank))
        if len(sizes) != self.rank or min(sizes) < 1:
            raise ValueError(f"{what} must be 1 or {self.rank} positive integers, not {value}")
        return sizes

    def _set_window(self, strides: Any, padding: str, data_format: str) -> None:
        if padding.lower() not in self._paddings:
            raise ValueError(f"padding must be one of {self._paddings}, not {padding!r}")
        self.strides = self._sizes(strides, "strides")
        self.padding, self.data_format = padding.lower(), data_format
        self._first, axes = is_first(data_format), "DHW"[-self.rank :]
        self._layout = f"NC{axes}" if self._first else f"N{axes}C"


class _Conv(_Windowed):
    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str = "channels_last",
        dilation_rate: Any = 1,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: Name = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(trainable, name, activity_regularizer=activity_regularizer, **kwargs)
        self._set_window(strides, padding, data_format)
        if int(filters) <= 0:
            raise ValueError(f"filters must be positive, not {filters}")
        self.filters, self.kernel_size = int(filters), self._sizes(kernel_size, "kernel_size")
        self.dilation_rate = self._sizes(dilation_rate, "dilation_rate")
        self.activation, self.use_bias = activation_of(activation), use_bias
        self._kernel = kernel_initializer, kernel_regularizer, True, kernel_constraint
        self._bias = bias_initializer, bias_regularizer, True, bias_constraint

    def _build_kernel(self, channels: int) -> None:
        shape = [*self.kernel_size, channels, self.filters]
        self.kernel = self.add_weight("kernel", shape, None, *self._kernel)

    def build(self, input_shape: Any) -> None:
        shape = TensorShape(input_shape)
        if shape.rank is not None and shape.rank < self.rank + 2:
            raise ValueError(
                f"The input of {self.name} needs a batch, {self.rank} spatial axes and channels, "
                f"but has the shape {shape}: use tf.expand_dims"
            )
        self._build_kernel(size_at(shape, -1 - self.rank * self._first, self))
        self.bias = None
        if self.use_bias:
            self.bias = self.add_weight("bias", [self.filters], None, *self._bias)
        self.built = True

    def _convolve(self, inputs: Tensor, padding: str) -> Tensor:
        name = "conv1d" if self.rank == 1 else f"Conv{self.rank}D"
        return convolution.convolution(
            inputs, self.kernel, padding, self.strides, self.dilation_rate, name, self._layout
        )

    def call(self, inputs: Any) -> Tensor:
        if self.padding == "causal":
            borders = [[0, 0], [0, 0]]
            borders.insert(1 + self._first, [self.dilation_rate[0] * (self.kernel_size[0] - 1), 0])
            inputs = array_ops.pad(inputs, borders)
        outputs = self._convolve(inputs, "SAME" if self.padding == "same" else "VALID")
        if self.use_bias:
            outputs = activations.bias_add(outputs, self.bias, self._layout)
        return outputs if self.activation is None else self.activation(outputs)


class _ConvTranspose(_Conv):
    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str = "channels_last",
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = "zeros",
        **kwargs: Any,
    ) -> None:
        window = filters, kernel_size, strides, padding, data_format, 1
        super().__init__(
            *window, activation, use_bias, kernel_initializer, bias_initializer, **kwargs
        )

    def _build_kernel(self, channels: int) -> None:
        shape = [*self.kernel_size, self.filters, channels]
        self.kernel = self.add_weight("kernel", shape, None, *self._kernel)

    def _convolve(self, inputs: Tensor, padding: str) -> Tensor:
        batch, *sizes = array_ops.sizes_or_tensors(inputs)
        del sizes[0 if self._first else -1]
        grown = [
            size * stride + (max(taps - stride, 0) if padding == "VALID" else 0)
            for size, stride, taps in zip(sizes, self.strides, self.kernel_size, strict=True)
        ]
        shape = [batch, self.filters, *grown] if self._first else [batch, *grown, self.filters]
        outputs = convolution.conv_transpose(
            inputs, self.kernel, array_ops.stack(shape), self.strides, padding, self._layout
        )
        outputs.set_shape([size if isinstance(size, int) else None for size in shape])
        return outputs


class _SeparableConv(_Conv):
    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str = "channels_last",
        dilation_rate: Any = 1,
        depth_multiplier: int = 1,
        activation: Any = None,
        use_bias: bool = True,
        depthwise_initializer: Any = None,
        pointwise_initializer: Any = None,
        bias_initializer: Any = "zeros",
        depthwise_regularizer: Any = None,
        pointwise_regularizer: Any = None,
        *,
        depthwise_constraint: Any = None,
        pointwise_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        window = filters, kernel_size, strides, padding, data_format, dilation_rate
        super().__init__(*window, activation, use_bias, None, bias_initializer, **kwargs)
        self.depth_multiplier = depth_multiplier
        self._depthwise = depthwise_initializer, depthwise_regularizer, True, depthwise_constraint
        self._pointwise = pointwise_initializer, pointwise_regularizer, True, pointwise_constraint

    def _build_kernel(self, channels: int) -> None:
        shape = [*self.kernel_size, channels, self.depth_multiplier]
        self.depthwise_kernel = self.add_weight("depthwise_kernel", shape, None, *self._depthwise)
        shape = [*[1] * self.rank, channels * self.depth_multiplier, self.filters]
        self.pointwise_kernel = self.add_weight("pointwise_kernel", shape, None, *self._pointwise)

    def _convolve(self, inputs: Tensor, padding: str) -> Tensor:
        kernels = [self.depthwise_kernel, self.pointwise_kernel]
        strides, rate, axis = self.strides, self.dilation_rate, 1 + self._first
        if self.rank == 1:
            inputs, strides, rate = array_ops.expand_dims(inputs, axis), strides * 2, (1, *rate)
            kernels = [array_ops.expand_dims(kernel, 0) for kernel in kernels]
        layout = "NCHW" if self._first else "NHWC"
        outputs = convolution.separable_conv2d(
            inputs, kernels[0], kernels[1], strides, padding, rate, None, layout
        )
        return array_ops.squeeze(outputs, [axis]) if self.rank == 1 else outputs


class _Pooling(_Windowed):
    _kind: str

    def __init__(
        self,
        pool_size: Any,
        strides: Any,
        padding: str = "valid",
        data_format: str = "channels_last",
        name: Name = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        if strides is None:
            raise ValueError("A pooling layer needs strides")
        self._set_window(strides, padding, data_format)
        self.pool_size = self._sizes(pool_size, "pool_size")

    def call(self, inputs: Any) -> Tensor:
        window = self.pool_size, self.strides, self.padding.upper(), self._layout
        return pool_windows(self._kind, self.rank, inputs, *window, None)


class Conv1D(_Conv):
    """A convolution of sequences, with a bias and an activation."""

    rank = 1
    _paddings = ("valid", "same", "causal")


class Conv2D(_Conv):
    """A convolution of images, with a bias and an activation."""

    rank = 2


class Conv3D(_Conv):
    """A convolution of volumes, with a bias and an activation."""

    rank = 3


class Conv2DTranspose(_ConvTranspose):
    """A transposed convolution, which enlarges images by the strides."""

    rank = 2


class Conv3DTranspose(_ConvTranspose):
    """A transposed convolution, which enlarges volumes by the strides."""

    rank = 3


class SeparableConv1D(_SeparableConv):
    """Convolves each channel of sequences by itself, then mixes the channels."""

    rank = 1
    _paddings = ("valid", "same", "causal")


class SeparableConv2D(_SeparableConv):
    """Convolves each channel of images by itself, then mixes the channels."""

    rank = 2


class MaxPooling1D(_Pooling):
    """The maximum of each window of sequences."""

    rank = 1
    _kind = "Max"


class MaxPooling2D(_Pooling):
    """The maximum of each window of images."""

    rank = 2
    _kind = "Max"


class MaxPooling3D(_Pooling):
    """The maximum of each window of volumes."""

    rank = 3
    _kind = "Max"


class AveragePooling1D(_Pooling):
    """The mean of each window of sequences."""

    rank = 1
    _kind = "Avg"


class AveragePooling2D(_Pooling):
    """The mean of each window of images."""

    rank = 2
    _kind = "Avg"


class AveragePooling3D(_Pooling):
    """The mean of each window of volumes."""

    rank = 3
    _kind = "Avg"


conv1d = as_function(Conv1D, True)
conv2d = as_function(Conv2D, True)
conv3d = as_function(Conv3D, True)
conv2d_transpose = as_function(Conv2DTranspose, True)
conv3d_transpose = as_function(Conv3DTranspose, True)
separable_conv1d = as_function(SeparableConv1D, True)
separable_conv2d = as_function(SeparableConv2D, True)
max_pooling1d = as_function(MaxPooling1D)
max_pooling2d = as_function(MaxPooling2D)
max_pooling3d = as_function(MaxPooling3D)
average_pooling1d = as_function(AveragePooling1D)
average_pooling2d = as_function(AveragePooling2D)
average_pooling3d = as_function(AveragePooling3D)
