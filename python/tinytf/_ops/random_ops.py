"""Random tensors, dropout, and the seeds that make them repeatable."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import constant, convert_to_tensor
from tinytf._core.scopes import current_context, name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name
from tinytf._ops.control_flow import Assert, with_dependencies
from tinytf._values.operand import Operand
from tinytf.tensor_shape import as_shape

_DEFAULT_GRAPH_SEED = 87654321
_SEED_LIMIT = 2**31 - 1


def set_random_seed(seed: int | None) -> None:
    """Make the default graph's later random ops give the same sequences in every session."""
    current_context().seed = seed


def set_seed(seed: int | None) -> None:
    """Restart every random sequence, from this seed."""
    set_random_seed(seed)


def get_seed(op_seed: int | None) -> tuple[int | None, int | None]:
    """A random op's two seeds, from the graph's and its own. Two Nones mean unrepeatable."""
    graph = current_context()
    if op_seed is None:
        if graph.seed is None:
            return None, None
        op_seed = graph._draw_op_seed()
    first = (_DEFAULT_GRAPH_SEED if graph.seed is None else graph.seed) % _SEED_LIMIT
    second = op_seed % _SEED_LIMIT
    # Kernels take two zeros for no seed.
    return (first, second) if first or second else (0, _SEED_LIMIT)


def _seeds(op_seed: int | None) -> dict[str, int | None]:
    return dict(zip(("seed", "seed2"), get_seed(op_seed), strict=True))


def _scaled(op: Any, scope: str, shape: Any, mean: Any, stddev: Any, dtype: Any, seed: Any) -> Any:
    shape = array_ops.shape_tensor(shape)
    mean, stddev = (
        convert_to_tensor(mean, dtype, "mean"),
        convert_to_tensor(stddev, dtype, "stddev"),
    )
    return math_ops.add(op(shape=shape, dtype=dtype, **_seeds(seed)) * stddev, mean, scope)


def normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: Name = None,
) -> Tensor:
    """Values from a normal distribution."""
    with name_scope(name, "random_normal", [shape, mean, stddev]) as scope:
        return _scaled(raw_ops.RandomStandardNormal, scope, shape, mean, stddev, dtype, seed)


def truncated_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: Name = None,
) -> Tensor:
    """Normal values, drawn again until they lie within two `stddev` of the mean."""
    with name_scope(name, "truncated_normal", [shape, mean, stddev]) as scope:
        return _scaled(raw_ops.TruncatedNormal, scope, shape, mean, stddev, dtype, seed)


def uniform(
    shape: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: Name = None,
) -> Tensor:
    """Values spread evenly over [minval, maxval). Integers need `maxval`."""
    dtype = dtypes.as_dtype(dtype).base_dtype
    if not dtype.is_floating and dtype not in (dtypes.int32, dtypes.int64):
        raise ValueError(f"dtype must be a float, int32 or int64, not {dtype.name}")
    if maxval is None and dtype.is_integer:
        raise ValueError(f"Random values of {dtype.name} need a maxval")
    maxval = 1 if maxval is None else maxval
    from_zero = isinstance(minval, int) and minval == 0
    is_unit = from_zero and isinstance(maxval, int) and maxval == 1 and dtype.is_floating
    with name_scope(name, "random_uniform", [shape, minval, maxval]) as scope:
        shape = array_ops.shape_tensor(shape)
        if is_unit:
            return raw_ops.RandomUniform(shape=shape, dtype=dtype, **_seeds(seed))
        low, high = convert_to_tensor(minval, dtype, "min"), convert_to_tensor(maxval, dtype, "max")
        seeds = _seeds(seed)
        if dtype.is_integer:
            return raw_ops.RandomUniformInt(
                shape=shape, minval=low, maxval=high, name=scope, **seeds
            )
        unit = raw_ops.RandomUniform(shape=shape, dtype=dtype, **seeds)
        return unit * high if from_zero else math_ops.add(unit * (high - low), low, scope)


def gamma(
    shape: Any,
    alpha: Any,
    beta: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: Name = None,
) -> Tensor:
    """`shape` values from each gamma distribution of shape `alpha` and rate `beta`."""
    with name_scope(name, "random_gamma", [shape, alpha, beta]):
        alpha, beta = (convert_to_tensor(it, dtype) for it in (alpha, 1 if beta is None else beta))
        alpha += array_ops.zeros_like(beta)
        draws = raw_ops.RandomGamma(
            shape=array_ops.shape_tensor(shape), alpha=alpha, **_seeds(seed)
        )
        return math_ops.maximum(draws / beta, np.finfo(alpha.dtype.as_numpy_dtype).tiny)


def poisson_v2(
    shape: Any, lam: Any, dtype: Any = dtypes.float32, seed: int | None = None, name: Name = None
) -> Tensor:
    """`shape` counts from each Poisson distribution of mean `lam`."""
    shape = array_ops.shape_tensor(shape)
    return raw_ops.RandomPoissonV2(shape=shape, rate=lam, dtype=dtype, name=name, **_seeds(seed))


def poisson(
    lam: Any, shape: Any, dtype: Any = dtypes.float32, seed: int | None = None, name: Name = None
) -> Tensor:
    """`shape` counts from each Poisson distribution of mean `lam`."""
    return poisson_v2(shape, lam, dtype, seed, name)


def shuffle(value: Any, seed: int | None = None, name: Name = None) -> Tensor:
    """`value` with its rows in a random order."""
    return raw_ops.RandomShuffle(value=value, name=name, **_seeds(seed))


def categorical(
    logits: Any, num_samples: Any, dtype: Any = None, seed: int | None = None, name: Name = None
) -> Tensor:
    """For each row of log-probabilities, `num_samples` classes drawn by them."""
    with name_scope(name, "categorical", [logits]):
        logits = convert_to_tensor(logits, name="logits")
        return raw_ops.Multinomial(
            logits=logits, num_samples=num_samples, output_dtype=dtype, **_seeds(seed)
        )


def multinomial(
    logits: Any,
    num_samples: Any,
    seed: int | None = None,
    name: Name = None,
    output_dtype: Any = None,
) -> Tensor:
    """The older form of `categorical`."""
    return categorical(logits, num_samples, output_dtype, seed, name or "multinomial")


def random_crop(value: Any, size: Any, seed: int | None = None, name: Name = None) -> Tensor:
    """A block of the shape `size` from a random place in `value`."""
    with name_scope(name, "random_crop", [value, size]) as scope:
        value = convert_to_tensor(value, name="value")
        size = convert_to_tensor(size, dtypes.int32, "size")
        shape = array_ops.shape(value)
        fits = math_ops.reduce_all(shape >= size)
        check = Assert(fits, ["The crop is larger than the value:", shape, size], 1000)
        places = with_dependencies([check], shape) - size + 1
        draws = uniform(array_ops.shape(shape), 0, dtypes.int32.max, dtypes.int32, seed)
        return array_ops.slice(value, draws % places, size, scope)


def _noise_shape(x: Tensor, noise_shape: Any) -> Any:
    if noise_shape is None:
        return array_ops.shape(x)
    if isinstance(noise_shape, Operand) or any(isinstance(n, Operand) for n in noise_shape):
        return noise_shape
    wanted = as_shape(noise_shape).as_list()
    if None not in wanted:
        return wanted
    shape = array_ops.shape(x)
    return [shape[axis] if size is None else size for axis, size in enumerate(wanted)]


def dropout(
    x: Any,
    keep_prob: Any = None,
    noise_shape: Any = None,
    seed: int | None = None,
    name: Name = None,
    rate: Any = None,
) -> Tensor:
    """Zeroes each element with the chance `rate`, or `1 - keep_prob`, and scales up the rest."""
    if (keep_prob is None) == (rate is None):
        raise ValueError("dropout needs one of rate and keep_prob")
    rate = 1.0 - keep_prob if rate is None else rate
    with name_scope(name, "dropout", [x]):
        x = convert_to_tensor(x, name="x")
        dtype = x.dtype.base_dtype
        if not dtype.is_floating:
            raise ValueError(f"dropout takes floats, not {dtype.name}")
        if isinstance(rate, Operand):
            rate = convert_to_tensor(rate, dtype)
            rate.shape.assert_has_rank(0)
            scaled = math_ops.realdiv(x, math_ops.subtract(constant(1, dtype), rate))
        elif not (isinstance(rate, numbers.Real) and 0 <= float(rate) < 1):
            raise ValueError(f"rate must be a scalar tensor or a float in [0, 1), not {rate!r}")
        elif rate == 0:
            # Later ops then get the same seeds whatever the rate.
            get_seed(seed)
            return x
        else:
            scaled = math_ops.multiply(x, constant(1 / (1 - float(rate)), dtype))
        keep = uniform(_noise_shape(x, noise_shape), dtype=dtype, seed=seed) >= rate
        result = array_ops.where_v2(keep, scaled, constant(0, dtype))
        result.set_shape(x.shape)
        return result
