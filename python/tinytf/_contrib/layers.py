"""A few of `contrib.layers`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf import dtypes
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.scopes import add_to_collections, name_scope
from tinytf._layers import core
from tinytf._nn.activations import bias_add, l2_loss, relu
from tinytf._nn.normalization import batch_normalization, moments
from tinytf._ops import math_ops
from tinytf._state.initializers import GlorotNormal, GlorotUniform, Ones, Zeros
from tinytf._state.variable_scope import get_variable, variable_scope


def _model_variable(
    name: str,
    shape: Any,
    dtype: Any,
    initializer: Any,
    regularizer: Any,
    trainable: bool,
    collections: Any,
) -> Any:
    """`collections` lists further ones, for all of a layer's variables or by their names."""
    extra = collections.get(name) if isinstance(collections, dict) else collections
    keys = [GraphKeys.GLOBAL_VARIABLES, GraphKeys.MODEL_VARIABLES, *(extra or ())]
    return get_variable(name, shape, dtype, initializer, regularizer, trainable, keys)


def fully_connected(
    inputs: Any,
    num_outputs: int,
    activation_fn: Callable[[Any], Any] | None = relu,
    normalizer_fn: Callable[..., Any] | None = None,
    normalizer_params: dict[str, Any] | None = None,
    weights_initializer: Any = GlorotUniform,
    weights_regularizer: Any = None,
    biases_initializer: Any = Zeros,
    biases_regularizer: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Any:
    """A dense layer with the variable `weights`, and `biases` unless it has a normalizer."""
    with variable_scope(scope, "fully_connected", [inputs], reuse=reuse):
        inputs = convert_to_tensor(inputs)
        if not inputs.shape[-1:].is_fully_defined():
            raise ValueError(f"fully_connected needs the last size of {inputs!r}")
        shape, dtype = [inputs.shape[-1], num_outputs], inputs.dtype.base_dtype
        rest = trainable, variables_collections
        weights = _model_variable(
            "weights", shape, dtype, weights_initializer, weights_regularizer, *rest
        )
        outputs = math_ops.matmul(inputs, weights)
        if normalizer_fn is not None:
            outputs = normalizer_fn(outputs, **(normalizer_params or {}))
        elif biases_initializer is not None:
            biases = _model_variable(
                "biases", shape[1:], dtype, biases_initializer, biases_regularizer, *rest
            )
            outputs = bias_add(outputs, biases)
        outputs = outputs if activation_fn is None else activation_fn(outputs)
        add_to_collections(outputs_collections or (), outputs)
        return outputs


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
    with variable_scope(scope, "LayerNorm", [inputs], reuse=reuse):
        inputs = convert_to_tensor(inputs)
        rank, dtype = inputs.shape.rank, inputs.dtype.base_dtype
        if rank is None or not inputs.shape[begin_params_axis:].is_fully_defined():
            raise ValueError(f"layer_norm needs the rank and last sizes of {inputs!r}")

        def parameter(name: str, initializer: Any) -> Any:
            shape = inputs.shape[begin_params_axis:]
            return _model_variable(
                name, shape, dtype, initializer, None, trainable, variables_collections
            )

        beta = parameter("beta", Zeros()) if center else None
        gamma = parameter("gamma", Ones()) if scale else None
        mean, variance = moments(inputs, list(range(rank))[begin_norm_axis:], keep_dims=True)
        epsilon = 1e-3 if dtype == dtypes.float16 else 1e-12
        outputs = batch_normalization(inputs, mean, variance, beta, gamma, epsilon)
        outputs = outputs if activation_fn is None else activation_fn(outputs)
        add_to_collections(outputs_collections or (), outputs)
        return outputs


def xavier_initializer(
    uniform: bool = True, seed: int | None = None, dtype: Any = dtypes.float32
) -> Any:
    """Glorot's initializer, uniform or truncated normal."""
    return (GlorotUniform if uniform else GlorotNormal)(seed, dtype)


xavier_initializer_conv2d = xavier_initializer


def flatten(inputs: Any, outputs_collections: Any = None, scope: str | None = None) -> Any:
    """Keeps the first axis and joins the others."""
    with name_scope(scope, "Flatten", [inputs]):
        outputs = core.flatten(inputs)
        add_to_collections(outputs_collections or (), outputs)
        return outputs


def _regularizer(
    name: str, scale: Any, scope: str | None, size: Callable[[Any], Any]
) -> Callable[[Any], Any]:
    if isinstance(scale, int) or (isinstance(scale, float) and scale < 0):
        raise ValueError(f"scale must be a float of at least 0, not {scale!r}")

    def penalty(weights: Any) -> Any:
        if isinstance(scale, float) and scale == 0:
            return None
        with name_scope(scope, name, [weights]) as op_name:
            return math_ops.multiply(size(weights), scale, name=op_name)

    return penalty


def l2_regularizer(scale: Any, scope: str | None = None) -> Callable[[Any], Any]:
    """A function that gives `scale` times half the sum of the squared weights."""
    return _regularizer("l2_regularizer", scale, scope, l2_loss)


def l1_regularizer(scale: Any, scope: str | None = None) -> Callable[[Any], Any]:
    """A function that gives `scale` times the sum of the weights' magnitudes."""
    return _regularizer(
        "l1_regularizer", scale, scope, lambda weights: math_ops.reduce_sum(math_ops.abs(weights))
    )
