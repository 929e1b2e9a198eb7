"""The functions of `keras.backend` whose arguments are not TensorFlow's."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tinytf import dtypes, nest
from tinytf._core.composite import SparseTensor
from tinytf._core.conversion import constant as plain_constant, convert_to_tensor
from tinytf._core.tensor import Tensor
from tinytf._flow.conditionals import cond
from tinytf._gradients import symbolic as differentiation
from tinytf._keras import policy, symbolic, weights
from tinytf._keras.layers.reshaping import enlarge_images
from tinytf._keras.utils import activations, settings
from tinytf._layers.core import is_first
from tinytf._layers.window import Window, checked_padding, window_sizes
from tinytf._nn import convolution, cross_entropy, ctc, normalization
from tinytf._ops import array_ops, math_ops, random_ops, sparse_ops
from tinytf._ops.arguments import Name
from tinytf._state.variables import Variable


def _reduction(reduce: Callable[..., Tensor], kind: str | None = None) -> Callable[..., Tensor]:
    def function(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
        x = convert_to_tensor(x)
        is_cast = kind == "bool" or (kind is not None and x.dtype is dtypes.bool)
        return reduce(math_ops.cast(x, kind) if is_cast else x, axis, keepdims)

    function.__doc__ = reduce.__doc__
    return function


all, any = _reduction(math_ops.reduce_all, "bool"), _reduction(math_ops.reduce_any, "bool")
max, min = _reduction(math_ops.reduce_max), _reduction(math_ops.reduce_min)
sum, prod = _reduction(math_ops.reduce_sum), _reduction(math_ops.reduce_prod)
mean, std = _reduction(math_ops.reduce_mean, "float32"), _reduction(math_ops.reduce_std, "float32")
var, logsumexp = (
    _reduction(math_ops.reduce_variance, "float32"),
    _reduction(math_ops.reduce_logsumexp),
)


def _along(compute: Callable[..., Tensor], default: int | None) -> Callable[..., Tensor]:
    def function(x: Any, axis: Any = default) -> Tensor:
        return compute(x, axis)

    function.__doc__ = compute.__doc__
    return function


argmax, argmin = _along(math_ops.argmax, -1), _along(math_ops.argmin, -1)
cumsum, cumprod = _along(math_ops.cumsum, 0), _along(math_ops.cumprod, 0)
expand_dims, squeeze = _along(array_ops.expand_dims, -1), _along(array_ops.squeeze, None)
l2_normalize = _along(normalization.l2_normalize, None)


def standardize_dtype(dtype: Any) -> str:
    """A dtype's name. None is `floatx`."""
    plain = {float: "float32", int: "int64", str: "string"}
    return dtypes.as_dtype(
        plain.get(dtype, dtype) if isinstance(dtype, type) else dtype or policy.floatx()
    ).base_dtype.name


def dtype(x: Any) -> str:
    """The name of a tensor's dtype."""
    return standardize_dtype(x.dtype)


def ndim(x: Any) -> int | None:
    """The rank, or None."""
    shape = int_shape(x)
    return None if shape is None else len(shape)


def int_shape(x: Any) -> tuple[int | None, ...] | None:
    """The static shape, or None."""
    shape = x.shape
    return shape if type(shape) is tuple else None if shape.rank is None else tuple(shape.as_list())


def count_params(x: Any) -> int:
    """The number of elements."""
    return x.shape.num_elements()


def is_sparse(tensor: object) -> bool:
    """Whether it is a `SparseTensor`."""
    return isinstance(tensor, SparseTensor)


def to_dense(tensor: Any) -> Any:
    """A sparse tensor as a dense one; any other as it is."""
    return sparse_ops.to_dense(tensor) if is_sparse(tensor) else tensor


def cast_to_floatx(x: Any) -> Any:
    """A tensor or array of `floatx`."""
    return (math_ops.cast if array_ops.is_tensor(x) else np.asarray)(x, policy.floatx())


def constant(value: Any, dtype: Any = None, shape: Any = None, name: Name = None) -> Tensor:
    """A constant, by default of `floatx`."""
    return plain_constant(value, standardize_dtype(dtype), shape, name)


def variable(value: Any, dtype: Any = None, name: Name = None, constraint: Any = None) -> Variable:
    """A variable, by default of `floatx`."""
    kind = standardize_dtype(dtype)
    array = np.asarray(get_value(value), kind)
    return weights.make_weight(name or "Variable", array.shape, kind, lambda *_, **__: array, True)


def _filled(fill: Callable[..., Tensor], doc: str) -> Callable[..., Any]:
    def function(shape: Any, dtype: Any = None, name: Name = None) -> Any:
        kind = standardize_dtype(dtype)
        if builtins.any(map(array_ops.is_tensor, nest.flatten(shape))):
            return fill(shape, kind, name)
        return weights.make_weight(name or "Variable", nest.flatten(shape), kind, fill, True)

    function.__doc__ = f"A variable of {doc}; or a tensor, if `shape` is one."
    return function


zeros, ones = _filled(array_ops.zeros, "zeros"), _filled(array_ops.ones, "ones")


def eye(size: int, dtype: Any = None, name: Name = None) -> Variable:
    """A variable that starts as the identity matrix."""
    return variable(np.eye(size), dtype, name)


def get_value(x: Any) -> Any:
    """The value of a variable or tensor."""
    if isinstance(x, Variable):
        return weights.read([x])[0]
    if hasattr(x, "numpy") or not array_ops.is_tensor(x):
        return x.numpy() if hasattr(x, "numpy") else x
    with x.graph.as_default():
        return weights.get_session().run(to_dense(x))


def batch_get_value(tensors: Sequence[Any]) -> list[Any]:
    """The value of each."""
    return [*map(get_value, tensors)]


def set_value(x: Variable, value: Any) -> None:
    """Replace a variable's value."""
    weights.write([x], [value])


def batch_set_value(tuples: Sequence[tuple[Variable, Any]]) -> None:
    """Replace the value of each variable."""
    pairs = list(tuples)
    weights.write([pair[0] for pair in pairs], [pair[1] for pair in pairs])


def update(x: Variable, new_x: Any) -> Any:
    """Assign to a variable."""
    return x.assign(new_x)


def update_add(x: Variable, increment: Any) -> Any:
    """Add to a variable."""
    return x.assign_add(increment)


def update_sub(x: Variable, decrement: Any) -> Any:
    """Subtract from a variable."""
    return x.assign_sub(decrement)


def gradients(loss: Any, variables: Any) -> list[Any]:
    """`tf.gradients`."""
    return differentiation.gradients(loss, variables)


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = "int32") -> Tensor:
    """The numbers from `start` to before `stop`; or from 0 to before `start`."""
    start, stop = (0, math_ops.maximum(start, 0)) if stop is None else (start, stop)
    return math_ops.cast(array_ops.range(start, stop, step), dtype)


def sqrt(x: Any) -> Tensor:
    """The square root, and 0 for what is negative."""
    return math_ops.sqrt(math_ops.maximum(x, 0))


def clip(x: Any, min_value: Any, max_value: Any) -> Tensor:
    """`x` between the bounds, of which either may be None. The lower one wins."""
    x = convert_to_tensor(x) if max_value is None else math_ops.minimum(x, max_value)
    return x if min_value is None else math_ops.maximum(x, min_value)


def relu(x: Any, alpha: float = 0.0, max_value: Any = None, threshold: float = 0.0) -> Tensor:
    """`x` above `threshold`, up to `max_value`; below it, a line of slope `alpha`."""
    return activations.relu(x, alpha, max_value, threshold)


def concatenate(tensors: Sequence[Any], axis: int = -1) -> Tensor:
    """The tensors joined along an axis."""
    return array_ops.concat([*map(to_dense, tensors)], axis)


def permute_dimensions(x: Any, pattern: Sequence[int]) -> Tensor:
    """`x` with its axes in another order."""
    return array_ops.transpose(x, pattern)


def flatten(x: Any) -> Tensor:
    """All the elements, as a vector."""
    return array_ops.reshape(x, [-1])


def batch_flatten(x: Any) -> Tensor:
    """Each item of a batch, as a vector."""
    return array_ops.reshape(x, [-1, math_ops.reduce_prod(array_ops.shape(x)[1:])])


def repeat(x: Any, n: int) -> Tensor:
    """A batch of vectors as one of `n` steps each."""
    return array_ops.tile(array_ops.expand_dims(x, 1), [1, n, 1])


def tile(x: Any, n: Any) -> Tensor:
    """`n` copies along each axis."""
    return array_ops.tile(x, [n] if isinstance(n, int) else n)


def reverse(x: Any, axes: Any) -> Tensor:
    """`x` backwards along one or several axes."""
    return array_ops.reverse(x, nest.flatten(axes))


def one_hot(indices: Any, num_classes: int) -> Tensor:
    """A new last axis, with 1 at each index."""
    return array_ops.one_hot(indices, num_classes)


def switch(condition: Any, then_expression: Any, else_expression: Any) -> Any:
    """One of two tensors, or results of functions: whole for a scalar condition, or by element."""
    condition = math_ops.cast(condition, dtypes.bool)
    ways: list[Any] = [
        it if callable(it) else lambda it=it: it for it in (then_expression, else_expression)
    ]
    if not condition.shape.rank:
        return cond(condition, ways[0], ways[1])
    chosen, other = (convert_to_tensor(way()) for way in ways)
    for _ in range(len(chosen.shape) - len(condition.shape)):
        condition = condition[..., None]
    return array_ops.where_v2(condition, chosen, other)


def in_train_phase(x: Any, alt: Any, training: Any = None) -> Any:
    """`x` if training, and else `alt`. Either may be a function."""
    training = symbolic.calls.training if training is None else training
    if array_ops.is_tensor(training):
        return switch(training, x, alt)
    chosen = x if training else alt
    return chosen() if callable(chosen) else chosen


def in_test_phase(x: Any, alt: Any, training: Any = None) -> Any:
    """`alt` if training, and else `x`. Either may be a function."""
    return in_train_phase(alt, x, training)


def dropout(x: Any, level: Any, noise_shape: Any = None, seed: int | None = None) -> Tensor:
    """Zeroes each element with the chance `level`, and scales up the rest."""
    return random_ops.dropout(x, None, noise_shape, seed, rate=level)


def random_normal(
    shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: int | None = None
) -> Tensor:
    """Values from a normal distribution."""
    return random_ops.normal(shape, mean, stddev, standardize_dtype(dtype), seed)


def truncated_normal(
    shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: int | None = None
) -> Tensor:
    """Normal values within two `stddev` of the mean."""
    return random_ops.truncated_normal(shape, mean, stddev, standardize_dtype(dtype), seed)


def random_uniform(
    shape: Any, minval: Any = 0.0, maxval: Any = 1.0, dtype: Any = None, seed: int | None = None
) -> Tensor:
    """Values spread evenly over [minval, maxval)."""
    return random_ops.uniform(shape, minval, maxval, standardize_dtype(dtype), seed)


def batch_normalization(
    x: Any, mean: Any, var: Any, beta: Any, gamma: Any, axis: int = -1, epsilon: float = 1e-3
) -> Tensor:
    """`(x - mean) / sqrt(var + epsilon) * gamma + beta`. Vectors lie along `axis`."""
    x = convert_to_tensor(x)
    trailing = len(x.shape) - 1 - axis % len(x.shape)

    def spread(it: Any) -> Any:
        is_vector = it is not None and len(convert_to_tensor(it).shape) == 1
        return array_ops.reshape(it, [-1] + [1] * trailing) if is_vector and trailing else it

    mean, var, beta, gamma = map(spread, (mean, var, beta, gamma))
    return normalization.batch_normalization(x, mean, var, beta, gamma, epsilon)


def _is_first(data_format: str | None) -> bool:
    return is_first(settings.data_format_of(data_format))


def window_of(
    size: Any, rank: int, strides: Any, padding: str, data_format: Any, rate: Any = 1
) -> Window:
    """The window that Keras's arguments describe."""
    sizes = [window_sizes(it, rank, "a window's size") for it in (size, strides, rate)]
    padding = checked_padding(padding, ("valid", "same", "causal"))
    return Window(sizes[0], sizes[1], padding, _is_first(data_format), sizes[2])


def kernel_window(kernel: Any, *options: Any) -> Window:
    """`window_of` for the size of a kernel."""
    size = convert_to_tensor(kernel).shape.as_list()[:-2]
    return window_of(size, len(size), *options)


def _convolution(method: str, doc: str) -> Callable[..., Tensor]:
    def function(
        x: Any,
        kernel: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str | None = None,
        dilation_rate: Any = 1,
    ) -> Tensor:
        window = kernel_window(kernel, strides, padding, data_format, dilation_rate)
        return getattr(window, method)(convert_to_tensor(x), convert_to_tensor(kernel))

    function.__doc__ = doc
    return function


conv1d = _convolution("convolve", "A convolution of sequences.")
conv2d = _convolution("convolve", "A convolution of images.")
conv3d = _convolution("convolve", "A convolution of volumes.")
depthwise_conv2d = _convolution("convolve_depthwise", "A convolution of each channel by itself.")


def separable_conv2d(
    x: Any,
    depthwise_kernel: Any,
    pointwise_kernel: Any,
    strides: Any = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = 1,
) -> Tensor:
    """A convolution of each channel by itself, and then a mix of the channels."""
    window = kernel_window(depthwise_kernel, strides, padding, data_format, dilation_rate)
    return window.convolve_depthwise(convert_to_tensor(x), depthwise_kernel, pointwise_kernel)


def conv2d_transpose(
    x: Any,
    kernel: Any,
    output_shape: Any,
    strides: Any = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = 1,
) -> Tensor:
    """The transpose of `conv2d` on inputs of `output_shape`."""
    if isinstance(output_shape, (list, tuple)):
        output_shape = array_ops.stack([array_ops.shape(x)[0], *output_shape[1:]])
    layout = "NCHW" if _is_first(data_format) else "NHWC"
    window = strides, padding.upper(), layout, dilation_rate
    return convolution.conv_transpose(x, kernel, output_shape, *window)


def _pooling(rank: int) -> Callable[..., Tensor]:
    def function(
        x: Any,
        pool_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str | None = None,
        pool_mode: str = "max",
    ) -> Tensor:
        """The maximum of each window; or with `pool_mode="avg"`, the mean."""
        if pool_mode not in ("max", "avg"):
            raise ValueError(f"pool_mode must be max or avg, not {pool_mode!r}")
        return window_of(pool_size, rank, strides, padding, data_format).pool(pool_mode.title(), x)

    return function


pool2d, pool3d = _pooling(2), _pooling(3)


def bias_add(x: Any, bias: Any, data_format: str | None = None) -> Tensor:
    """`x` plus a bias for each channel, or for each element of an item."""
    x, bias = convert_to_tensor(x), convert_to_tensor(bias)
    if not _is_first(data_format):
        return x + bias
    sizes = bias.shape.as_list()
    return x + array_ops.reshape(bias, [sizes[-1], *(sizes[:-1] or [1] * (len(x.shape) - 2))])


def temporal_padding(x: Any, padding: Sequence[int] = (1, 1)) -> Tensor:
    """Sequences with zeros before and after."""
    return array_ops.pad(x, [(0, 0), padding, (0, 0)])


def spatial_2d_padding(
    x: Any, padding: Any = ((1, 1), (1, 1)), data_format: str | None = None
) -> Tensor:
    """Images with zeros around them."""
    none = (0, 0)
    return array_ops.pad(
        x, [none, none, *padding] if _is_first(data_format) else [none, *padding, none]
    )


def resize_images(
    x: Any, height_factor: int, width_factor: int, data_format: str, interpolation: str = "nearest"
) -> Tensor:
    """Images enlarged by whole factors."""
    factors = height_factor, width_factor
    return enlarge_images(convert_to_tensor(x), factors, _is_first(data_format), interpolation)


def image_dim_ordering() -> str:
    """Keras 1's word for `image_data_format`: th or tf."""
    return "th" if _is_first(None) else "tf"


def set_image_dim_ordering(dim_ordering: str) -> None:
    """Keras 1's `set_image_data_format`."""
    formats = {"th": "channels_first", "tf": "channels_last"}
    settings.set_image_data_format(formats.get(dim_ordering, dim_ordering))


def _clipped_log(probabilities: Tensor) -> Tensor:
    return math_ops.log(clip(probabilities, settings.epsilon(), 1 - settings.epsilon()))


def binary_crossentropy(target: Any, output: Any, from_logits: bool = False) -> Tensor:
    """The cross-entropy of each element."""
    output = convert_to_tensor(output)
    target = math_ops.cast(target, output.dtype)
    if from_logits:
        return cross_entropy.sigmoid_cross_entropy_with_logits(labels=target, logits=output)
    output, least = clip(output, settings.epsilon(), 1 - settings.epsilon()), settings.epsilon()
    return -target * math_ops.log(output + least) - (1 - target) * math_ops.log(1 - output + least)


def categorical_crossentropy(
    target: Any, output: Any, from_logits: bool = False, axis: int = -1
) -> Tensor:
    """The cross-entropy of distributions along `axis`."""
    output = convert_to_tensor(output)
    logs = (
        activations.log_softmax(output, axis)
        if from_logits
        else _clipped_log(output / sum(output, axis, True))
    )
    return -sum(math_ops.cast(target, output.dtype) * logs, axis)


def _frame_logits(y_pred: Any) -> Tensor:
    return math_ops.log(array_ops.transpose(y_pred, [1, 0, 2]) + settings.epsilon())


def ctc_batch_cost(y_true: Any, y_pred: Any, input_length: Any, label_length: Any) -> Tensor:
    """The CTC loss of each sample, as a column."""
    labels = ctc.sparse_labels(math_ops.to_int32(y_true), math_ops.to_int32(flatten(label_length)))
    lengths = math_ops.to_int32(flatten(input_length))
    return ctc.ctc_loss(labels, _frame_logits(y_pred), lengths)[:, None]


def ctc_decode(
    y_pred: Any, input_length: Any, greedy: bool = True, beam_width: int = 100, top_paths: int = 1
) -> tuple[list[Tensor], Tensor]:
    """The likeliest labels of each sample, padded with -1, and their scores."""
    given = _frame_logits(y_pred), math_ops.to_int32(input_length)
    decoded, scores = (
        ctc.ctc_greedy_decoder(*given)
        if greedy
        else ctc.ctc_beam_search_decoder_v2(*given, beam_width, top_paths)
    )
    shape = array_ops.shape(y_pred, out_type=dtypes.int64)[:2]
    return [
        sparse_ops.to_dense(SparseTensor(it.indices, it.values, shape), -1) for it in decoded
    ], scores
