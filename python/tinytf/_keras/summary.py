"""A model's layers as a table."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from tinytf._keras.input_spec import shapes_of


def _count(variables: list[Any]) -> int:
    return sum(math.prod(variable.shape.as_list()) for variable in variables)


def _rows(model: Any, layers: list[Any], expand_nested: bool, indent: str) -> Iterator[list[str]]:
    network = model._network
    for layer in layers:
        nodes = [node for node in network.nodes if node.layer is layer] if network else []
        shapes = {str(shapes_of(node.outputs)) for node in nodes}
        sources = [network.node_for(it).layer.name for node in nodes for it in node.sources()]
        yield [
            f"{indent}{layer.name} ({type(layer).__name__})",
            "multiple" if len(shapes) > 1 else next(iter(shapes), "?"),
            f"{_count(layer.weights):,}",
            ", ".join(sources),
            "Y" if layer.trainable else "N",
        ]
        if expand_nested and layer._is_model:
            yield from _rows(layer, layer.layers, True, indent + "  ")


def summary_lines(
    model: Any, layers: list[Any], expand_nested: bool, show_trainable: bool
) -> list[str]:
    """The table, as wide as its cells, and the numbers of parameters."""
    heads = ["Layer (type)", "Output Shape", "Param #", "Connected to", "Trainable"]
    is_chain = model._network is None or hasattr(model, "add")
    shown = [0, 1, 2] + [3] * (not is_chain) + [4] * show_trainable
    rows = [heads, *_rows(model, layers, expand_nested, "")]
    widths = [max(len(row[column]) for row in rows) for column in range(len(heads))]
    head, *body = (
        "   ".join(f"{row[i]:{'>' if i == 2 else '<'}{widths[i]}}" for i in shown).rstrip()
        for row in rows
    )
    rule = "=" * max(map(len, [head, *body]))
    return [
        f'Model: "{model.name}"',
        *[head, rule, *body, rule],
        f"Total params: {_count(model.weights):,}",
        f"Trainable params: {_count(model.trainable_weights):,}",
        f"Non-trainable params: {_count(model.non_trainable_weights):,}",
    ]
