"""Modules that stand for TensorFlow's internal ones, and lead to the public objects.

The rule: a name is looked for in the public namespaces that its module's path mentions, and then
in the root. `ops.nn_ops.relu` is `nn.relu`, and `training.saver.Saver` is `train.Saver`. A name
that ends in `_v2` or `V2` is version 2's, and one in `_v1` or `V1` is version 1's.
"""

from __future__ import annotations

import functools
import importlib
import importlib.util
import re
from collections.abc import Callable, Iterator
from types import ModuleType

import tinytf
from tinytf._internal_paths import table
from tinytf._left_out import missing_attribute, stand_in
from tinytf._names import find

_VERSIONED = re.compile(r"(\w+?)(?:_v|V)([12])").fullmatch
_AFFIXES = re.compile(r"^tf_|(_ops|_util)?(_impl|_lib)?$")
_VERSION_2 = "compat.v2"
_SLIM = "tf_slim"
# Names of the root that TensorFlow has not.
_OWN_NAMES = ("Model", "eager", "load")


def follow(target: str) -> object:
    """The object at a dotted path, from tinytf's root or from the module before a colon."""
    module, colon, path = target.rpartition(":")
    if module.startswith(_SLIM) and not importlib.util.find_spec(_SLIM):
        raise ImportError(
            "This part of contrib is the package tf_slim: pip install 'tinytf[contrib]'"
        )
    found: object = importlib.import_module(module, "tinytf") if colon else tinytf
    for part in filter(None, path.split(".")):
        found = getattr(found, part)
    return found


def _namespace(target: str) -> ModuleType | None:
    """The module at a path, if there is one."""
    if ":" in target:
        is_absent = target.startswith(_SLIM) and not importlib.util.find_spec(_SLIM)
        found = None if is_absent else follow(target)
    else:
        found = tinytf
        for part in filter(None, target.split(".")):
            found = getattr(found, part, None)
    return found if isinstance(found, ModuleType) and not isinstance(found, Forwarding) else None


def _has(home: str, name: str) -> bool:
    namespace = _namespace(home)
    return namespace is not None and hasattr(namespace, name)


def _homes(module: str) -> list[str]:
    """Where the names of an internal module are looked for, nearest first."""
    for pattern, homes in table.HOMES.items():
        if re.fullmatch(pattern, module):
            return [home.removeprefix("ROOT") for home in homes.split()]
    words = [_AFFIXES.sub("", part) for part in module.split(".")[1:]]
    words = [table.NAMESPACE_OF_WORD.get(word, word) for word in words]
    return [".".join(words[-2:]), *reversed(words), ""]


def _candidates(module: str, name: str) -> Iterator[tuple[str, str]]:
    """The namespaces and names that an internal name may stand for."""
    homes = _homes(module)
    if f"{module.rpartition('.')[2]}.{name}" in table.VERSION_2_NAMES:
        name += "_v2"
    else:
        yield from ((home, name) for home in homes)
    if versioned := _VERSIONED(name):
        root = _VERSION_2 if versioned[2] == "2" else ""
        yield from ((f"{root}.{home}", versioned[1]) for home in homes if ":" not in home)


def target_of(module: str, name: str) -> str | None:
    """The path, as `follow` takes it, of what an internal module's name stands for."""
    for word in module.rpartition(".")[2], "*":
        if (exception := table.EXCEPTIONS.get(f"{word}.{name}")) is not None:
            return exception or None
    for home, public in _candidates(module, name):
        if (home or public not in _OWN_NAMES) and _has(home, public):
            return f"{home}.{public}"
    return None


class Forwarding(ModuleType):
    """The module `tensorflow.PATH`."""

    def __init__(self, path: str) -> None:
        super().__init__(f"tensorflow.{path}")
        self.__path__ = []

    def _find(self, path: str, name: str) -> object:
        inner = f"{path}.{name}"
        if inner in table.MODULES:
            return follow(table.MODULES[inner])
        if table.is_module(inner):
            return Forwarding(inner)
        if re.search(r"\.gen_\w+$", path):
            return find("tinytf._internal_paths.generated", "op_named")(name)
        if (target := target_of(path, name)) is not None:
            return follow(target)
        for pattern, advice in table.LEFT_OUT.items():
            if re.fullmatch(pattern, inner):
                return stand_in(f"tf.{inner}", advice)
        # Without tf_slim, this says how to get it.
        for home in _homes(path):
            if home.startswith(_SLIM):
                follow(home)
        return None

    def __getattr__(self, name: str) -> object:
        path = self.__name__.partition(".")[2]
        if name == "__all__":
            nearest = next(filter(None, map(_namespace, _homes(path))), None)
            offered = getattr(nearest, "__all__", dir(nearest))
            return [word for word in offered if word[0] != "_" and target_of(path, word)]
        found = None if name.startswith("__") else self._find(path, name)
        if found is None:
            raise missing_attribute(self.__name__, name, table.ADVICE)
        setattr(self, name, found)
        return found


def add_old_spellings() -> None:
    """Let version 1's namespaces answer to the names that they had before TensorFlow 1.0."""
    for namespace, spellings in table.OLD_SPELLINGS.items():
        scope = vars(follow(namespace))
        scope["__getattr__"] = functools.partial(_old_or_new, spellings, scope["__getattr__"])


def _old_or_new(spellings: dict[str, str], current: Callable[[str], object], name: str) -> object:
    return follow(spellings[name]) if name in spellings else current(name)
