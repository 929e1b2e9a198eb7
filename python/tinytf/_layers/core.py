"""Dense, dropout and flattening layers."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.tensor import Tensor
from tinytf._flow.conditionals import cond
from tinytf._layers.base import Layer, activation_of, size_at
from tinytf._nn import activations
from tinytf._ops import array_ops, math_ops, random_ops
from tinytf._ops.arguments import Name, rank_of
from tinytf._values.operand import Operand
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

    first = inspect.Parameter("inputs", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    reuse = [first.replace(name="reuse", default=None)] * has_variables
    listed = sorted([first, *parameters, *reuse], key=lambda parameter: parameter.kind)
    vars(function)["__signature__"] = inspect.Signature(listed)
    function.__name__ = function.__qualname__ = layer_class.__name__.lower()
    return function


def is_first(data_format: str) -> bool:
    """Whether a layer's `data_format` has the channels right after the batch."""
    if data_format.lower() not in ("channels_first", "channels_last"):
        raise ValueError(f"data_format must be channels_first or channels_last: {data_format!r}")
    return data_format.lower() == "channels_first"


def by_mode(training: Any, train: Callable[[], Any], infer: Callable[[], Any]) -> Any:
    """`train()` or `infer()`, as a bool or a tensor says."""
    if isinstance(training, Operand):
        return cond(math_ops.cast(training, dtypes.bool), train, infer)
    return train() if training else infer()


def project(inputs: Tensor, kernel: Any, bias: Any = None) -> Tensor:
    """`inputs @ kernel + bias` along the last axis."""
    if rank_of(inputs) in (2, None):
        outputs = raw_ops.MatMul(a=inputs, b=kernel)
    else:
        outputs = math_ops.tensordot(inputs, kernel, 1)
    return outputs if bias is None else activations.bias_add(outputs, bias)


def flattened(inputs: Tensor, channels_first: bool) -> Tensor:
    """All axes but the first merged into one, with the channels last."""
    rank = rank_of(inputs)
    if channels_first and rank and rank > 1:
        inputs = array_ops.transpose(inputs, [0, *range(2, rank), 1])
    sizes = inputs._sizes()
    if sizes is not None and None not in sizes[1:]:
        return array_ops.reshape(inputs, [-1, math.prod(size or 0 for size in sizes[1:])])
    return array_ops.reshape(inputs, [array_ops.shape(inputs)[0], -1])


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
        if int(units) < 0:
            raise ValueError(f"units must not be negative, but is {units}")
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
        outputs = project(inputs, self.kernel, self.bias)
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
        if isinstance(self.rate, (int, float)) and self.rate == 0:
            # Unlike `nn.dropout`, this draws no seed.
            return array_ops.identity(inputs)
        return by_mode(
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
        return flattened(inputs, is_first(self.data_format))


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
