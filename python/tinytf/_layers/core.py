"""Dense, dropout, flattening and batch normalization layers."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable
from typing import Any

from tinytf import dtypes, raw_ops
from tinytf._framework.conversion import convert_to_tensor
from tinytf._framework.operand import Operand
from tinytf._framework.tensor import Tensor
from tinytf._layers.base import Layer, activation_of, size_at
from tinytf._ops import activations, array_ops, math_ops, normalization, random_ops
from tinytf._ops.arguments import Name, positive_axis, rank_of
from tinytf._ops.conditionals import cond
from tinytf._ops.state_ops import assign_sub
from tinytf.tensor_shape import TensorShape


def as_function(layer_class: type[Layer], has_variables: bool = False) -> Callable[..., Any]:
    """A function of `inputs` and the constructor's arguments that calls a new layer once."""
    parameters = inspect.signature(layer_class).parameters.values()
    names = [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
    names += ["reuse"] * has_variables

    @functools.wraps(layer_class, assigned=("__doc__",), updated=())
    def function(inputs: Any, *args: Any, **kwargs: Any) -> Any:
        if len(args) > len(names):
            raise TypeError(f"Too many arguments: inputs, {', '.join(names)} are all")
        options = dict(**dict(zip(names, args, strict=False)), **kwargs)
        if has_variables:
            options.update(_reuse=options.pop("reuse", None), _scope=options.get("name"))
        return layer_class(**options)(inputs)

    function.__name__ = function.__qualname__ = layer_class.__name__.lower()
    return function


def is_first(data_format: str) -> bool:
    """Whether a layer's `data_format` has the channels right after the batch."""
    if data_format.lower() not in ("channels_first", "channels_last"):
        raise ValueError(f"data_format must be channels_first or channels_last: {data_format!r}")
    return data_format.lower() == "channels_first"


def _by_mode(training: Any, train: Callable[[], Any], infer: Callable[[], Any]) -> Any:
    if isinstance(training, Operand):
        return cond(math_ops.cast(training, dtypes.bool), train, infer)
    return train() if training else infer()


class Dense(Layer):
    """`activation(inputs @ kernel + bias)` along the last axis."""

    def __init__(
        self,
        units: int,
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
        self.units, self.activation, self.use_bias = int(units), activation_of(activation), use_bias
        self._kernel = kernel_initializer, kernel_regularizer, True, kernel_constraint
        self._bias = bias_initializer, bias_regularizer, True, bias_constraint

    def build(self, input_shape: Any) -> None:
        input_shape = TensorShape(input_shape).with_rank_at_least(2)
        if not (dtypes.as_dtype(self.dtype or "float32").real_dtype.is_floating):
            raise TypeError(f"{self.name} takes floats, not {self.dtype}: use tf.cast")
        shape = [size_at(input_shape, -1, self), self.units]
        self.kernel = self.add_weight("kernel", shape, None, *self._kernel)
        self.bias = self.add_weight("bias", shape[1:], None, *self._bias) if self.use_bias else None
        self.built = True

    def call(self, inputs: Any) -> Tensor:
        if rank_of(inputs) in (2, None):
            outputs = raw_ops.MatMul(a=inputs, b=self.kernel)
        else:
            outputs = math_ops.tensordot(inputs, self.kernel, 1)
        if self.use_bias:
            outputs = activations.bias_add(outputs, self.bias)
        return outputs if self.activation is None else self.activation(outputs)


class Dropout(Layer):
    """In training, zeroes each element with the chance `rate` and scales up the rest."""

    def __init__(
        self,
        rate: Any = 0.5,
        noise_shape: Any = None,
        seed: int | None = None,
        name: Name = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        if isinstance(rate, (int, float)) and not 0 <= rate <= 1:
            raise ValueError(f"rate must be between 0 and 1, not {rate}")
        self.rate, self.noise_shape, self.seed = rate, noise_shape, seed

    def call(self, inputs: Any, training: Any = False) -> Tensor:
        return _by_mode(
            training,
            lambda: random_ops.dropout(inputs, None, self.noise_shape, self.seed, rate=self.rate),
            lambda: array_ops.identity(inputs),
        )


class Flatten(Layer):
    """Merges all axes but the first. Channels that come first move to the end before that."""

    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.data_format = data_format or "channels_last"

    def call(self, inputs: Any) -> Tensor:
        rank = rank_of(inputs)
        if is_first(self.data_format) and rank and rank > 1:
            inputs = array_ops.transpose(inputs, [0, *range(2, rank), 1])
        sizes = inputs._sizes()
        if sizes is not None and None not in sizes[1:]:
            return array_ops.reshape(inputs, [-1, math.prod(sizes[1:])])
        return array_ops.reshape(inputs, [array_ops.shape(inputs)[0], -1])


class BatchNormalization(Layer):
    """Normalizes each channel: in training by the batch's moments, else by their averages.

    The averages change only when the operations in the UPDATE_OPS collection run.
    """

    def __init__(
        self,
        axis: Any = -1,
        momentum: Any = 0.99,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        moving_mean_initializer: Any = "zeros",
        moving_variance_initializer: Any = "ones",
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        renorm: bool = False,
        renorm_clipping: Any = None,
        renorm_momentum: float = 0.99,
        fused: bool | None = None,
        trainable: bool = True,
        virtual_batch_size: Any = None,
        adjustment: Any = None,
        name: Name = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(trainable, name, **kwargs)
        if renorm or virtual_batch_size is not None or adjustment is not None:
            raise NotImplementedError("tinytf has no renorm, virtual_batch_size or adjustment")
        self.axis, self.momentum, self.epsilon = axis, momentum, epsilon
        self.center, self.scale, self.fused = center, scale, fused
        self._gamma = gamma_initializer, gamma_regularizer, True, gamma_constraint
        self._beta = beta_initializer, beta_regularizer, True, beta_constraint
        self._moving = moving_mean_initializer, moving_variance_initializer

    def build(self, input_shape: Any) -> None:
        input_shape = TensorShape(input_shape)
        rank = input_shape.rank
        if not rank:
            raise ValueError(f"The input of {self.name} must have a known rank: use set_shape")
        given = self.axis if isinstance(self.axis, (list, tuple)) else [self.axis]
        self.axis = [positive_axis(axis, rank) for axis in given]
        self.fused = self.fused is not False and rank == 4 and self.axis in ([1], [3])
        self._reduced = [axis for axis in range(rank) if axis not in self.axis]
        self._spread = [
            size_at(input_shape, axis, self) if axis in self.axis else 1 for axis in range(rank)
        ]
        shape = self._spread if len(self.axis) > 1 else [self._spread[self.axis[0]]]
        dtype = "float32" if self.dtype in ("float16", "bfloat16") else self.dtype
        self.gamma = self.add_weight("gamma", shape, dtype, *self._gamma) if self.scale else None
        self.beta = self.add_weight("beta", shape, dtype, *self._beta) if self.center else None
        self.moving_mean, self.moving_variance = (
            self.add_weight(name, shape, dtype, initializer, trainable=False)
            for name, initializer in zip(
                ("moving_mean", "moving_variance"), self._moving, strict=True
            )
        )
        self.built = True

    def _normalize(self, inputs: Tensor, is_training: bool) -> tuple[Tensor, Tensor, Tensor]:
        """The outputs, and the mean and variance that the averages move toward."""
        mean, variance = self.moving_mean, self.moving_variance
        if self.fused:
            gamma = array_ops.ones_like(mean) if self.gamma is None else self.gamma
            beta = array_ops.zeros_like(mean) if self.beta is None else self.beta
            mean, variance = (None, None) if is_training else (mean, variance)
            layout = "NCHW" if self.axis == [1] else "NHWC"
            return normalization.fused_batch_norm(
                inputs, gamma, beta, mean, variance, self.epsilon, layout, is_training
            )
        wide = math_ops.cast(inputs, mean.dtype)
        if is_training:
            mean, variance = normalization.moments(wide, self._reduced, keepdims=len(self.axis) > 1)
        parts = [mean, variance, self.beta, self.gamma]
        if self.axis != [len(self._reduced)]:
            parts = [None if x is None else array_ops.reshape(x, self._spread) for x in parts]
        outputs = normalization.batch_normalization(wide, *parts, self.epsilon)  # type: ignore[call-arg]
        return math_ops.cast(outputs, inputs.dtype), *map(convert_to_tensor, (mean, variance))  # type: ignore[return-value]

    def call(self, inputs: Any, training: Any = False) -> Tensor:
        outputs, mean, variance = _by_mode(
            training, lambda: self._normalize(inputs, True), lambda: self._normalize(inputs, False)
        )
        is_symbolic = isinstance(training, Operand)
        if is_symbolic or training:
            step = math_ops.cast(1.0 - self.momentum, mean.dtype)
            if is_symbolic:
                step *= math_ops.cast(training, mean.dtype)
            for average, value in ((self.moving_mean, mean), (self.moving_variance, variance)):
                self.add_update(
                    assign_sub(average, (average - value) * step, name="AssignMovingAvg")
                )
        return outputs


dense = as_function(Dense, True)


def dropout(
    inputs: Any,
    rate: Any = 0.5,
    noise_shape: Any = None,
    seed: int | None = None,
    training: Any = False,
    name: Name = None,
) -> Tensor:
    """Calls a new `Dropout` layer."""
    return Dropout(rate, noise_shape, seed, name)(inputs, training)


def flatten(inputs: Any, name: Name = None, data_format: str = "channels_last") -> Tensor:
    """Calls a new `Flatten` layer."""
    return Flatten(data_format, name=name)(inputs)


def batch_normalization(
    inputs: Any,
    *args: Any,
    training: Any = False,
    name: Name = None,
    reuse: Any = None,
    **kwargs: Any,
) -> Tensor:
    """Calls a new `BatchNormalization` layer, which takes the other arguments."""
    if len(args) > 13:
        raise TypeError("Pass `training` and the arguments after it by keyword")
    layer = BatchNormalization(*args, name=name, _scope=name, _reuse=reuse, **kwargs)  # type: ignore[misc]
    return layer(inputs, training)
