"""Finding the activation or initializer that a name or config stands for."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf._keras.objects import get_registered_object


def resolve(identifier: Any, what: str, standard: Callable[[str], Any]) -> Any:
    """A callable for a name, config, class or callable. `standard` gives Keras's own by name."""
    config: Any = {}
    names = [identifier]
    if isinstance(identifier, dict):
        config = identifier.get("config", {})
        names = [identifier.get("registered_name"), identifier.get("class_name")]
        if names[-1] == "function":
            names, config = [config], {}
    found = identifier
    if isinstance(names[-1], str):
        supplied = (get_registered_object(name) for name in names if name)
        found = next(filter(None, supplied), None) or standard(names[-1])
        if found is None:
            raise ValueError(f"The {what} {names[-1]!r} is unknown: supply it in custom_objects")
    if isinstance(found, type):
        return found.from_config(config) if hasattr(found, "from_config") else found(**config)
    if not callable(found):
        raise ValueError(f"{identifier!r} is no {what}: pass a name, a config or a function")
    return found
