"""Times tinytf beside TensorFlow, ONNX Runtime and OpenVINO, and prints a Markdown table."""

import argparse
import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import chart
from networks import NETWORKS
from runtimes import RUNTIMES, time_on_request

HERE = Path(__file__).parent
TURNS = 25
# Long enough for the previous runtime's threads to stop spinning.
PAUSE_SECONDS = 0.1


def exported(network: str) -> Path:
    """The network's folder, written on first use."""
    folder = HERE.parent / "target" / "benchmarks" / re.sub(r"\W+", "-", network)
    if not (folder / "sample.npz").exists():
        print(f"exporting {network}", file=sys.stderr)
        subprocess.run(
            [sys.executable, HERE / "networks.py", folder, network], check=True, stdout=sys.stderr
        )
    return folder


def measure(folder: Path) -> dict[str, float]:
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", metavar="NETWORK", help=f"of {list(NETWORKS)}")
    parser.add_argument("--chart", type=Path, help="also write an SVG chart here")
    arguments = parser.parse_args()
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    folders = {network: exported(network) for network in arguments.networks or NETWORKS}

    print("| network |", " | ".join(RUNTIMES), "| fastest peer / tinytf |")
    print("| --- |" + " ---: |" * (len(RUNTIMES) + 1))
    seconds = {}
    for network, folder in folders.items():
        times = seconds[network] = measure(folder)
        peer = min(value for runtime, value in times.items() if not runtime.startswith("tinytf"))
        cells = " | ".join(map(chart.duration, times.values()))
        print(f"| {network} | {cells} | {peer / times['tinytf']:.2f}x |", flush=True)
    if arguments.chart:
        arguments.chart.write_text(chart.draw(seconds), encoding="utf-8")


if __name__ == "__main__":
    main()
