"""Version 2's variables, branches and loops."""

from __future__ import annotations

import inspect
from typing import Any

from tinytf._flow import conditionals, loops
from tinytf._state import variables
from tinytf._v2.adapting import adapted

case = adapted(conditionals.case, "pred_fn_pairs | default exclusive strict name")
while_loop = adapted(
    loops.while_loop,
    """cond body loop_vars | shape_invariants parallel_iterations back_prop swap_memory
    maximum_iterations name""",
    return_same_structure=True,
)
_new_variable = adapted(
    variables.Variable,
    """| initial_value trainable validate_shape caching_device name variable_def dtype import_scope
    constraint synchronization aggregation shape""",
    use_resource=True,
)


class _AnyVariable(type):
    def __call__(
        cls, *args: Any, experimental_enable_variable_lifting: bool = True, **kwargs: Any
    ) -> Any:
        return _new_variable(*args, **kwargs)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, variables.Variable)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return subclass is cls or issubclass(subclass, variables.Variable)

    def __getattr__(cls, name: str) -> Any:
        return getattr(variables.Variable, name)


class Variable(metaclass=_AnyVariable):
    """A tensor that keeps its value, and can be assigned to. It takes version 2's arguments."""

    __signature__ = inspect.signature(_new_variable)
