"""Keras's initializers: TensorFlow's, under Keras's names and defaults."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tinytf import dtypes
from tinytf._keras.objects import custom_object_scope, serialize_keras_object
from tinytf._keras.utils.identifiers import resolve
from tinytf._state import initializers
from tinytf._state.initializers import (
    ConstantV2,
    GlorotNormal,
    GlorotUniform,
    Identity,
    Ones,
    Orthogonal,
    RandomNormalV2,
    RandomUniformV2,
    VarianceScaling,
    Zeros,
)


class Constant(ConstantV2):
    """Fills with `value`."""


class RandomNormal(RandomNormalV2):
    """Draws from a normal distribution."""


class RandomUniform(RandomUniformV2):
    """Draws evenly from [minval, maxval)."""


class TruncatedNormal(RandomNormalV2, initializers.TruncatedNormal):
    """Draws from a normal distribution, within two standard deviations of its mean."""


class _ByFanIn(VarianceScaling):
    _scaling: tuple[float, str, str]

    def __init__(self, seed: int | None = None) -> None:
        super().__init__(*self._scaling, seed, dtypes.float32)


class HeNormal(_ByFanIn):
    """Draws from a truncated normal, with the variance 2 / fan-in."""

    _scaling = 2.0, "fan_in", "truncated_normal"


class HeUniform(_ByFanIn):
    """Draws evenly, with the variance 2 / fan-in."""

    _scaling = 2.0, "fan_in", "uniform"


class LecunNormal(_ByFanIn):
    """Draws from a truncated normal, with the variance 1 / fan-in."""

    _scaling = 1.0, "fan_in", "truncated_normal"


class LecunUniform(_ByFanIn):
    """Draws evenly, with the variance 1 / fan-in."""

    _scaling = 1.0, "fan_in", "uniform"


_CLASSES = (
    *(Constant, GlorotNormal, GlorotUniform, HeNormal, HeUniform, Identity, LecunNormal),
    *(LecunUniform, Ones, Orthogonal, RandomNormal, RandomUniform, TruncatedNormal),
    *(VarianceScaling, Zeros),
)
_BY_NAME: dict[str, type] = {kind.__name__.lower(): kind for kind in _CLASSES}
_BY_NAME.update(zero=Zeros, one=Ones, normal=RandomNormal, uniform=RandomUniform)


def _standard(name: str) -> type | None:
    plain = name.lower().replace("_", "").removesuffix("v2").removesuffix("initializer")
    return _BY_NAME.get(plain)


def get(identifier: Any) -> Any:
    """The initializer for a name, a config, a class or a callable; None for None."""
    if isinstance(identifier, dict) and isinstance(identifier.get("config"), dict):
        # TensorFlow 1 stored a dtype, which the call gives too.
        config = {key: value for key, value in identifier["config"].items() if key != "dtype"}
        identifier = identifier | {"config": config}
    return None if identifier is None else resolve(identifier, "initializer", _standard)


def deserialize(config: Any, custom_objects: Mapping[str, Any] | None = None) -> Any:
    """The initializer that `serialize` described."""
    with custom_object_scope(custom_objects):
        return get(config)


def serialize(initializer: Any) -> Any:
    """The config of an initializer."""
    described = serialize_keras_object(initializer)
    if isinstance(initializer, _CLASSES):
        described["config"].pop("dtype", None)
    return described
