"""`contrib.opt.ScipyOptimizerInterface`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from tinytf._client.session import Session
from tinytf._core.defaults import session_for
from tinytf._core.tensor import Tensor
from tinytf._gradients.symbolic import gradients
from tinytf._ops import array_ops
from tinytf._ops.placeholders import placeholder
from tinytf._state.variable_collections import trainable_variables
from tinytf._state.variables import Variable
from tinytf._values.likes import Feeds


def _flat(arrays: Iterable[Any]) -> np.ndarray:
    return np.concatenate([np.ravel(array) for array in arrays]).astype(np.float64)


class ScipyOptimizerInterface:
    """Minimises `loss` with `scipy.optimize.minimize`, which gets the other keywords.

    `equalities` are held at zero, and `inequalities` at or above it. `var_to_bounds` gives
    variables a lower and an upper bound. The default method is L-BFGS-B.
    """

    def __init__(
        self,
        loss: Tensor,
        var_list: Iterable[Variable] | None = None,
        equalities: Sequence[Tensor] | None = None,
        inequalities: Sequence[Tensor] | None = None,
        var_to_bounds: Mapping[Variable, tuple[Any, Any]] | None = None,
        **optimizer_kwargs: Any,
    ) -> None:
        self.optimizer_kwargs = optimizer_kwargs
        self._variables = trainable_variables() if var_list is None else list(var_list)
        self._shapes = [variable.shape.as_list() for variable in self._variables]
        self._objective = self._with_gradient(loss)
        self._constraints = [("eq", self._with_gradient(x)) for x in equalities or ()]
        self._constraints += [("ineq", self._with_gradient(x)) for x in inequalities or ()]
        self._bounds = var_to_bounds and self._flat_bounds(var_to_bounds)
        self._new_values = [placeholder(v.dtype.base_dtype, v.shape) for v in self._variables]
        self._assign = [
            v.assign(x).op for v, x in zip(self._variables, self._new_values, strict=True)
        ]

    def _with_gradient(self, scalar: Tensor) -> tuple[Tensor, list[Tensor]]:
        slopes = zip(self._variables, gradients(scalar, self._variables), strict=True)
        return scalar, [
            array_ops.zeros_like(variable) if slope is None else array_ops.reshape(slope, [-1])
            for variable, slope in slopes
        ]

    def _flat_bounds(self, bounds: Mapping[Variable, tuple[Any, Any]]) -> list[tuple[float, float]]:
        pairs = [bounds.get(variable, (-np.inf, np.inf)) for variable in self._variables]
        lower, upper = (
            _flat(map(np.broadcast_to, side, self._shapes)) for side in zip(*pairs, strict=True)
        )
        return list(zip(lower, upper, strict=True))

    def minimize(
        self,
        session: Session | None = None,
        feed_dict: Feeds = None,
        fetches: Sequence[object] | None = None,
        step_callback: Callable[[np.ndarray], object] | None = None,
        loss_callback: Callable[..., object] | None = None,
        **run_kwargs: Any,
    ) -> None:
        """Run the optimizer, and leave its result in the variables.

        `loss_callback` gets the values of `fetches` at each evaluation of the loss, and
        `step_callback` all the variables as one vector at each step.
        """
        try:
            from scipy import optimize
        except ImportError as error:
            raise ImportError("ScipyOptimizerInterface needs SciPy: pip install scipy") from error
        run = session_for(self._objective[0].graph, session, "minimize").run
        ends = np.cumsum([np.prod(shape, dtype=int) for shape in self._shapes])

        def assign(point: np.ndarray) -> None:
            values = map(np.reshape, np.split(point, ends[:-1]), self._shapes)
            run(self._assign, dict(zip(self._new_values, values, strict=True)), **run_kwargs)

        def at(point: np.ndarray, wanted: object) -> Any:
            assign(point)
            return run(wanted, feed_dict, **run_kwargs)

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            (loss, slopes), fetched = at(point, (self._objective, list(fetches or ())))
            if loss_callback is not None:
                loss_callback(*fetched)
            return loss, _flat(slopes)

        constraints = [
            {
                "type": kind,
                "fun": lambda point, value=value: at(point, value),
                "jac": lambda point, slopes=slopes: _flat(at(point, slopes)),
            }
            for kind, (value, slopes) in self._constraints
        ]
        start = _flat(run(self._variables))
        try:
            result = optimize.minimize(
                objective,
                start,
                jac=True,
                bounds=self._bounds or None,
                constraints=constraints,
                callback=step_callback,
                **{"method": "L-BFGS-B", **self.optimizer_kwargs},
            )
        except BaseException:
            # The variables hold a trial point, which may be far worse than the start.
            assign(start)
            raise
        assign(result.x)
