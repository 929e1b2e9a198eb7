"""Pickling a model as its config, its program's classes and functions, and its weights."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from tinytf import _pickles
from tinytf._keras import configs
from tinytf._keras.loading import own_objects
from tinytf._keras.objects import serialize_keras_object
from tinytf._keras.utils import dialects


def reduce_model(model: Any) -> tuple[object, ...]:
    values = model.get_weights() if model._has_all_weights() else None
    parts = serialize_keras_object(model), own_objects(model), int(dialects.current()), values
    return _pickles.restore, ("keras_model", *parts, model._precision)


def restore_model(
    config: dict[str, Any],
    objects: dict[str, Any],
    dialect: int,
    values: list[np.ndarray] | None,
    precision: str,
) -> Any:
    """Stored pickles pass these arguments, so they stay."""
    with dialects.speaking(dialect):
        model = configs.deserialize_layer(config, objects)
    model._precision = precision
    if values is not None and model._has_all_weights():
        model.set_weights(values)
    elif values is not None:
        model._pending = functools.partial(model.set_weights, values)
    return model
