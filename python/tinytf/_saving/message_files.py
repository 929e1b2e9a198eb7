"""Protobuf messages in files."""

from __future__ import annotations

import os
from typing import Any

from tinytf._atomic import replacing
from tinytf._core.graph import Graph
from tinytf._paths import local_path


def write_message(path: str, message: Any, as_text: bool) -> None:
    """Replace the file atomically, creating its folder if need be."""
    from google.protobuf import text_format

    if as_text:
        pool = message.DESCRIPTOR.file.pool
        content = text_format.MessageToString(message, descriptor_pool=pool).encode()
    else:
        content = message.SerializeToString(deterministic=True)
    os.makedirs(os.path.dirname(local_path(path)) or ".", exist_ok=True)
    with replacing(path) as file:
        file.write(content)


def parse_text(content: bytes, message: Any) -> Any:
    """`message`, filled from the text format. Raises ValueError if the text does not fit."""
    from google.protobuf import text_format

    pool = message.DESCRIPTOR.file.pool
    try:
        return text_format.Merge(content.decode("utf-8-sig"), message, descriptor_pool=pool)
    except text_format.ParseError as error:
        raise ValueError(str(error)[:200]) from None


def write_graph(graph_or_graph_def: Any, logdir: Any, name: Any, as_text: bool = True) -> str:
    """Write a graph to the file `name` in `logdir`, and return its path."""
    is_graph = isinstance(graph_or_graph_def, Graph)
    path = os.path.join(os.fsdecode(logdir), os.fsdecode(name))
    graph_def = graph_or_graph_def.as_graph_def() if is_graph else graph_or_graph_def
    write_message(path, graph_def, as_text)
    return path
