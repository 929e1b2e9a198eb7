"""Run a Python script in which `import tensorflow` gives tinytf."""

from __future__ import annotations

import argparse
import os
import runpy
import sys

from tinytf._alias import alias_as_tensorflow
from tinytf._cli.reporting import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("script", metavar="SCRIPT")
    parser.add_argument("words", metavar="ARGS", nargs=argparse.REMAINDER, help="for the script")


def main(arguments: argparse.Namespace) -> None:
    if not os.path.isfile(arguments.script):
        raise UsageError(f"{arguments.script}: there is no such script")
    alias_as_tensorflow()
    sys.argv = [arguments.script, *arguments.words]
    sys.path.insert(0, os.path.dirname(os.path.realpath(arguments.script)))
    runpy.run_path(arguments.script, run_name="__main__")
