"""Objects that own the variables in their attributes."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

from tinytf import nest
from tinytf._core import scopes
from tinytf._layers.base import WeightHolder, snake_case
from tinytf._state.variables import Variable


class Module(WeightHolder):
    """A base class whose attributes, nested at will, hold variables, layers and other modules."""

    def __init__(self, name: str | None = None) -> None:
        if name is not None and not name.isidentifier():
            raise ValueError(f"A module's name must be a Python identifier, unlike {name!r}")
        self.name = name or snake_case(type(self).__name__)
        with scopes.name_scope(self.name) as self._prefix:
            pass

    @property
    def name_scope(self) -> scopes.name_scope:
        """A context that puts the module's name before those of new variables and operations."""
        return scopes.name_scope(self._prefix)

    @classmethod
    def with_name_scope(cls, method: Callable[..., Any]) -> Callable[..., Any]:
        """A decorator that runs a method in the module's `name_scope`."""

        @functools.wraps(method)
        def scoped(self: Module, *args: Any, **kwargs: Any) -> Any:
            with self.name_scope:
                return method(self, *args, **kwargs)

        return scoped

    def _parts(self, seen: set[int]) -> Iterator[Any]:
        """What the attributes hold, by name, and then what the modules among that hold."""
        seen.add(id(self))
        own = []
        for leaf in nest.flatten(vars(self)):
            is_layer = isinstance(leaf, WeightHolder) and not isinstance(leaf, Module)
            for part in leaf.variables if is_layer else [leaf]:
                if isinstance(part, (Variable, Module)) and id(part) not in seen:
                    seen.add(id(part))
                    own.append(part)
        yield from own
        for part in own:
            if isinstance(part, Module):
                yield from part._parts(seen)

    @property
    def submodules(self) -> tuple[Module, ...]:
        """The modules within this one, at any depth."""
        return tuple(part for part in self._parts(set()) if isinstance(part, Module))

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The variables of this module and of those within it."""
        return tuple(part for part in self._parts(set()) if isinstance(part, Variable))

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        """The variables that optimizers change."""
        return tuple(variable for variable in self.variables if variable.trainable)

    @property
    def non_trainable_variables(self) -> tuple[Variable, ...]:
        """The other variables."""
        return tuple(variable for variable in self.variables if not variable.trainable)
