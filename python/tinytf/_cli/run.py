"""Run a model on arrays from files."""

from __future__ import annotations

import argparse
import sys
from typing import Any

import numpy as np

from tinytf._atomic import replacing
from tinytf._cli import array_files
from tinytf._cli.model_arguments import add_model_arguments, model_from, positive, signature_from
from tinytf._cli.reporting import UsageError, printable, reporting_mistakes
from tinytf._models.signature import Signature

_BAR_WIDTH = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser, runs=True)
    array_files.add_input_argument(parser)
    parser.add_argument("--output", metavar="FILE", help="a .npz, or a .npy; default: print")
    parser.add_argument("--batch-size", metavar="N", type=positive, help="rows in each call")


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        bar = "#" * (_BAR_WIDTH * done // total)
        end = "\n" if done == total else ""
        print(f"\r[{bar:{_BAR_WIDTH}}] {done}/{total} rows", end=end, file=sys.stderr, flush=True)


def _row_count(inputs: dict[str, Any]) -> int:
    if any(key.endswith((":dense_shape", ":row_splits")) for key in inputs):
        raise UsageError("--batch-size cannot split a sparse or ragged input")
    counts = {key: len(array) for key, array in inputs.items() if array.ndim}
    if len(set(counts.values())) != 1:
        raise UsageError(f"--batch-size needs inputs with one number of rows, not {counts}")
    return max(counts.values())


def _compute(signature: Signature, inputs: dict[str, Any]) -> dict[str, np.ndarray]:
    return {key: array for key, array in signature(inputs).items() if array is not None}


def _in_batches(signature: Signature, inputs: dict[str, Any], size: int) -> dict[str, np.ndarray]:
    """Scalar inputs go whole to each call."""
    total = _row_count(inputs)
    if total == 0:
        return _compute(signature, inputs)
    joined: dict[str, np.ndarray] = {}
    for start in range(0, total, size):
        rows = slice(start, min(start + size, total))
        batch = {key: array[rows] if array.ndim else array for key, array in inputs.items()}
        for key, array in _compute(signature, batch).items():
            if key not in joined:
                joined[key] = np.empty((total, *array.shape[1:]), array.dtype)
            if array.shape != joined[key][rows].shape:
                raise UsageError(
                    f"The output {key!r} has shape {array.shape} for {rows.stop - start} rows, "
                    "so its batches cannot be joined: leave out --batch-size"
                )
            joined[key][rows] = array
        _show_progress(rows.stop, total)
    return joined


@reporting_mistakes()
def main(arguments: argparse.Namespace) -> None:
    signature = signature_from(arguments, model_from(arguments))
    inputs = array_files.read_inputs(arguments.input, signature)

    def compute() -> dict[str, np.ndarray]:
        size = arguments.batch_size
        return _in_batches(signature, inputs, size) if size else _compute(signature, inputs)

    if arguments.output is None:
        for key, array in compute().items():
            print(f"{printable(key)}: {array.dtype.name}{list(array.shape)}\n{array}")
        return
    is_npy = arguments.output.lower().endswith(".npy")
    if is_npy and len(signature.outputs) != 1:
        raise UsageError(f"A .npy holds one array: write {list(signature.outputs)} to a .npz")
    # Opened first, so that a wrong path is reported before a long run.
    with replacing(arguments.output) as file:
        (array_files.write_npy if is_npy else array_files.write_npz)(file, compute())
