"""Learning rates that change with the step.

Each function returns a tensor; with eager execution, a function that computes the current value.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from tinytf import dtypes
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import executing_eagerly, name_scope
from tinytf._ops import array_ops, math_ops


def _in_mode(compute: Callable[[], Any]) -> Any:
    return compute if executing_eagerly() else compute()


def _schedule(
    name: str, learning_rate: Any, global_step: Any, formula: Callable[..., Any], *parameters: Any
) -> Any:
    """`formula(rate, step, *parameters)`, with all of them in the rate's dtype."""
    if global_step is None:
        raise ValueError(f"{name} needs a global_step")

    def compute() -> Any:
        with name_scope(name) as scope:
            rate = convert_to_tensor(learning_rate, name="learning_rate")
            values = [
                math_ops.cast(convert_to_tensor(value, dtype_hint=rate.dtype), rate.dtype)
                for value in (global_step, *parameters)
            ]
            return array_ops.identity(formula(rate, *values), name=scope)

    return _in_mode(compute)


def _periods(step: Any, steps: Any, staircase: bool) -> Any:
    return math_ops.floor(step / steps) if staircase else step / steps


def exponential_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Any:
    """Multiplies by `decay_rate` every `decay_steps`; smoothly, unless `staircase`."""

    def formula(rate: Any, step: Any, steps: Any, decay: Any) -> Any:
        return rate * decay ** _periods(step, steps, staircase)

    return _schedule(
        name or "ExponentialDecay", learning_rate, global_step, formula, decay_steps, decay_rate
    )


def natural_exp_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Any:
    """Multiplies by `exp(-decay_rate)` every `decay_steps`."""

    def formula(rate: Any, step: Any, steps: Any, decay: Any) -> Any:
        return rate * math_ops.exp(-decay * _periods(step, steps, staircase))

    return _schedule(
        name or "NaturalExpDecay", learning_rate, global_step, formula, decay_steps, decay_rate
    )


def inverse_time_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Any:
    """Divides by `1 + decay_rate * step / decay_steps`."""

    def formula(rate: Any, step: Any, steps: Any, decay: Any) -> Any:
        return rate / (1 + decay * _periods(step, steps, staircase))

    return _schedule(
        name or "InverseTimeDecay", learning_rate, global_step, formula, decay_steps, decay_rate
    )


def polynomial_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    end_learning_rate: Any = 0.0001,
    power: Any = 1.0,
    cycle: bool = False,
    name: str | None = None,
) -> Any:
    """Falls to `end_learning_rate` over `decay_steps`; with `cycle`, over their next multiple."""

    def formula(rate: Any, step: Any, steps: Any, end: Any, exponent: Any) -> Any:
        if cycle:
            steps = steps * math_ops.maximum(math_ops.ceil(step / steps), 1)
        return (rate - end) * (1 - math_ops.minimum(step, steps) / steps) ** exponent + end

    parameters = decay_steps, end_learning_rate, power
    return _schedule(name or "PolynomialDecay", learning_rate, global_step, formula, *parameters)


def _cosine(progress: Any, floor: Any, height: Any = 1.0) -> Any:
    return (1 - floor) * 0.5 * height * (1 + math_ops.cos(math.pi * progress)) + floor


def cosine_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    alpha: Any = 0.0,
    name: str | None = None,
) -> Any:
    """Follows half a cosine wave down to the share `alpha`, over `decay_steps`."""

    def formula(rate: Any, step: Any, steps: Any, floor: Any) -> Any:
        return rate * _cosine(math_ops.minimum(step, steps) / steps, floor)

    return _schedule(name or "CosineDecay", learning_rate, global_step, formula, decay_steps, alpha)


def cosine_decay_restarts(
    learning_rate: Any,
    global_step: Any,
    first_decay_steps: Any,
    t_mul: Any = 2.0,
    m_mul: Any = 1.0,
    alpha: Any = 0.0,
    name: str | None = None,
) -> Any:
    """Repeats `cosine_decay`, each time `t_mul` times as long and `m_mul` times as high."""

    def formula(rate: Any, step: Any, steps: Any, longer: Any, higher: Any, floor: Any) -> Any:
        elapsed, is_even = step / steps, math_ops.equal(longer, 1)
        growing = math_ops.floor(math_ops.log(1 - elapsed * (1 - longer)) / math_ops.log(longer))
        restarts = array_ops.where(is_even, math_ops.floor(elapsed), growing)
        start = array_ops.where(is_even, restarts, (1 - longer**restarts) / (1 - longer))
        return rate * _cosine((elapsed - start) / longer**restarts, floor, higher**restarts)

    parameters = first_decay_steps, t_mul, m_mul, alpha
    return _schedule(name or "SGDRDecay", learning_rate, global_step, formula, *parameters)


def piecewise_constant(
    x: Any, boundaries: Sequence[Any], values: Sequence[Any], name: str | None = None
) -> Any:
    """`values[i]` for the first `i` with `x <= boundaries[i]`, and after that the last value."""
    if len(boundaries) != len(values) - 1:
        raise ValueError(
            f"{len(values)} values need {len(values) - 1} boundaries, not {len(boundaries)}"
        )

    def compute() -> Any:
        with name_scope(name or "PiecewiseConstant") as scope:
            step = convert_to_tensor(x)
            limits = math_ops.cast(
                convert_to_tensor(list(boundaries), dtype_hint=step.dtype), step.dtype.base_dtype
            )
            passed = math_ops.reduce_sum(math_ops.cast(step > limits, dtypes.int32))
            return array_ops.gather(convert_to_tensor(list(values)), passed, name=scope)

    return _in_mode(compute)
