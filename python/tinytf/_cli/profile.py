"""Time each step and op type of a model."""

from __future__ import annotations

import argparse
import dataclasses
import json
import statistics
import timeit
from collections.abc import Iterable
from typing import Any

import numpy as np

from tinytf._atomic import replacing
from tinytf._cli import array_files
from tinytf._cli.model_arguments import add_model_arguments, model_from, positive, signature_from
from tinytf._cli.reporting import UsageError, print_table, printable, reporting_mistakes
from tinytf._models.signature import Port, Signature

# The size of an axis, after the first, that the model leaves open.
_OPEN_SIZE = 32


def _keyed_shape(text: str) -> tuple[str, list[int]]:
    key, _, sizes = text.rpartition("=")
    if not key or not all(size.isdecimal() for size in sizes.split(",") if sizes):
        raise argparse.ArgumentTypeError(f"{text!r} is not like image=1,224,224,3")
    return key, [int(size) for size in sizes.split(",") if sizes]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser, runs=True)
    array_files.add_input_argument(parser)
    add = parser.add_argument
    add(
        "--shape",
        metavar="KEY=1,2",
        type=_keyed_shape,
        action="append",
        default=[],
        help="the shape of a random input",
    )
    add("--batch-size", metavar="N", type=positive, default=1, help="rows of random inputs")
    add("--runs", metavar="N", type=positive, default=10, help="runs to average; default: 10")
    add("--top", metavar="N", type=positive, help="print only the slowest steps")
    add("--trace", metavar="FILE", help="write the last run's timeline, for Perfetto")


def _random_input(port: Port, shape: list[int] | None, batch_size: int) -> np.ndarray:
    if shape is None:
        sizes = [None] if port.sizes is None else port.sizes
        open_sizes = [batch_size] + [_OPEN_SIZE] * len(sizes)
        shape = [guess if n is None else n for n, guess in zip(sizes, open_sizes, strict=False)]
    if port.dtype.name == "string":
        return np.full(shape, b"", object)
    if port.dtype.name == "bool":
        return np.zeros(shape, bool)
    values = np.random.default_rng(0).random(shape)
    # 0 and 1 index nearly any table.
    return np.asarray(
        np.round(values) if port.dtype.is_integer else values, port.dtype.as_numpy_dtype
    )


def _inputs(
    arguments: argparse.Namespace, signature: Signature
) -> tuple[dict[str, Any], list[str]]:
    """The inputs, and the keys of those that are random."""
    given = array_files.read_inputs(arguments.input, signature)
    shapes: dict[str, Any] = signature._resolve(dict(arguments.shape), {})
    random = {
        port.key: _random_input(port, shapes.get(port.key), arguments.batch_size)
        for port in signature._inputs
        if port.key not in given and (port.key in shapes or port in signature._required)
    }
    loaded = {key: np.array(array) for key, array in given.items()}
    return signature._complete({**loaded, **random}), list(random)


@dataclasses.dataclass
class _Total:
    op: str
    shape: list[int]
    calls: int = 0
    seconds: float = 0.0
    flops: int = 0


def _add(totals: dict[str, _Total], rows: Iterable[Any], column: int) -> None:
    for row in rows:
        _, op, _, seconds, flops, shape, _ = row
        total = totals.setdefault(row[column], _Total(op, shape))
        total.calls += 1
        total.seconds += seconds
        total.flops += flops


def _ranked(totals: dict[str, _Total], runs: int) -> list[list[Any]]:
    """Slowest first: milliseconds a run, share, GFLOP/s, calls a run, op, shape and name."""
    whole = sum(total.seconds for total in totals.values()) or 1.0
    return [
        [
            f"{1e3 * total.seconds / runs:.3f}",
            f"{total.seconds / whole:.1%}",
            f"{total.flops / total.seconds / 1e9:.1f}" if total.flops and total.seconds else "-",
            f"{total.calls / runs:g}",
            *(total.op, total.shape, name),
        ]
        for name, total in sorted(totals.items(), key=lambda item: -item[1].seconds)
    ]


def _write_trace(path: str, rows: list[Any]) -> None:
    events = [
        {"name": name, "cat": op, "ph": "X", "ts": 1e6 * start, "dur": 1e6 * seconds}
        | {"pid": 0, "tid": 0, "args": {"op": op, "shape": shape, "flops": flops}}
        for name, op, start, seconds, flops, shape, _ in rows
    ]
    with replacing(path) as file:
        file.write(json.dumps({"traceEvents": events}).encode())


def _median_seconds(signature: Signature, inputs: dict[str, Any], runs: int) -> float:
    function = signature._function(inputs)
    return statistics.median(
        timeit.repeat(lambda: function.call_by_key(inputs), number=1, repeat=runs)
    )


def _difference(output: Any, exact: Any) -> list[str]:
    """The error as a share of the float32 output's norm, and how often the top answer stays."""
    output, exact = np.asarray(output), np.asarray(exact)
    if output.shape != exact.shape or not exact.size:
        return ["-", "-" if output.shape == exact.shape else "another shape"]
    if exact.dtype.kind != "f":
        return ["-", f"{np.mean(output == exact):.1%}"]
    error = np.linalg.norm(np.subtract(output, exact, dtype=float))
    share = f"{error / (np.linalg.norm(exact.astype(float)) or 1.0):.2g}"
    if exact.shape[-1:] <= (1,):
        return [share, "-"]
    return [share, f"{np.mean(output.argmax(-1) == exact.argmax(-1)):.1%}"]


def _compare_with_float32(
    arguments: argparse.Namespace, outputs: dict[str, Any], inputs: dict[str, Any], seconds: float
) -> None:
    in_float32 = argparse.Namespace(**vars(arguments) | {"precision": "float32"})
    signature = signature_from(arguments, model_from(in_float32))
    exact = signature(inputs)
    speed_up = _median_seconds(signature, inputs, arguments.runs) / seconds
    print(f"\n{arguments.precision} is {speed_up:.2f} times as fast as float32")
    rows = [[*_difference(outputs[key], exact[key]), key] for key in exact]
    print_table([["error", "same top", "output"], *rows], ">><", indent=0)


@reporting_mistakes()
def main(arguments: argparse.Namespace) -> None:
    model = model_from(arguments)
    signature = signature_from(arguments, model)
    inputs, random_keys = _inputs(arguments, signature)
    random = ", ".join(f"{key} {list(inputs[key].shape)}" for key in random_keys)
    try:
        with reporting_mistakes():
            outputs = signature(inputs)
    except UsageError as error:
        hint = f" (random inputs: {random}; change them with --shape or --input)" if random else ""
        raise UsageError(f"{error}{hint}") from error
    function, runs = signature._function(inputs), arguments.runs
    seconds = _median_seconds(signature, inputs, runs)
    steps: dict[str, _Total] = {}
    ops: dict[str, _Total] = {}
    for _ in range(runs):
        _, rows = function.run(
            [inputs[port.key] for port in signature._inputs if port.key in inputs], 0, True
        )
        _add(steps, rows, column=0)
        _add(ops, rows, column=1)
    if arguments.trace is not None:
        _write_trace(arguments.trace, rows)
    header = ["ms", "share", "GFLOP/s", "calls", "op", "shape", "step"]
    print_table([header, *_ranked(steps, runs)[: arguments.top]], ">>>><<<", indent=0)
    print()
    print_table([row[:5] for row in [header, *_ranked(ops, runs)]], ">>>><", indent=0)
    print(f"\n{1e3 * seconds:.3f} ms a call, the median of {runs} without the profiler")
    if random:
        print(f"random inputs: {printable(random)}")
    if model.precision != "float32":
        _compare_with_float32(arguments, outputs, inputs, seconds)
