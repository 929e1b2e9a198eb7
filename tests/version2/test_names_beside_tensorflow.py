"""Version 2's namespaces hold TensorFlow 2's names, and none of version 1 alone."""

import importlib
from types import ModuleType

import pytest

import tinytf

NAMESPACES = [""] + [
    f".{name}"
    for name in dir(tinytf.compat.v2)
    if name[0] != "_"
    and isinstance(module := getattr(tinytf.compat.v2, name), ModuleType)
    and module.__name__.startswith("tinytf.compat.v2.")
]
# TensorFlow 2.22 dropped the first, and has the second only in its own `compat.v2`.
EXTRA = {"estimator", "enable_v2_behavior"}


def names(package, path):
    module = importlib.import_module(package)
    module = getattr(module, path[1:], None) if path else module
    return {name for name in dir(module) if name[0] != "_"}


@pytest.mark.parametrize("path", NAMESPACES)
def test_names(path):
    pytest.importorskip("tensorflow")
    real, ours = names("tensorflow.compat.v2", path), names("tinytf.compat.v2", path)
    assert not ours - real - EXTRA
    assert not (names("tinytf", path) & real) - ours
