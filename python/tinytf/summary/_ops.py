"""Operations whose values are serialised `Summary` messages."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from tinytf import dtypes, protos
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.scopes import (
    add_to_collections,
    executing_eagerly,
    get_collection,
    name_scope,
)
from tinytf._core.tensor import Tensor
from tinytf._flow.py_func import py_func
from tinytf._values.tensor_util import make_tensor_proto

Keys = Iterable[str] | None


def _summary(
    op: Any,
    keywords: tuple[str, str],
    name: str,
    value: Any,
    collections: Keys,
    family: str | None,
    **attrs: Any,
) -> Tensor:
    """The tag is the operation's name; a family goes in front, to group it in TensorBoard."""
    name, family = (
        re.sub(r"[^-/\w.]", "_", part or "", flags=re.ASCII).lstrip("/") for part in (name, family)
    )
    prefix = f"{family}/" if family else ""
    with name_scope(prefix + name, None, [value]) as scope:
        summary: Tensor = op(
            **dict(zip(keywords, (prefix + scope[:-1], value), strict=True)), **attrs, name=scope
        )
        if not executing_eagerly():
            keys = [GraphKeys.SUMMARIES] if collections is None else collections
            add_to_collections(keys, summary)
    return summary


def scalar(name: str, tensor: Any, collections: Keys = None, family: str | None = None) -> Tensor:
    """A summary of one number."""
    return _summary(raw_ops.ScalarSummary, ("tags", "values"), name, tensor, collections, family)


def histogram(
    name: str, values: Any, collections: Keys = None, family: str | None = None
) -> Tensor:
    """A summary of the distribution of finite numbers."""
    return _summary(raw_ops.HistogramSummary, ("tag", "values"), name, values, collections, family)


def image(
    name: str,
    tensor: Any,
    max_outputs: int = 3,
    collections: Keys = None,
    family: str | None = None,
) -> Tensor:
    """A summary of the first images of a batch. Floats are stretched to the range of bytes."""
    return _summary(
        raw_ops.ImageSummary,
        ("tag", "tensor"),
        name,
        tensor,
        collections,
        family,
        max_images=max_outputs,
    )


def _text_summary(tag: bytes, text: Any) -> bytes:
    metadata = {"plugin_data": {"plugin_name": "text"}}
    value = protos.Summary.Value(
        tag=tag, metadata=metadata, tensor=make_tensor_proto(text, "string")
    )
    return protos.Summary(value=[value]).SerializeToString()


def text(name: str, tensor: Any, collections: Keys = None) -> Tensor:
    """A summary of strings, which TensorBoard shows as Markdown. Python computes it."""
    tensor = convert_to_tensor(tensor, dtypes.string)

    def op(tag: str, tensor: Tensor, name: str) -> Tensor:
        summary = py_func(_text_summary, [tag, tensor], dtypes.string, False, name)
        summary.set_shape([])
        return summary

    return _summary(op, ("tag", "tensor"), name, tensor, collections, None)


def merge(inputs: Iterable[Any], collections: Keys = None, name: str | None = None) -> Tensor:
    """One summary with the values of several."""
    inputs = list(inputs)
    with name_scope(name, "Merge", inputs):
        merged: Tensor = raw_ops.MergeSummary(inputs=inputs, name=name)
        add_to_collections(collections or (), merged)
    return merged


def merge_all(
    key: str = GraphKeys.SUMMARIES, scope: str | None = None, name: str | None = None
) -> Tensor | None:
    """The merged summaries of a collection, or None if it is empty."""
    summaries = get_collection(key, scope)
    return merge(summaries, name=name) if summaries else None
