"""Convolution and pooling layers."""

from __future__ import annotations

from typing import Any

from tinytf._core.tensor import Tensor
from tinytf._layers.base import Layer, activation_of, size_at
from tinytf._layers.core import as_function, is_first
from tinytf._layers.window import Window, checked_padding, window_sizes
from tinytf._ops.arguments import Name
from tinytf.tensor_shape import TensorShape


class _Windowed(Layer):
    """A layer that slides a window over `rank` spatial axes."""

    rank: int
    _paddings: tuple[str, ...] = ("valid", "same")

    def _set_window(
        self, size: tuple[int, ...], strides: Any, padding: str, data_format: str, rate: Any = 1
    ) -> None:
        self.padding, self.data_format = checked_padding(padding, self._paddings), data_format
        self.strides = window_sizes(strides, self.rank, "strides")
        rate = window_sizes(rate, self.rank, "dilation_rate")
        self._window = Window(size, self.strides, self.padding, is_first(data_format), rate)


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
        self.kernel_size = window_sizes(kernel_size, self.rank, "kernel_size")
        self._set_window(self.kernel_size, strides, padding, data_format, dilation_rate)
        if int(filters) <= 0:
            raise ValueError(f"filters must be positive, not {filters}")
        self.filters, self.dilation_rate = int(filters), self._window.dilation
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
        self._build_kernel(size_at(shape, -1 - self.rank * self._window.first, self))
        self.bias = None
        if self.use_bias:
            self.bias = self.add_weight("bias", [self.filters], None, *self._bias)
        self.built = True

    def _convolve(self, inputs: Tensor) -> Tensor:
        return self._window.convolve(inputs, self.kernel)

    def call(self, inputs: Any) -> Tensor:
        outputs = self._window.add_bias(self._convolve(inputs), self.bias)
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
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        window = filters, kernel_size, strides, padding, data_format, 1
        start = activation, use_bias, kernel_initializer, bias_initializer
        regularizers = kernel_regularizer, bias_regularizer, activity_regularizer
        constraints = kernel_constraint, bias_constraint
        super().__init__(*window, *start, *regularizers, *constraints, trainable, name, **kwargs)

    def _build_kernel(self, channels: int) -> None:
        shape = [*self.kernel_size, self.filters, channels]
        self.kernel = self.add_weight("kernel", shape, None, *self._kernel)

    def _convolve(self, inputs: Tensor) -> Tensor:
        return self._window.convolve_transposed(inputs, self.kernel)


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
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        depthwise_constraint: Any = None,
        pointwise_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        window = filters, kernel_size, strides, padding, data_format, dilation_rate
        kwargs.update(bias_regularizer=bias_regularizer, activity_regularizer=activity_regularizer)
        kwargs.update(bias_constraint=bias_constraint, trainable=trainable, name=name)
        super().__init__(*window, activation, use_bias, None, bias_initializer, **kwargs)
        self.depth_multiplier = depth_multiplier
        self._depthwise = depthwise_initializer, depthwise_regularizer, True, depthwise_constraint
        self._pointwise = pointwise_initializer, pointwise_regularizer, True, pointwise_constraint

    def _build_kernel(self, channels: int) -> None:
        shape = [*self.kernel_size, channels, self.depth_multiplier]
        self.depthwise_kernel = self.add_weight("depthwise_kernel", shape, None, *self._depthwise)
        shape = [*[1] * self.rank, channels * self.depth_multiplier, self.filters]
        self.pointwise_kernel = self.add_weight("pointwise_kernel", shape, None, *self._pointwise)

    def _convolve(self, inputs: Tensor) -> Tensor:
        return self._window.convolve_depthwise(inputs, self.depthwise_kernel, self.pointwise_kernel)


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
        self.pool_size = window_sizes(pool_size, self.rank, "pool_size")
        self._set_window(self.pool_size, strides, padding, data_format)

    def call(self, inputs: Any) -> Tensor:
        return self._window.pool(self._kind, inputs)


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
