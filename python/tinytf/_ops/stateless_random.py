"""Random tensors that follow from a seed of two integers alone."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name


def _check_algorithm(alg: Any) -> None:
    if alg != "auto_select":
        raise NotImplementedError(f"tinytf has only alg='auto_select', not {alg!r}")


def _signed(seed: Any) -> Tensor:
    seed = convert_to_tensor(seed, name="seed")
    return math_ops.cast(seed, dtypes.int64) if seed.dtype.is_unsigned else seed


def stateless_uniform(
    shape: Any,
    seed: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    name: Name = None,
    alg: str = "auto_select",
) -> Tensor:
    """Values spread evenly over [minval, maxval). For integers, two Nones mean any value."""
    _check_algorithm(alg)
    dtype = dtypes.as_dtype(dtype)
    with name_scope(name, "stateless_random_uniform", [shape, seed, minval, maxval]) as scope:
        given = {"shape": array_ops.shape_tensor(shape), "seed": _signed(seed)}
        if dtype.is_integer and maxval is None:
            if minval is not None:
                raise ValueError(f"Random values of {dtype.name} need both bounds, or neither")
            return raw_ops.StatelessRandomUniformFullInt(dtype=dtype, name=scope, **given)
        low = convert_to_tensor(minval, dtype, "min")
        high = convert_to_tensor(1 if maxval is None else maxval, dtype, "max")
        if dtype.is_integer:
            return raw_ops.StatelessRandomUniformInt(minval=low, maxval=high, name=scope, **given)
        unit = raw_ops.StatelessRandomUniform(dtype=dtype, **given)
        return math_ops.add(unit * (high - low), low, scope)


def _scaled(op_type: str, default_name: str, doc: str) -> Callable[..., Tensor]:
    def function(
        shape: Any,
        seed: Any,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        dtype: Any = dtypes.float32,
        name: Name = None,
        alg: str = "auto_select",
    ) -> Tensor:
        _check_algorithm(alg)
        with name_scope(name, default_name, [shape, seed, mean, stddev]) as scope:
            op = getattr(raw_ops, op_type)
            unit = op(shape=array_ops.shape_tensor(shape), seed=_signed(seed), dtype=dtype)
            return math_ops.add(unit * stddev, mean, scope)

    function.__doc__ = doc
    return function


stateless_normal = _scaled("StatelessRandomNormal", "stateless_random_normal", "Normal values.")
stateless_truncated_normal = _scaled(
    "StatelessTruncatedNormal", "stateless_truncated_normal", "Normal values within two `stddev`."
)


def stateless_categorical(
    logits: Any, num_samples: Any, seed: Any, dtype: Any = dtypes.int64, name: Name = None
) -> Tensor:
    """For each row of log-probabilities, `num_samples` classes drawn by them."""
    return raw_ops.StatelessMultinomial(
        logits=logits, num_samples=num_samples, seed=seed, output_dtype=dtype, name=name
    )


def stateless_gamma(
    shape: Any,
    seed: Any,
    alpha: Any,
    beta: Any = None,
    dtype: Any = dtypes.float32,
    name: Name = None,
) -> Tensor:
    """Values from gamma distributions. `shape` ends in that of `alpha` and `beta`."""
    with name_scope(name, "stateless_random_gamma", [shape, seed, alpha, beta]):
        alpha, beta = (convert_to_tensor(it, dtype) for it in (alpha, 1 if beta is None else beta))
        alpha, shape = alpha + array_ops.zeros_like(beta), array_ops.shape_tensor(shape)
        draws = raw_ops.StatelessRandomGammaV2(shape=shape, seed=seed, alpha=alpha)
        return math_ops.maximum(draws / beta, np.finfo(alpha.dtype.as_numpy_dtype).tiny)


def stateless_poisson(
    shape: Any, seed: Any, lam: Any, dtype: Any = dtypes.int32, name: Name = None
) -> Tensor:
    """Counts from Poisson distributions. `shape` ends in that of `lam`."""
    shape = array_ops.shape_tensor(shape)
    return raw_ops.StatelessRandomPoisson(shape=shape, seed=seed, lam=lam, dtype=dtype, name=name)
