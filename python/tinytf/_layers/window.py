"""A window that slides over spatial axes: the arithmetic of convolution and pooling layers."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

from tinytf._core.tensor import Tensor
from tinytf._nn import activations, convolution
from tinytf._nn.pooling import pool_windows
from tinytf._ops import array_ops


def window_sizes(value: Any, rank: int, what: str, least: int = 1) -> tuple[int, ...]:
    """A size for each spatial axis, from one for each or for all."""
    sizes = tuple(map(int, value if hasattr(value, "__iter__") else [value] * rank))
    if len(sizes) != rank or min(sizes) < least:
        raise ValueError(f"{what} must be 1 or {rank} integers of at least {least}, not {value}")
    return sizes


def checked_padding(padding: str, choices: Sequence[str] = ("valid", "same")) -> str:
    """`padding` in lower case."""
    if not isinstance(padding, str) or padding.lower() not in choices:
        raise ValueError(f"padding must be one of {choices}, not {padding!r}")
    return padding.lower()


@dataclasses.dataclass(frozen=True)
class Window:
    """`padding` is valid, same or causal. `first` says that the channels follow the batch."""

    size: tuple[int, ...]
    strides: tuple[int, ...]
    padding: str
    first: bool
    dilation: tuple[int, ...]

    @property
    def _layout(self) -> str:
        axes = "DHW"[-len(self.size) :]
        return f"NC{axes}" if self.first else f"N{axes}C"

    @property
    def _op_padding(self) -> str:
        return "SAME" if self.padding == "same" else "VALID"

    @property
    def _spans(self) -> list[int]:
        return [(taps - 1) * rate + 1 for taps, rate in zip(self.size, self.dilation, strict=True)]

    def _padded(self, inputs: Tensor) -> Tensor:
        if self.padding != "causal":
            return inputs
        borders = [[0, 0], [0, 0]]
        borders.insert(1 + self.first, [self._spans[0] - 1, 0])
        return array_ops.pad(inputs, borders)

    def shape(self, batch: Any, spatial: Sequence[Any], channels: Any) -> list[Any]:
        """A whole shape, in the layout of the window."""
        return [batch, channels, *spatial] if self.first else [batch, *spatial, channels]

    def spatial(self, shape: Sequence[Any]) -> list[Any]:
        """The spatial part of a shape."""
        return list(shape[2:] if self.first else shape[1:-1])

    def positions(self, sizes: Sequence[Any]) -> list[Any]:
        """The spatial sizes of the result, for those of the input."""
        spans = self._spans if self.padding == "valid" else [1] * len(sizes)
        axes = zip(sizes, spans, self.strides, strict=True)
        return [None if size is None else (size - span) // step + 1 for size, span, step in axes]

    def convolve(self, inputs: Tensor, kernel: Any) -> Tensor:
        """With a kernel of the shape [*size, channels / groups, filters]."""
        name = "conv1d" if len(self.size) == 1 else f"Conv{len(self.size)}D"
        window = self._op_padding, self.strides, self.dilation
        return convolution.convolution(self._padded(inputs), kernel, *window, name, self._layout)

    def convolve_transposed(
        self, inputs: Tensor, kernel: Any, output_padding: Sequence[int] | None = None
    ) -> Tensor:
        """With a kernel of the shape [*size, filters, channels]."""
        sizes, grown = array_ops.sizes_or_tensors(inputs), []
        for axis, size in enumerate(self.spatial(sizes)):
            span, stride = self._spans[axis], self.strides[axis]
            if output_padding is None:
                grown.append(
                    size * stride + (0 if self.padding == "same" else max(span - stride, 0))
                )
            else:
                cut = span // 2 * 2 if self.padding == "same" else 0
                grown.append((size - 1) * stride + span - cut + output_padding[axis])
        shape = self.shape(sizes[0], grown, kernel.shape.as_list()[-2])
        window = self.strides, self._op_padding, self._layout, self.dilation
        outputs = convolution.conv_transpose(inputs, kernel, array_ops.stack(shape), *window)
        outputs.set_shape([size if isinstance(size, int) else None for size in shape])
        return outputs

    def convolve_depthwise(self, inputs: Tensor, kernel: Any, pointwise: Any = None) -> Tensor:
        """Each channel by itself. A `pointwise` kernel then mixes the channels."""
        inputs, kernels = self._padded(inputs), [kernel] + [pointwise] * (pointwise is not None)
        strides, rate, axis = self.strides, self.dilation, 1 + self.first
        if len(self.size) == 1:
            inputs, strides, rate = array_ops.expand_dims(inputs, axis), strides * 2, (1, *rate)
            kernels = [array_ops.expand_dims(kernel, 0) for kernel in kernels]
        apply: Any = convolution.separable_conv2d if kernels[1:] else convolution.depthwise_conv2d
        layout = "NCHW" if self.first else "NHWC"
        outputs = apply(inputs, *kernels, strides, self._op_padding, rate, None, layout)
        return array_ops.squeeze(outputs, [axis]) if len(self.size) == 1 else outputs

    def add_bias(self, outputs: Tensor, bias: Any) -> Tensor:
        """`outputs` plus a vector along the channels, unless that is None."""
        return outputs if bias is None else activations.bias_add(outputs, bias, self._layout)

    def pool(self, kind: str, inputs: Tensor) -> Tensor:
        """`kind` is Max or Avg."""
        window = self.size, self.strides, self._op_padding, self._layout
        return pool_windows(kind, len(self.size), inputs, *window, None)
