"""Writes the stubs from which editors complete `raw_ops` and `protos`, whose names are lazy.

Run it after adding an op or a message. A test checks that the stubs are current.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tinytf import protos, raw_ops
from tinytf._framework.op_call import op_keywords

HEADER = """# Written by scripts/write_stubs.py.
from typing import Any as _Any

def __getattr__(name: str) -> _Any: ..."""
MESSAGE_BASE = """
from google.protobuf import message as _message

class _Message(_message.Message):
    def __init__(self, **fields: _Any) -> None: ...
"""


def raw_ops_lines() -> Iterator[str]:
    for name in dir(raw_ops):
        keywords = ", ".join(f"{keyword}: _Any = ..." for keyword in op_keywords(name))
        yield f"def {name}(*, {keywords}) -> _Any: ..."


def message_lines(descriptor: Any) -> Iterator[str]:
    names = [field.name for field in descriptor.fields]
    for enum in descriptor.enum_types:
        names += [enum.name, *(value.name for value in enum.values)]
    lines = [f"{name}: _Any" for name in names]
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


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent / "python/tinytf"
    for module, lines in {"raw_ops": raw_ops_lines(), "protos": protos_lines()}.items():
        (folder / f"{module}.pyi").write_text("\n".join([HEADER, *lines, ""]), encoding="utf-8")
