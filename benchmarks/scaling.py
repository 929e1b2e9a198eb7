"""Shows what ten times the work costs in time and memory, and that repeated runs hold no memory."""

import multiprocessing
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import tinytf as tf

TURNS = 9
ONE_THREAD = tf.ConfigProto(intra_op_parallelism_threads=1)
Job = Callable[[], Any]


def runner(y: Any, feeds: dict[Any, Any]) -> Job:
    session = tf.Session(config=ONE_THREAD)
    session.run(tf.global_variables_initializer())
    return lambda: session.run(y, feeds)


def batch(size: int) -> Job:
    y = x = tf.placeholder(tf.float32, [None, 112, 112, 16])
    for _ in range(4):
        y = tf.nn.relu(tf.nn.conv2d(y, np.full((3, 3, 16, 16), 0.01, "float32"), 1, "SAME"))
    return runner(y, {x: np.ones((size, 112, 112, 16), "float32")})


def loop(size: int) -> Job:
    count = tf.placeholder(tf.int32, [])
    return runner(tf.scan(lambda total, row: total / 2 + row, tf.ones([count, 16])), {count: size})


def sequence(size: int) -> Job:
    x = tf.placeholder(tf.float32, [1, None, 40])
    y, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(128), x, dtype=tf.float32)
    return runner(y, {x: np.ones((1, size, 40), "float32")})


def nodes(size: int) -> Job:
    def build_and_run() -> None:
        y = x = tf.placeholder(tf.float32, [None, 8])
        for layer in range(size // 5):
            y = tf.nn.relu(y * 0.5 + float(layer))
        tf.Session(config=ONE_THREAD).run(y, {x: np.ones((1, 8))})

    return build_and_run


def imported_nodes(size: int) -> Job:
    graph_def = tf.GraphDef()
    graph_def.node.add(name="0", op="Placeholder").attr["dtype"].type = tf.float32.as_datatype_enum
    for index in range(1, size):
        graph_def.node.add(name=str(index), op="Tanh", input=[str(index - 1)])

    def import_and_run() -> None:
        tf.import_graph_def(graph_def, name="")
        tf.Session(config=ONE_THREAD).run(f"{size - 1}:0", {"0:0": [1.0]})

    return import_and_run


JOBS = {
    "Batch of a CNN": (batch, 8),
    "Iterations of `tf.scan`": (loop, 20_000),
    "Steps of `dynamic_rnn`": (sequence, 10_000),
    "Nodes built, planned and run": (nodes, 10_000),
    "Nodes imported, planned and run": (imported_nodes, 10_000),
}


def kilobytes(field: str) -> int:
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])


def cost(make: Callable[[int], Job], size: int) -> tuple[float, int]:
    """The processor time of a job, and its peak memory, after a tiny one has loaded the code."""
    make(5)()
    tf.reset_default_graph()
    before, job = kilobytes("VmRSS"), make(size)
    start = time.process_time()
    job()
    return time.process_time() - start, kilobytes("VmHWM") - before


def growth(make: Callable[[int], Job], size: int) -> list[float]:
    """The median ratios of time and of memory. The two sizes take turns, each in a new process."""
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        turns = [[pool.apply(cost, (make, n)) for n in (size, 10 * size)] for _ in range(TURNS)]
    return [statistics.median(large[i] / small[i] for small, large in turns) for i in (0, 1)]


def main() -> None:
    print("| job | from | time | memory |\n| --- | ---: | ---: | ---: |")
    for name, (make, size) in JOBS.items():
        seconds, memory = growth(make, size)
        print(f"| {name} | {size:,} | {seconds:.1f}x | {memory:.1f}x |", flush=True)
    job, sizes = sequence(2), []
    for runs in (1_000, 100_000):
        for _ in range(runs):
            job()
        sizes.append(kilobytes("VmRSS"))
    print(f"\n100,000 more runs add {sizes[1] - sizes[0]} KB.")


if __name__ == "__main__":
    main()
