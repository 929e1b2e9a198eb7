"""How often lower precision keeps float32's top answer: `python accuracy.py [NETWORK...]`.

It needs huggingface_hub, safetensors, tokenizers<1 and scikit-image, and downloads 1.3 GB.
"""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from trained_networks import NETWORKS, Network

import tinytf


def _scores(model: tinytf.Model, inputs: list[np.ndarray]) -> tuple[np.ndarray, float]:
    """All rows of scores, and the seconds that they took once the model was warm."""
    model(inputs[0])
    start = time.perf_counter()
    scores = [model(x)["y"] for x in inputs]
    seconds = time.perf_counter() - start
    return np.concatenate(scores), seconds


def _measure(name: str, network: Network, path: Path) -> None:
    with tinytf.Graph().as_default() as graph:
        tinytf.identity(network.build(network.weights()), "y")
    path.write_bytes(graph.as_graph_def().SerializeToString())
    inputs = list(network.inputs(network.repository))
    exact, exact_seconds = _scores(tinytf.load(path, outputs="y"), inputs)
    for precision in ("bfloat16", "int8"):
        model = tinytf.load(path, outputs="y", precision=precision)
        if model.precision != precision:
            print(f"{name:22} {precision:8} this CPU lacks the instructions")
            continue
        scores, seconds = _scores(model, inputs)
        same = scores.argmax(-1) == exact.argmax(-1)
        second, first = np.sort(exact)[:, -2:].T
        # The top answer is at least twice as likely as the next.
        is_clear = first - second > np.log(2)
        error = np.linalg.norm(scores - exact) / np.linalg.norm(exact)
        print(
            f"{name:22} {precision:8} same top {same.mean():6.1%} of {len(exact):4}, "
            f"{same[is_clear].mean():6.1%} of {is_clear.sum():4} clear ones, error {error:.2g}, "
            f"{exact_seconds / seconds:.2f} times as fast"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for key in sys.argv[1:] or NETWORKS:
            _measure(key, NETWORKS[key], Path(folder, "model.pb"))
