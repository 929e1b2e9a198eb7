"""LiteRT's interpreter, which is imported when first used."""

from __future__ import annotations

import importlib
from typing import Any


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    try:
        return getattr(importlib.import_module("ai_edge_litert.interpreter"), name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"tf.lite.{name} needs LiteRT: pip install 'tinytf[lite]'", name=error.name
        ) from error
