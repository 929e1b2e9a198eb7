"""Making `import tensorflow` give tinytf."""

from __future__ import annotations

import importlib
import importlib.abc
import importlib.machinery
import re
import sys
from types import ModuleType
from typing import Any

import tinytf

_ALIAS = "tensorflow"
_IMITATED_VERSION = "2.22.0"


def _target(name: str) -> Any:
    """What a dotted name under the alias stands for."""
    target: Any = tinytf
    for part in name.split(".")[1:]:
        target = getattr(target, part)
    return target


class _AliasFinder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Resolves each module under the alias to tinytf's own, so that none is loaded twice."""

    def find_spec(
        self, fullname: str, path: Any = None, target: Any = None
    ) -> importlib.machinery.ModuleSpec | None:
        if not re.match(rf"{_ALIAS}(\.|$)", fullname):
            return None
        try:
            _target(fullname)
        except AttributeError as error:
            raise ModuleNotFoundError(
                f"No module named {fullname!r}: {error}", name=fullname
            ) from None
        return importlib.machinery.ModuleSpec(fullname, self)

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = _target(module.__name__)


def alias_as_tensorflow() -> None:
    """Make `import tensorflow` give tinytf in this process, with the common `contrib` names."""
    if sys.modules.setdefault(_ALIAS, tinytf) is not tinytf:
        raise RuntimeError("Real TensorFlow is imported already: call alias_as_tensorflow() first")
    if not any(isinstance(finder, _AliasFinder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _AliasFinder())
        # Scripts test the version of TensorFlow, not that of tinytf.
        vars(tinytf).update(__version__=_IMITATED_VERSION, VERSION=_IMITATED_VERSION)
        vars(tinytf.version).update(VERSION=_IMITATED_VERSION)
        vars(tinytf)["contrib"] = importlib.import_module("tinytf._contrib")
