"""Writes docs/ops.md from the op table. A test checks that the page is current."""

import itertools
from pathlib import Path

import tinytf

PAGE = Path(__file__).parent.parent / "docs" / "ops.md"
INTRODUCTION = """# Ops

tinytf runs these {count} op types, each also a function of `tinytf.raw_ops`.
`tinytf show MODEL` names any op of a model that is missing here, and
[Architecture](architecture.md#adding-an-op) shows how to add one.
`python scripts/write_ops_page.py` writes this page from the op table.
"""


def page() -> str:
    """The page's text."""
    names = sorted(dir(tinytf.raw_ops), key=str.lower)
    groups = itertools.groupby(names, key=lambda name: name[0])
    rows = [f"| {letter} | {', '.join(group)} |\n" for letter, group in groups]
    return INTRODUCTION.format(count=len(names)) + "\n| | ops |\n| --- | --- |\n" + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
