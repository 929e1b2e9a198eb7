"""Writing tensors as text while a graph runs."""

from __future__ import annotations

import pprint
import sys
from typing import Any

from tinytf import nest
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.tensor import Tensor
from tinytf._ops.arguments import Name
from tinytf._values.operand import Operand

# Marks where a tensor goes; unlike braces, it does not occur in printed text.
_SLOT = "\0tensor\0"


class _Slot:
    def __repr__(self) -> str:
        return _SLOT


def Print(
    input_: Any,
    data: Any,
    message: str | None = None,
    first_n: int | None = None,
    summarize: int | None = None,
    name: Name = None,
) -> Tensor:
    """`input_`. Computing it writes `message` and `data` to standard error, `first_n` times."""
    return raw_ops.Print(
        input=input_, data=data, message=message, first_n=first_n, summarize=summarize, name=name
    )


def format(
    template: str, inputs: Any, placeholder: str = "{}", summarize: int = 3, name: Name = None
) -> Tensor:
    """`template` with a tensor at each placeholder, cut to `summarize` items at an axis's ends."""
    inputs = [inputs] if isinstance(inputs, Operand) else list(inputs)
    if template.count(placeholder) != len(inputs):
        raise ValueError(f"{template!r} needs a {placeholder!r} for each of {len(inputs)} tensors")
    return raw_ops.StringFormat(
        inputs=inputs, template=template, placeholder=placeholder, summarize=summarize, name=name
    )


def print(
    *inputs: Any,
    output_stream: Any = None,
    summarize: int = 3,
    sep: str = " ",
    end: str = "\n",
    name: Name = None,
) -> Any:
    """An operation that writes values and nested tensors to `sys.stderr` or `sys.stdout`."""
    if output_stream not in (None, sys.stderr, sys.stdout):
        raise ValueError(f"output_stream must be sys.stderr or sys.stdout, not {output_stream!r}")
    tensors = [convert_to_tensor(x) for x in nest.flatten(inputs) if isinstance(x, Operand)]
    marked = nest.map_structure(lambda x: _Slot() if isinstance(x, Operand) else x, inputs)
    template = sep.join(item if isinstance(item, str) else pprint.pformat(item) for item in marked)
    text = format(template, tensors, _SLOT, summarize) if tensors else template
    stream = "stdout" if output_stream is sys.stdout else "stderr"
    return raw_ops.PrintV2(input=text, output_stream=stream, end=end, name=name)
