"""Run a Python program in which `import tensorflow` and `import keras` give tinytf."""

from __future__ import annotations

import argparse
import importlib.util
import os
import runpy
import sys
from collections.abc import Callable

from tinytf._alias import alias_as_tensorflow
from tinytf._cli.reporting import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tf1", action="store_true", help="act as TensorFlow 1.15, not as 2")
    parser.add_argument("-m", dest="is_module", action="store_true", help="PROGRAM is a module")
    parser.add_argument("program", metavar="PROGRAM", help="a script, or an installed command")
    parser.add_argument("words", metavar="ARGS", nargs=argparse.REMAINDER, help="for the program")


def _console_script(name: str) -> Callable[[], object]:
    import importlib.metadata

    for entry in importlib.metadata.entry_points(group="console_scripts", name=name):
        return entry.load()
    raise UsageError(f"{name}: there is no such script, and no installed command of that name")


def main(arguments: argparse.Namespace) -> None:
    alias_as_tensorflow(1 if arguments.tf1 else 2)
    program = arguments.program
    sys.argv = [program, *arguments.words]
    if arguments.is_module:
        sys.path.insert(0, os.getcwd())
        if importlib.util.find_spec(program.partition(".")[0]) is None:
            raise UsageError(f"{program}: there is no such module")
        runpy.run_module(program, run_name="__main__", alter_sys=True)
    elif os.path.isfile(program):
        sys.path.insert(0, os.path.dirname(os.path.realpath(program)))
        runpy.run_path(program, run_name="__main__")
    else:
        sys.exit(_console_script(program)())  # type: ignore[arg-type]
