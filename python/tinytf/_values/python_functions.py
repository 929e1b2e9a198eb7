"""The functions that `PyFunc` nodes name, for a loaded model, which knows nothing of graphs."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from tinytf import _native

PythonFunction = Callable[[list[np.ndarray]], list[_native.Value]]

# Each gives functions by their tokens. There is none until graphs are imported.
tables: list[Callable[[], Mapping[str, PythonFunction]]] = []


def find(token: str) -> PythonFunction | None:
    return next((table()[token] for table in tables if token in table()), None)
