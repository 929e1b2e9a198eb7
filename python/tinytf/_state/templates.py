"""Functions that share their variables between calls."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tinytf._core.graph_keys import GraphKeys
from tinytf._core.scopes import executing_eagerly, get_collection_ref
from tinytf._state.variable_scope import VariableScope, stored_variables, variable_scope
from tinytf._state.variables import Variable


class Template:
    """A function whose first call makes its variables, and whose later calls share them."""

    def __init__(
        self,
        name: str,
        func: Callable[..., Any],
        create_scope_now: bool,
        unique_name: str | None,
        custom_getter: Any,
    ) -> None:
        self.name, self.func = name, func
        self.variable_scope: VariableScope | None = None
        self._was_called = False
        self._new_scope = functools.partial(
            variable_scope, unique_name, name, custom_getter=custom_getter
        )
        if create_scope_now:
            with self._new_scope(auxiliary_name_scope=False) as self.variable_scope:
                pass

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        known = self.variable_scope
        context = variable_scope(known, reuse=self._was_called) if known else self._new_scope()
        trainables = get_collection_ref(GraphKeys.TRAINABLE_VARIABLES)
        count = len(trainables)
        with context as scope:
            self.variable_scope = known or scope
            result = self.func(*args, **kwargs)
        if self._was_called and len(trainables) > count:
            raise ValueError(
                f"A later call of the template {self.name} made {trainables[count:]}, which it "
                "would not share: use tf.get_variable instead of tf.Variable"
            )
        self._was_called = True
        return result

    @property
    def trainable_variables(self) -> list[Variable]:
        """The trainable variables that the function made."""
        return [variable for variable in self.variables if variable.trainable]

    @property
    def variables(self) -> list[Variable]:
        """All the variables that the function made."""
        return list(self._checkpoint_children().values())

    def _checkpoint_children(self) -> dict[str, Variable]:
        if self.variable_scope is None:
            return {}
        prefix, stored = f"{self.variable_scope.name}/", stored_variables()
        return {name[len(prefix) :]: stored[name] for name in stored if name.startswith(prefix)}

    @property
    def global_variables(self) -> list[Variable]:
        """The global variables that the function made."""
        if executing_eagerly():
            return self.variables
        return self.variable_scope.global_variables() if self.variable_scope else []


def make_template(
    name_: str,
    func_: Callable[..., Any],
    create_scope_now_: bool = False,
    unique_name_: str | None = None,
    custom_getter_: Any = None,
    **kwargs: Any,
) -> Template:
    """`func_` with `kwargs` bound, sharing the variables of its first call with later ones."""
    if name_ is None:
        raise ValueError("A template needs a name")
    function = functools.partial(func_, **kwargs) if kwargs else func_
    return Template(name_, function, create_scope_now_, unique_name_, custom_getter_)
