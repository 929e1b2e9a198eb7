"""Calling a model's signatures."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple, NoReturn

from tinytf import _native, dtypes
from tinytf._models.names import SPARSE_PARTS
from tinytf._spelling import did_you_mean
from tinytf._values.feeds import FeedConverter
from tinytf.tensor_shape import TensorShape


class TensorSpec(NamedTuple):
    """An input or output of a signature. `name` is the tensor's name in the graph."""

    name: str
    dtype: dtypes.DType
    shape: TensorShape


class Port(NamedTuple):
    """An input or output, as the native model describes it."""

    key: str
    tensor: str
    dtype_number: int
    # What a feed is checked against; `sizes` adds what the signature declares.
    checked_sizes: list[int | None] | None
    sizes: list[int | None] | None
    default: _native.Value | None

    @property
    def dtype(self) -> dtypes.DType:
        return dtypes._BY_NUMBER[self.dtype_number]

    def describe(self) -> str:
        """Such as `float32[?, 3]`."""
        sizes = ["..."] if self.sizes is None else ["?" if n is None else n for n in self.sizes]
        return f"{self.dtype.name}[{', '.join(map(str, sizes))}]"

    def converter(self) -> FeedConverter:
        return FeedConverter(self.key, self.dtype, self.checked_sizes)


def _specs(ports: list[Port]) -> dict[str, TensorSpec]:
    return {
        port.key: TensorSpec(port.tensor, port.dtype, TensorShape(port.sizes)) for port in ports
    }


def _unplanned(inputs: object) -> None:
    return None


class Signature:
    """A function of a model, from named arrays to a dict of arrays."""

    def __init__(self, model: _native.Model, name: str) -> None:
        self.name = name
        self._model = model
        self._inputs, self._outputs = ([Port(*row) for row in rows] for rows in model.ports(name))
        self._functions: dict[frozenset[str], _native.Function] = {}
        # Runs the keys of the latest call, and gives None for any others.
        self._run: Callable[[object], dict[str, Any] | None] = _unplanned

    @functools.cached_property
    def inputs(self) -> dict[str, TensorSpec]:
        """The `name`, `dtype` and `shape` of each input, by key."""
        return _specs(self._inputs)

    @functools.cached_property
    def outputs(self) -> dict[str, TensorSpec]:
        """The `name`, `dtype` and `shape` of each output, by key."""
        return _specs(self._outputs)

    def __call__(self, inputs: object = None, /, **keywords: object) -> dict[str, Any]:
        """Compute the outputs from a mapping of inputs, keywords, or the only input's value."""
        outputs = (
            None
            if inputs is not None and keywords
            else self._run(keywords if inputs is None else inputs)
        )
        return self._plan_and_run(inputs, keywords) if outputs is None else outputs

    @functools.cached_property
    def _required(self) -> list[Port]:
        """The inputs that the outputs cannot be computed without."""
        positions = range(len(self._inputs))
        return [
            port
            for position, port in enumerate(self._inputs)
            if port.default is None
            and self._model.unfed(self.name, [other for other in positions if other != position])
        ]

    def _resolve(self, inputs: object, keywords: dict[str, object]) -> dict[str, object]:
        """The given values, by the keys of their inputs."""
        keys = [port.key for port in self._inputs]
        if inputs is not None and not isinstance(inputs, Mapping):
            named = keys if len(keys) == 1 else [port.key for port in self._required]
            if len(named) != 1:
                raise TypeError(f"Signature '{self.name}' takes its inputs by name: {keys}")
            inputs = {named[0]: inputs}
        aliases = {port.tensor: port.key for port in self._inputs} | {key: key for key in keys}
        values: dict[str, object] = {}
        for name, value in [*(inputs or {}).items(), *keywords.items()]:
            key = aliases.get(name) or aliases.get(f"{name}:0")
            parts = {key: value} if key else self._sparse_parts(name, value, keys)
            if twice := values.keys() & parts.keys():
                raise ValueError(f"The input {min(twice)!r} is given twice")
            values |= parts
        return values

    def _complete(self, values: dict[str, object]) -> dict[str, object]:
        """`values` with the defaults, and with one key for each tensor."""
        keys: dict[str, str] = {}
        for port in self._inputs:
            if port.key in values:
                if port.tensor in keys:
                    warnings.warn(
                        f"The model's inputs {keys[port.tensor]!r} and {port.key!r} are one "
                        f"tensor, {port.tensor}, so only {port.key!r} counts",
                        stacklevel=4,
                    )
                keys[port.tensor] = port.key
        absent = (port for port in self._inputs if port.tensor not in keys)
        defaults = {port.key: port.default.numpy() for port in absent if port.default}
        return {key: values[key] for key in keys.values()} | defaults

    def _sparse_parts(self, name: Hashable, value: object, keys: list[str]) -> dict[str, Any]:
        part_keys = [f"{name}:{part}" for part in SPARSE_PARTS]
        if part_keys[0] not in keys:
            raise ValueError(
                f"Signature '{self.name}' has no input {name!r}; its inputs are {keys}"
                + did_you_mean(name, keys)
            )
        if not all(hasattr(value, part) for part in SPARSE_PARTS):
            raise TypeError(f"{name!r} is sparse: pass a SparseTensorValue, or {part_keys}")
        return {f"{name}:{part}": getattr(value, part) for part in SPARSE_PARTS}

    def _refuse_missing(self, values: dict[str, object], unfed: list[str]) -> NoReturn:
        absent = [port for port in self._inputs if port.key not in values]
        if missing := [port for port in absent if port.tensor in unfed] or absent:
            listed = ", ".join(f"{port.key!r} ({port.describe()})" for port in missing)
            raise ValueError(f"Signature '{self.name}' needs a value for {listed}")
        raise ValueError(
            f"The outputs of '{self.name}' need the placeholders {unfed}, which are not among "
            "its inputs: add them to inputs= in tinytf.load"
        )

    def _function(self, values: dict[str, object]) -> _native.Function:
        keys = frozenset(values)
        if keys not in self._functions:
            given = [position for position, port in enumerate(self._inputs) if port.key in keys]
            if unfed := self._model.unfed(self.name, given):
                self._refuse_missing(values, unfed)
            converters = [self._inputs[position].converter() for position in given]
            self._functions[keys] = self._model.function(self.name, given, converters)
        return self._functions[keys]

    def _plan_and_run(self, inputs: object, keywords: dict[str, object]) -> dict[str, Any]:
        values = self._complete(self._resolve(inputs, keywords))
        self._run = run = self._function(values).call_by_key
        outputs = run(values)
        assert outputs is not None
        return outputs

    def _describe(self) -> str:
        inputs, outputs = (
            ", ".join(f"{port.key}: {port.describe()}" for port in ports)
            for ports in (self._inputs, self._outputs)
        )
        return f"{self.name}({inputs}) -> {outputs}"

    def __repr__(self) -> str:
        return f"<Signature {self._describe()}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"Pickle the Model, and take signatures[{self.name!r}] in the worker")


class Signatures(dict[str, Signature]):
    """A model's signatures by name."""

    def __missing__(self, name: str) -> NoReturn:
        known = list(self)
        raise KeyError(
            f"The model has no signature {name!r}, only {known}{did_you_mean(name, known)}"
        )
