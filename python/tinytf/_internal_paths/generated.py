"""The functions of the `gen_*_ops` modules, which are raw ops and not the public functions."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable

from tinytf import raw_ops
from tinytf._core.signature import Signature, signature_of

_has_attributes_in_another_order = re.compile(
    r"^Parse.*Example|.ScatterNd|^ScatterNd[AMSU]|^Cudnn|RecordReader"
).search


def positional_keywords(op_type: str, signature: Signature) -> list[str]:
    """The inputs, then the attributes that must be given, and then the optional ones."""
    if _has_attributes_in_another_order(op_type):
        return [port.keyword for port in signature.inputs]
    inferred = {name for port in signature.inputs for name in port[3:6]}
    attrs = [attr for attr in signature.attrs.values() if attr.name not in inferred]
    attrs.sort(key=lambda attr: attr.default is not None)
    return [*(port.keyword for port in signature.inputs), *(it.keyword for it in attrs), "name"]


def op_named(name: str) -> Callable[..., object] | None:
    """The raw op that `name` spells in lower case, taking arguments by position too."""
    wanted = name.replace("_", "")
    op_type = next((op for op in dir(raw_ops) if op.lower() == wanted), "")
    signature = signature_of(op_type)
    if signature is None:
        return None
    raw_op, keywords = getattr(raw_ops, op_type), positional_keywords(op_type, signature)

    @functools.wraps(raw_op)
    def call(*values: object, **options: object) -> object:
        if len(values) > len(keywords):
            raise TypeError(f"{name} takes only {', '.join(keywords)} by position")
        return raw_op(**dict(zip(keywords, values, strict=False)), **options)

    return call


def __getattr__(name: str) -> Callable[..., object]:
    if (found := op_named(name.lower())) is None:
        raise AttributeError(f"tinytf has no op that {name} could run: see docs/ops.md")
    return found
