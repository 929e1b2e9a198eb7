"""Optimizers, callbacks, losses, metrics, regularizers and constraints, which only training uses.

Programs make them beside their models, so they can be made, derived from and passed around. The
tables in `keras/` say which names exist.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from tinytf._core.conversion import convert_to_tensor
from tinytf._core.tensor import Tensor
from tinytf._ops import math_ops

ADVICE = "training is left out of tinytf's Keras. Train with TensorFlow, and load the saved file"


class Inert:
    """It keeps its keyword arguments as attributes, and refuses to work."""

    def __init__(self, *args: object, **kwargs: Any) -> None:
        self._config = kwargs
        vars(self).update({"name": type(self).__name__} | kwargs)

    def get_config(self) -> dict[str, Any]:
        """The keyword arguments that it was given."""
        return dict(self._config)

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Inert:
        """An object with these keyword arguments."""
        return cls(**config)

    def add_weight(self, *args: object, **kwargs: object) -> None:
        """Nothing: a metric's constructor calls this."""

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        """Refused, since only training needs it."""
        raise NotImplementedError(f"Cannot use {type(self).__name__}: {ADVICE}")

    apply = apply_gradients = minimize = update_state = result = __call__
    add_variable = add_weight


def get(identifier: Any, *args: object, **kwargs: object) -> Any:
    """The name, config or object itself, since nothing will use it."""
    return identifier


def _difference(y_true: Any, y_pred: Any) -> Tensor:
    y_pred = convert_to_tensor(y_pred)
    return y_pred - math_ops.cast(y_true, y_pred.dtype)


def mean_squared_error(y_true: Any, y_pred: Any) -> Tensor:
    """The mean of the squared differences, along the last axis."""
    return math_ops.reduce_mean(math_ops.square(_difference(y_true, y_pred)), -1)


def mean_absolute_error(y_true: Any, y_pred: Any) -> Tensor:
    """The mean of the absolute differences, along the last axis."""
    return math_ops.reduce_mean(math_ops.abs(_difference(y_true, y_pred)), -1)


def _refusing(name: str) -> Callable[..., NoReturn]:
    def function(*args: object, **kwargs: object) -> NoReturn:
        raise NotImplementedError(f"Cannot call {name}: {ADVICE}")

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"Refused: {ADVICE}."
    return function


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    scope = {"__module__": __name__, "__doc__": f"It does nothing: {ADVICE}."}
    globals()[name] = type(name, (Inert,), scope) if name[0].isupper() else _refusing(name)
    return globals()[name]
