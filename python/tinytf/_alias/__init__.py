"""Making `import tensorflow` and `import keras` give tinytf."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

import tinytf
from tinytf import _modes, _names
from tinytf._left_out import stand_in

_IMITATED_VERSIONS = {1: "1.15.5", 2: "2.22.0"}
_PACKAGES = ("tensorflow", "keras", "tf_keras")
_LEFT_OUT_OF_VERSION_1 = ("distribute", "estimator", "feature_column", "profiler", "tpu")
# Holds a module for each of `_PACKAGES`, which sets up the alias in the process that imports it.
_FOR_CHILDREN = os.path.join(os.path.dirname(__file__), "for-children")
VERSION_VARIABLE = "TINYTF_ALIAS_VERSION"


class _Finder:
    """Resolves each module under the alias to tinytf's own, so that none is loaded twice."""

    def __init__(self, version: int, root: ModuleType) -> None:
        self.version, self.root = version, root

    def target(self, name: str) -> object:
        package, *parts = name.split(".")
        target: object = self.root if package == "tensorflow" else tinytf.keras
        for part in parts:
            target = getattr(target, part)
        return target

    def find_spec(
        self, fullname: str, path: object = None, target: object = None
    ) -> ModuleSpec | None:
        if fullname.partition(".")[0] not in _PACKAGES:
            return None
        try:
            self.target(fullname)
        except AttributeError as error:
            message = f"No module named {fullname!r}: {error}"
            raise ModuleNotFoundError(message, name=fullname) from None
        return ModuleSpec(fullname, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if name == "tf_keras":
            _modes.keras_dialect = min(_modes.keras_dialect, 2)
        target = self.target(name)
        # Python imports only from what looks like a package.
        for attribute, value in (("__path__", []), ("__spec__", module.__spec__)):
            if attribute not in vars(target):
                setattr(target, attribute, value)
        sys.modules[name] = target  # type: ignore[assignment]


def _reach_children(version: int) -> None:
    os.environ[VERSION_VARIABLE] = str(version)
    paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, dict.fromkeys([_FOR_CHILDREN, *paths])))
    if _FOR_CHILDREN not in sys.path:
        # multiprocessing gives its children this list.
        sys.path.insert(1, _FOR_CHILDREN)


def alias_as_tensorflow(version: int = 2) -> None:
    """Make `import tensorflow` and `import keras` give tinytf, here and in child processes.

    Version 2 is eager from the start. Version 1 builds graphs, and has `contrib`.
    """
    if version not in _IMITATED_VERSIONS:
        raise ValueError(f"version must be 1 or 2, not {version!r}")
    for finder in sys.meta_path:
        if isinstance(finder, _Finder):
            if finder.version != version:
                raise RuntimeError(f"tensorflow is an alias of version {finder.version} already")
            return
    for package in _PACKAGES:
        if sys.modules.get(package) is not None:
            raise RuntimeError(f"The real {package} is imported: call alias_as_tensorflow() first")
    root = sys.modules["tensorflow"] = tinytf if version == 1 else tinytf.compat.v2
    sys.meta_path.insert(0, _Finder(version, root))
    _reach_children(version)

    # Programs test the version of TensorFlow, not that of tinytf.
    imitated = _IMITATED_VERSIONS[version]
    vars(tinytf).update(VERSION=imitated, __version__=imitated)
    vars(root).update(__version__=imitated)
    vars(tinytf.version).update(VERSION=imitated)
    vars(tinytf).update({name: stand_in(f"tf.{name}") for name in _LEFT_OUT_OF_VERSION_1})
    _names.extend(root.__name__, "_internal_paths: core python")
    if version == 1:
        _names.extend("tinytf", "_internal_paths: contrib examples")
        _names.find("tinytf._internal_paths", "add_old_spellings")()
        _modes.keras_dialect = 1
    else:
        _modes.select_version(2)
        if os.environ.get("TF_USE_LEGACY_KERAS", "").lower() in ("1", "true"):
            _modes.keras_dialect = 2
