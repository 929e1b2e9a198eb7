"""Batch normalization with moving averages."""

from __future__ import annotations

from typing import Any

from tinytf._core.conversion import convert_to_tensor
from tinytf._core.tensor import Tensor
from tinytf._layers.base import Layer, size_at
from tinytf._layers.core import by_mode
from tinytf._nn import normalization
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name, positive_axis, rank_of
from tinytf._state.state_ops import assign_sub
from tinytf._values.operand import Operand
from tinytf.tensor_shape import TensorShape


def statistics_shape(sizes: list[int], axes: list[int], rank: int) -> list[int]:
    """The shape of the weights, for axes of these sizes."""
    return (
        sizes if len(axes) == 1 else [sizes[axes.index(i)] if i in axes else 1 for i in range(rank)]
    )


def normalize_batch(
    inputs: Tensor,
    axes: list[int],
    weights: tuple[Any, Any, Any, Any],
    epsilon: float,
    fused: bool | None,
    is_training: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    """The outputs, and the mean and variance that the averages move toward.

    `weights` are the moving mean and variance, beta and gamma. The last two may be None.
    """
    mean, variance, beta, gamma = weights
    if fused:
        gamma = array_ops.ones_like(mean) if gamma is None else gamma
        beta = array_ops.zeros_like(mean) if beta is None else beta
        mean, variance = (None, None) if is_training else (mean, variance)
        layout = "NCHW" if axes == [1] else "NHWC"
        return normalization.fused_batch_norm(
            inputs, gamma, beta, mean, variance, epsilon, layout, is_training
        )
    wide, every = math_ops.cast(inputs, mean.dtype), range(rank_of(inputs) or max(axes) + 1)
    if is_training:
        others = [axis for axis in every if axis not in axes]
        mean, variance = normalization.moments(wide, others, keepdims=len(axes) > 1)
    parts = [mean, variance, beta, gamma]
    if len(axes) == 1 and axes[0] != every[-1]:
        spread = [-1 if axis in axes else 1 for axis in every]
        parts = [None if x is None else array_ops.reshape(x, spread) for x in parts]
    outputs = normalization.batch_normalization(wide, *parts, epsilon)  # type: ignore[call-arg]
    return (
        math_ops.cast(outputs, inputs.dtype),
        convert_to_tensor(mean),
        convert_to_tensor(variance),
    )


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
        shape = statistics_shape(
            [size_at(input_shape, axis, self) for axis in self.axis], self.axis, rank
        )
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
        weights = self.moving_mean, self.moving_variance, self.beta, self.gamma
        return normalize_batch(inputs, self.axis, weights, self.epsilon, self.fused, is_training)

    def call(self, inputs: Any, training: Any = False, mask: Any = None) -> Tensor:
        if mask is not None:
            raise NotImplementedError("BatchNormalization takes no mask")
        outputs, mean, variance = by_mode(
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


def batch_normalization(inputs: Any, *args: Any, **kwargs: Any) -> Tensor:
    """Calls a new `BatchNormalization` layer, which takes all but `training` and `reuse`."""
    later = "training", "trainable", "name", "reuse"
    if len(args) > 13 + len(later):
        raise TypeError("Pass the arguments after `reuse` by keyword")
    options = dict(**dict(zip(later, args[13:], strict=False)), **kwargs)
    training = options.pop("training", False)
    options.update(_reuse=options.pop("reuse", None), _scope=options.get("name"))
    return BatchNormalization(*args[:13], **options)(inputs, training)
