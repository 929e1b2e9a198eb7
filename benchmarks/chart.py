"""Draws the runtimes' speeds as an SVG bar chart."""

from html import escape

COLOURS = {
    "tinytf": "#e8710a",
    "ONNX Runtime": "#5b8ec4",
    "OpenVINO": "#8a7bb8",
    "TensorFlow": "#9aa0a6",
}
LEFT, WIDTH, BAR, GAP, TOP = 125, 470, 11, 12, 58


def _text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'


def duration(seconds: float) -> str:
    """A time to three digits."""
    return f"{seconds * 1e3:.3g} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.3g} µs"


def draw(seconds: dict[str, dict[str, float]]) -> str:
    """One group of bars for each network, scaled to its fastest runtime."""
    parts = [
        _text(
            10,
            20,
            "Inferences per second, relative to the fastest (longer is better)",
            'font-size="14"',
        )
    ]
    for column, (runtime, colour) in enumerate(COLOURS.items()):
        x = LEFT + 120 * column
        parts += [
            f'<rect x="{x}" y="33" width="10" height="10" fill="{colour}"/>',
            _text(x + 15, 42, runtime),
        ]
    y = TOP
    for network, times in seconds.items():
        parts.append(_text(LEFT - 8, y + 2 * BAR + 4, network, 'text-anchor="end"'))
        fastest = min(times[runtime] for runtime in COLOURS)
        for runtime, colour in COLOURS.items():
            length = WIDTH * fastest / times[runtime]
            parts.append(
                f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="{BAR - 1}" '
                f'fill="{colour}"/>'
            )
            parts.append(
                _text(LEFT + length + 5, y + BAR - 2, duration(times[runtime]), 'font-size="10"')
            )
            y += BAR
        y += GAP
    size = f'width="{LEFT + WIDTH + 65}" height="{y}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    )
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
