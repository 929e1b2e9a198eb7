"""The Python samples of the manual."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).parent.parent


def python_samples(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    blocks = re.findall(r"^ *```python\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL)
    return [textwrap.dedent(block) for block in blocks]
