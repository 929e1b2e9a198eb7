"""A graph in Graphviz's DOT language, with a box for each name scope."""

from __future__ import annotations

from tinytf._cli.reporting import printable

# Deeper scopes stay in their nodes' labels. Graphviz recurses over boxes.
_MOST_NESTED_BOXES = 12


def _label(*lines: str) -> str:
    """A quoted label that shows these lines as they are."""
    escapes = {ord("\\"): "\\\\", ord('"'): '\\"', ord("&"): "&amp;"}
    return '"' + "\\n".join(printable(line).translate(escapes) for line in lines) + '"'


def _without_plumbing(nodes: list[tuple[str, str, list[int]]]) -> dict[int, list[int]]:
    """The inputs of each node worth drawing, which is no constant, no-op or inner identity."""
    used = {source for _, _, sources in nodes for source in sources}
    origins = list(range(len(nodes)))
    for position, (_, op, sources) in enumerate(nodes):
        if op == "Identity" and sources and position in used:
            origins[position] = origins[sources[0]]
    return {
        position: [origins[source] for source in sources]
        for position, (_, op, sources) in enumerate(nodes)
        if origins[position] == position and op not in ("Const", "NoOp")
    }


def dot_source(nodes: list[tuple[str, str, list[int]]]) -> str:
    """Draw nodes, each a name, an op and its inputs' positions."""
    inputs = _without_plumbing(nodes)
    drawn = {position: nodes[position][0].split("/", _MOST_NESTED_BOXES) for position in inputs}
    lines = ["digraph model {", "  node [shape=box, style=rounded];"]
    open_scopes: list[str] = []
    for position in sorted(drawn, key=lambda position: drawn[position][:-1]):
        *scopes, leaf = drawn[position]
        shared = max(n for n in range(len(scopes) + 1) if scopes[:n] == open_scopes[:n])
        lines += ["  " * depth + "}" for depth in range(len(open_scopes), shared, -1)]
        for depth, scope in enumerate(scopes[shared:], shared + 1):
            lines.append("  " * depth + f"subgraph cluster_{len(lines)} {{ label={_label(scope)};")
        open_scopes = scopes
        label = _label(*dict.fromkeys([leaf, nodes[position][1]]))
        lines.append("  " * (len(scopes) + 1) + f"n{position} [label={label}];")
    lines += ["  " * depth + "}" for depth in range(len(open_scopes), 0, -1)]
    for position in drawn:
        lines += [f"  n{source} -> n{position};" for source in inputs[position] if source in drawn]
    return "\n".join([*lines, "}"])
