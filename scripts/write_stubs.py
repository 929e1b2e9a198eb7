"""Writes the stubs from which editors complete lazy names, and the manual's page of names.

Run it after adding an op, a message or a public name. A test checks that its files are current.
"""

import importlib
import pkgutil
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import tinytf
from tinytf import _names, protos, raw_ops
from tinytf._core.op_call import op_keywords

HEADER = """# Written by scripts/write_stubs.py.
from typing import Any as _Any

def __getattr__(name: str) -> _Any: ..."""
MESSAGE_BASE = """
from google.protobuf import message as _message

class _Message(_message.Message):
    def __init__(self, **fields: _Any) -> None: ...

_value: _Any
"""


def raw_ops_lines() -> Iterator[str]:
    for name in dir(raw_ops):
        keywords = ", ".join(f"{keyword}: _Any = ..." for keyword in op_keywords(name))
        yield f"def {name}(*, {keywords}) -> _Any: ..."


def message_lines(descriptor: Any) -> Iterator[str]:
    names = [field.name for field in descriptor.fields]
    for enum in descriptor.enum_types:
        names += [enum.name, *(value.name for value in enum.values)]
    lines = [" = ".join([*names, "_value"])] if names else []
    for nested in descriptor.nested_types:
        if not nested.GetOptions().map_entry:
            lines += message_lines(nested)
    yield f"class {descriptor.name}(_Message):"
    yield from (f"    {line}" for line in lines or ["..."])


def protos_lines() -> Iterator[str]:
    yield MESSAGE_BASE
    for name in dir(protos):
        value = getattr(protos, name)
        yield from message_lines(value.DESCRIPTOR) if isinstance(value, type) else [f"{name}: _Any"]


def namespace_lines(module: ModuleType) -> Iterator[str]:
    origins = _names.parse(module.__name__, module._NAMES)
    imports: dict[str, list[str]] = {}
    left_out = [name for name, (source, _) in origins.items() if source == "tinytf._left_out"]
    for name, (source, original) in origins.items():
        if name in left_out:
            continue
        source, _, original = (source, "", original) if original else source.rpartition(".")
        imports.setdefault(source, []).append(name if name == original else f"{original} as {name}")
    yield HEADER.splitlines()[0]
    yield from (f"from {source} import {', '.join(names)}" for source, names in imports.items())
    if left_out:
        yield "from typing import Any as _Any"
        yield from (f"{name}: _Any" for name in left_out)
    yield f"__all__ = {list(origins)}"


def public_names(module: ModuleType) -> list[str]:
    def is_own(value: object) -> bool:
        home = getattr(value, "__module__", None) or "tinytf"
        return not isinstance(value, ModuleType) and home.startswith("tinytf")

    names = [name for name in dir(module) if name[0] != "_"]
    listed = names if "_NAMES" in vars(module) else vars(module).get("__all__")
    return sorted(listed or [name for name in names if is_own(getattr(module, name))])


def page_lines(modules: list[ModuleType]) -> Iterator[str]:
    yield "# Python names\n\n`scripts/write_stubs.py` writes this page. `help()` describes a name."
    yield "`raw_ops` has a function for each of [the ops](ops.md)."
    for module in modules:
        if module is not raw_ops and "._" not in module.__name__:
            yield f"\n## `{module.__name__}`\n\n{(module.__doc__ or '').splitlines()[0]}\n"
            yield textwrap.fill(", ".join(f"`{name}`" for name in public_names(module)), 110)


def files() -> dict[str, list[str]]:
    names = [found.name for found in pkgutil.walk_packages(tinytf.__path__, "tinytf.")]
    modules = [tinytf, *(importlib.import_module(name) for name in names if "._" not in name)]
    written = {
        "docs/names.md": [*page_lines(modules)],
        "python/tinytf/raw_ops.pyi": [HEADER, *raw_ops_lines()],
        "python/tinytf/protos.pyi": [HEADER, *protos_lines()],
    }
    for module in modules:
        if "_NAMES" in vars(module):
            path = Path(module.__file__ or "").relative_to(Path(tinytf.__path__[0]).parent)
            written[f"python/{path.as_posix()}i"] = [*namespace_lines(module)]
    return written


if __name__ == "__main__":
    root = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent
    for path, lines in files().items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text("\n".join([*lines, ""]), encoding="utf-8")
