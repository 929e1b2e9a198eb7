"""`HParams`."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

_ASSIGNMENT = re.compile(r"\s*(\w+)\s*=\s*(\[[^\]]*\]|[^,\[]*)\s*(?:,|$)")
_TRUTH = {"true": True, "false": False, "1": True, "0": False}


def _parse_like(model: Any, text: str) -> Any:
    if isinstance(model, (list, tuple)):
        return [
            _parse_like(model[0], item.strip())
            for item in text.strip("[]").split(",")
            if item.strip()
        ]
    if isinstance(model, bool):
        return _TRUTH[text.lower()]
    return text if model is None else type(model)(text)


def _like(model: Any, name: str, value: Any) -> Any:
    """`value` with the type of `model`, if nothing is lost."""
    if isinstance(model, (list, tuple)) and isinstance(value, (list, tuple)):
        return [_like(model[0], name, item) for item in value] if model else list(value)
    if type(model) is float and type(value) is int:
        return float(value)
    if model is not None and type(value) is not type(model):
        raise ValueError(f"{name} must be of type {type(model).__name__}, not {value!r}")
    return value


class HParams:
    """Hyperparameters as attributes. Each keeps the type of its first value."""

    def __init__(self, **kwargs: Any) -> None:
        for name, value in kwargs.items():
            self.add_hparam(name, value)

    def add_hparam(self, name: str, value: Any) -> None:
        """Add a new hyperparameter."""
        if hasattr(self, name):
            raise ValueError(f"The name {name} is taken")
        setattr(self, name, value)

    def _current(self, name: str) -> Any:
        if name not in self:
            raise ValueError(f"There is no hyperparameter {name}, only: {', '.join(vars(self))}")
        return getattr(self, name)

    def set_hparam(self, name: str, value: Any) -> None:
        """Change a hyperparameter."""
        setattr(self, name, _like(self._current(name), name, value))

    def del_hparam(self, name: str) -> None:
        """Remove a hyperparameter, if it exists."""
        vars(self).pop(name, None)

    def override_from_dict(self, values_dict: Mapping[str, Any]) -> HParams:
        """Change several hyperparameters."""
        for name, value in values_dict.items():
            self.set_hparam(name, value)
        return self

    def parse(self, values: str) -> HParams:
        """Change hyperparameters by text such as `rate=0.1,sizes=[3,4]`."""
        position = 0
        while position < len(values):
            found = _ASSIGNMENT.match(values, position)
            if found is None:
                raise ValueError(f"Expected name=value at {values[position:]!r}")
            name, text, position = found[1], found[2].strip(), found.end()
            model = self._current(name)
            try:
                setattr(self, name, _parse_like(model, text))
            except (KeyError, ValueError):
                raise ValueError(
                    f"Cannot read {text!r} as a value of {name}, such as {model!r}"
                ) from None
        return self

    def parse_json(self, values_json: str) -> HParams:
        """Change hyperparameters by a JSON object."""
        return self.override_from_dict(json.loads(values_json))

    def to_json(self, indent: Any = None, separators: Any = None, sort_keys: bool = False) -> str:
        """The hyperparameters as a JSON object."""
        return json.dumps(self.values(), indent=indent, separators=separators, sort_keys=sort_keys)

    def values(self) -> dict[str, Any]:
        """The hyperparameters as a dict."""
        return dict(vars(self))

    def get(self, key: str, default: Any = None) -> Any:
        """A hyperparameter, or `default`."""
        return vars(self).get(key, default)

    def __contains__(self, key: str) -> bool:
        return key in vars(self)

    def __repr__(self) -> str:
        return f"HParams({sorted(vars(self).items())})"
