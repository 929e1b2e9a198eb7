"""Times tinytf beside TensorFlow, Keras, ONNX Runtime and OpenVINO; prints Markdown tables."""

import argparse
import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import chart
from networks import NETWORKS
from runtimes import GRAPHS, KERAS_FILES, PEERS, RUNTIMES, time_on_request

Times = dict[str, float]

HERE = Path(__file__).parent
TURNS = 25
# Long enough for the previous runtime's threads to stop spinning.
PAUSE_SECONDS = 0.1


def exported(network: str) -> Path:
    """The network's folder, written on first use."""
    folder = HERE.parent / "target" / "benchmarks" / re.sub(r"\W+", "-", network)
    if not (folder / "sample.npz").exists() or not (folder / "model.keras").exists():
        print(f"exporting {network}", file=sys.stderr)
        subprocess.run(
            [sys.executable, HERE / "networks.py", folder, network], check=True, stdout=sys.stderr
        )
    return folder


def measure(folder: Path) -> Times:
    """Each runtime's median seconds per call. They take turns, each in its own process."""
    context, pipes = multiprocessing.get_context("spawn"), {}
    for runtime in RUNTIMES:
        pipes[runtime], theirs = context.Pipe()
        context.Process(target=time_on_request, args=(runtime, folder, theirs), daemon=True).start()
        theirs.close()

    def turn(runtime: str) -> float:
        time.sleep(PAUSE_SECONDS)
        pipes[runtime].send(True)
        return pipes[runtime].recv()

    _warm_up, *turns = [{runtime: turn(runtime) for runtime in pipes} for _ in range(TURNS + 1)]
    for pipe in pipes.values():
        pipe.send(False)
    return {runtime: statistics.median(times[runtime] for times in turns) for runtime in pipes}


def print_table(
    seconds: dict[str, Times], runtimes: Iterable[str], ratios: dict[str, Callable[[Times], float]]
) -> None:
    headings = [*runtimes, *ratios]
    print("\n| network |", " | ".join(headings), "|")
    print("| --- |" + " ---: |" * len(headings))
    for network, times in seconds.items():
        cells = [chart.duration(times[runtime]) for runtime in runtimes]
        cells += [f"{ratio(times):.2f}x" for ratio in ratios.values()]
        print(f"| {network} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", metavar="NETWORK", help=f"of {list(NETWORKS)}")
    parser.add_argument("--chart", type=Path, help="also write an SVG chart here")
    arguments = parser.parse_args()
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    folders = {network: exported(network) for network in arguments.networks or NETWORKS}

    seconds = {}
    for network, folder in folders.items():
        print(f"timing {network}", file=sys.stderr)
        seconds[network] = measure(folder)
    print_table(
        seconds,
        GRAPHS,
        {
            "fastest peer / tinytf": lambda times: (
                min(map(times.__getitem__, PEERS)) / times["tinytf"]
            )
        },
    )
    print_table(
        seconds,
        KERAS_FILES,
        {
            "tinytf.load / frozen graph": lambda times: times["tinytf.load"] / times["tinytf"],
            "Keras's / tinytf's": lambda times: (
                times["Keras's predict"] / times["tinytf's predict"]
            ),
        },
    )
    if arguments.chart:
        arguments.chart.write_text(chart.draw(seconds), encoding="utf-8")


if __name__ == "__main__":
    main()
