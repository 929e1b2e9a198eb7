"""Exponential moving averages of variables and tensors."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tinytf import dtypes
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.scopes import add_to_collection, current_context, init_scope, name_scope
from tinytf._ops import math_ops
from tinytf._ops.control_flow import group
from tinytf._state.initializers import Zeros
from tinytf._state.variable_collections import (
    global_variables,
    moving_average_variables,
    trainable_variables,
)
from tinytf._state.variable_scope import get_variable, variable_scope
from tinytf._state.variables import Variable
from tinytf.train._slots import create_slot, zeros_like


def _debiased_update(average: Variable, value: Any, share: Any) -> Any:
    """Corrects for the start at zero, by a hidden biased average and a count of updates."""
    with init_scope(), variable_scope(average._shared_name):
        zeros = Zeros()
        options: Any = {"dtype": average.dtype.base_dtype, "initializer": zeros, "trainable": False}
        biased = get_variable("biased", average.shape, **options)
        count = get_variable("local_step", [], **options)
    total = biased.assign_sub((biased - value) * share)
    return average.assign(total / (1 - (1 - share) ** count.assign_add(1)))


def assign_moving_average(
    variable: Variable, value: Any, decay: Any, zero_debias: bool = True, name: str | None = None
) -> Any:
    """Move `variable` towards `value` by the share `1 - decay`."""
    with name_scope(name, "AssignMovingAvg") as scope:
        share = math_ops.cast(
            convert_to_tensor(1.0 - decay, name="decay"), variable.dtype.base_dtype
        )
        if zero_debias:
            return _debiased_update(variable, value, share)
        return variable.assign_sub((variable - value) * share, name=scope)


class ExponentialMovingAverage:
    """Keeps a shadow variable that follows each variable or tensor given to `apply`.

    With `num_updates`, the decay is at most `(1 + num_updates) / (10 + num_updates)`.
    `zero_debias` corrects the averages of tensors, which start at zero.
    """

    def __init__(
        self,
        decay: Any,
        num_updates: Any = None,
        zero_debias: bool = False,
        name: str = "ExponentialMovingAverage",
    ) -> None:
        self._decay = decay
        self._num_updates = num_updates
        self._zero_debias = zero_debias
        self.name = name
        self._averages: dict[Any, Variable] = {}

    def _start_average(self, source: Any) -> Variable:
        if not source.dtype.base_dtype.is_floating:
            raise TypeError(
                f"Only floats can be averaged, but {source.name} is {source.dtype.name}"
            )
        with init_scope():
            if not isinstance(source, Variable):
                return create_slot(source, lambda: zeros_like(source), self.name)
            add_to_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, source)
            return create_slot(source, source.initialized_value(), self.name)

    def apply(self, var_list: Iterable[Any] | None = None) -> Any:
        """An operation that updates the averages, by default those of the trainable variables."""
        sources = trainable_variables() if var_list is None else list(var_list)
        for source in sources:
            if source.ref() not in self._averages:
                self._averages[source.ref()] = self._start_average(source)
        with name_scope(self.name) as scope:
            decay = convert_to_tensor(self._decay, name="decay")
            if self._num_updates is not None:
                count = math_ops.cast(self._num_updates, dtypes.float32)
                decay = math_ops.minimum(decay, (1.0 + count) / (10.0 + count))
            updates = [
                assign_moving_average(
                    self._averages[source.ref()],
                    source,
                    decay,
                    self._zero_debias and not isinstance(source, Variable),
                )
                for source in sources
            ]
            return group(*updates, name=scope)

    def average(self, var: Any) -> Variable | None:
        """The shadow of a variable or tensor, or None."""
        return self._averages.get(var.ref())

    def average_name(self, var: Any) -> str:
        """The name that the shadow of `var` has, or would have."""
        average = self.average(var)
        if average is not None:
            return average._shared_name
        return current_context().unique_name(f"{var.op.name}/{self.name}", mark_as_used=False)

    def variables_to_restore(
        self, moving_avg_variables: Iterable[Any] | None = None
    ) -> dict[str, Any]:
        """A `Saver`'s `var_list` that loads averages into their variables, and the rest as is."""
        if moving_avg_variables is None:
            moving_avg_variables = trainable_variables() + moving_average_variables()
        names = {self.average_name(variable): variable for variable in moving_avg_variables}
        averaged = {variable.ref() for variable in names.values()}
        for variable in global_variables():
            if variable.ref() not in averaged:
                names.setdefault(variable.op.name, variable)
        return names
