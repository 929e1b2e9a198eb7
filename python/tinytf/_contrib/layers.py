"""A few of `contrib.layers`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tinytf as tf


def layer_norm(
    inputs: Any,
    center: bool = True,
    scale: bool = True,
    activation_fn: Callable[[Any], Any] | None = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    begin_norm_axis: int = 1,
    begin_params_axis: int = -1,
    scope: Any = None,
) -> Any:
    """Normalises over the axes from `begin_norm_axis` on, with the variables `beta` and `gamma`."""
    with tf.variable_scope(scope, "LayerNorm", [inputs], reuse=reuse):
        inputs = tf.convert_to_tensor(inputs)
        rank, dtype = inputs.shape.rank, inputs.dtype.base_dtype
        if rank is None or not inputs.shape[begin_params_axis:].is_fully_defined():
            raise ValueError(f"layer_norm needs the rank and last sizes of {inputs!r}")

        def parameter(name: str, initializer: Any) -> Any:
            extra = (
                variables_collections.get(name)
                if isinstance(variables_collections, dict)
                else variables_collections
            )
            collections = [
                tf.GraphKeys.GLOBAL_VARIABLES,
                tf.GraphKeys.MODEL_VARIABLES,
                *(extra or ()),
            ]
            return tf.get_variable(
                name,
                inputs.shape[begin_params_axis:],
                dtype,
                initializer,
                trainable=trainable,
                collections=collections,
            )

        beta = parameter("beta", tf.zeros_initializer()) if center else None
        gamma = parameter("gamma", tf.ones_initializer()) if scale else None
        mean, variance = tf.nn.moments(inputs, list(range(rank))[begin_norm_axis:], keep_dims=True)
        epsilon = 1e-3 if dtype == tf.float16 else 1e-12
        outputs = tf.nn.batch_normalization(inputs, mean, variance, beta, gamma, epsilon)
        outputs = outputs if activation_fn is None else activation_fn(outputs)
        tf.add_to_collections(outputs_collections or (), outputs)
        return outputs


def xavier_initializer(
    uniform: bool = True, seed: int | None = None, dtype: Any = tf.float32
) -> Any:
    """Glorot's initializer, uniform or truncated normal."""
    return (tf.glorot_uniform_initializer if uniform else tf.glorot_normal_initializer)(seed, dtype)


xavier_initializer_conv2d = xavier_initializer


def flatten(inputs: Any, outputs_collections: Any = None, scope: str | None = None) -> Any:
    """Keeps the first axis and joins the others."""
    with tf.name_scope(scope, "Flatten", [inputs]):
        outputs = tf.layers.flatten(inputs)
        tf.add_to_collections(outputs_collections or (), outputs)
        return outputs


def _regularizer(
    name: str, scale: Any, scope: str | None, size: Callable[[Any], Any]
) -> Callable[[Any], Any]:
    if isinstance(scale, int) or (isinstance(scale, float) and scale < 0):
        raise ValueError(f"scale must be a float of at least 0, not {scale!r}")

    def penalty(weights: Any) -> Any:
        if isinstance(scale, float) and scale == 0:
            return None
        with tf.name_scope(scope, name, [weights]) as op_name:
            return tf.multiply(size(weights), scale, name=op_name)

    return penalty


def l2_regularizer(scale: Any, scope: str | None = None) -> Callable[[Any], Any]:
    """A function that gives `scale` times half the sum of the squared weights."""
    return _regularizer("l2_regularizer", scale, scope, tf.nn.l2_loss)


def l1_regularizer(scale: Any, scope: str | None = None) -> Callable[[Any], Any]:
    """A function that gives `scale` times the sum of the weights' magnitudes."""
    return _regularizer(
        "l1_regularizer", scale, scope, lambda weights: tf.reduce_sum(tf.abs(weights))
    )
