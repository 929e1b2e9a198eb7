"""Unpickling a model. Stored pickles pass the arguments of `restore_model`, so those stay."""

from __future__ import annotations

import os
import threading
from typing import Any

from tinytf import _native
from tinytf._forking import notify_after_fork
from tinytf._models.model import Model, Settings

MOST_CACHED_MODELS = 4


class _Cache:
    """The models that were unpickled last, oldest first."""

    def __init__(self) -> None:
        self.models: dict[bytes, Model] = {}
        self.lock = threading.Lock()
        notify_after_fork(self)

    def _after_fork(self) -> None:
        self.lock = threading.Lock()


_cache = _Cache()


def restore_model(snapshot: bytes, identity: bytes | None, source: str, *options: Any) -> Model:
    """The model in `snapshot`; the same object each time, while `identity` is in the cache."""

    def build() -> Model:
        settings = Settings(*options)
        native = _native.Model.from_snapshot(snapshot, settings.native())
        return Model(native, source, settings, identity or os.urandom(16))

    if identity is None:
        return build()
    with _cache.lock:
        models = _cache.models
        models[identity] = model = models.pop(identity, None) or build()
        if len(models) > MOST_CACHED_MODELS:
            del models[next(iter(models))]
        return model
