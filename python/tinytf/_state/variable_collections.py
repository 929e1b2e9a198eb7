"""The standard collections of variables, and initializing them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import constant
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.operation import Operation
from tinytf._core.scopes import get_collection, name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops.control_flow import group
from tinytf._state.variables import Variable


def global_variables(scope: str | None = None) -> list[Variable]:
    """The variables that are saved and shared, filtered by the regex `scope`."""
    return get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


def local_variables(scope: str | None = None) -> list[Variable]:
    """The variables that are not saved, such as those of metrics."""
    return get_collection(GraphKeys.LOCAL_VARIABLES, scope)


def trainable_variables(scope: str | None = None) -> list[Variable]:
    """The variables that optimizers update by default."""
    return get_collection(GraphKeys.TRAINABLE_VARIABLES, scope)


def model_variables(scope: str | None = None) -> list[Variable]:
    """The variables of the `MODEL_VARIABLES` collection."""
    return get_collection(GraphKeys.MODEL_VARIABLES, scope)


def moving_average_variables(scope: str | None = None) -> list[Variable]:
    """The variables whose moving averages are kept."""
    return get_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, scope)


def variables_initializer(var_list: Iterable[Variable], name: str = "init") -> Operation:
    """An operation that initializes the given variables."""
    return group([variable.initializer for variable in var_list], name=name)


def global_variables_initializer() -> Operation:
    """An operation that initializes the global variables."""
    return variables_initializer(global_variables())


def local_variables_initializer() -> Operation:
    """An operation that initializes the local variables."""
    return variables_initializer(local_variables())


def tables_initializer(name: str = "init_all_tables") -> Operation:
    """An operation that initializes every table."""
    return group(get_collection(GraphKeys.TABLE_INITIALIZERS), name=name)


def is_variable_initialized(variable: Any) -> Tensor:
    """Whether a variable has a value."""
    if isinstance(variable, Variable):
        return variable.is_initialized()
    return raw_ops.IsVariableInitialized(ref=variable)


def _or_all(var_list: Iterable[Variable] | None) -> list[Variable]:
    return global_variables() + local_variables() if var_list is None else list(var_list)


def report_uninitialized_variables(
    var_list: Iterable[Variable] | None = None, name: str = "report_uninitialized_variables"
) -> Tensor:
    """The names of those variables, by default global and local, that have no value."""
    variables = _or_all(var_list)
    with name_scope(name):
        names = constant(np.array([v.op.name.encode() for v in variables], object), dtypes.string)
        if not variables:
            return names
        flags = raw_ops.Pack(values=[is_variable_initialized(v) for v in variables])
        missing = raw_ops.Where(condition=raw_ops.LogicalNot(x=flags))
        return raw_ops.GatherNd(params=names, indices=missing)


def assert_variables_initialized(var_list: Iterable[Variable] | None = None) -> Tensor | None:
    """A tensor that fails if one of the variables has no value; None if there are none."""
    sizes = [raw_ops.Size(input=variable.read_value()) for variable in _or_all(var_list)]
    return raw_ops.Pack(values=sizes) if sizes else None
