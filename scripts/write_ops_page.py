"""Writes docs/ops.md from the op table. A test checks that the page is current."""

import itertools
import textwrap
from pathlib import Path

import tinytf
from tinytf import _native

PAGE = Path(__file__).parent.parent / "docs" / "ops.md"
INTRODUCTION = """# Ops

tinytf runs these {count} op types, each also a function of `tinytf.raw_ops`.
`tinytf show MODEL` names any op of a model that is missing here, and
[Architecture](architecture.md#adding-an-op) shows how to add one.
`python scripts/write_ops_page.py` writes this page from the op table.
"""


def page() -> str:
    """The page's text."""
    names, family_of = sorted(dir(tinytf.raw_ops), key=str.lower), _native.op_names()
    sections = [
        f"\n## {family}\n\n{textwrap.fill(', '.join(group), 110)}\n"
        for family, group in itertools.groupby(sorted(names, key=family_of.get), family_of.get)
    ]
    return INTRODUCTION.format(count=len(names)) + "".join(sections)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
