"""Carries `alias_as_tensorflow` into a child process, which has this folder in its path."""

import importlib
import importlib.util
import os
import sys


def replace(package: str) -> None:
    """Put tinytf in the place of `package`. A Python without tinytf gets its own package."""
    del sys.modules[package]
    if importlib.util.find_spec("tinytf"):
        alias = importlib.import_module("tinytf._alias")
        alias.alias_as_tensorflow(int(os.environ.get(alias.VERSION_VARIABLE, 2)))
    else:
        sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    importlib.import_module(package)
