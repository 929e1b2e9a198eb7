"""The `tinytf` command.

A subcommand is a module with a docstring, `add_arguments(parser)` and `main(arguments)`.
"""

from __future__ import annotations

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from tinytf import _native
from tinytf._cli.reporting import UsageError, printable

_COMMANDS = ("show", "run", "profile", "exec")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"tinytf: {message} (see {self.prog} --help)\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="tinytf", description="Inspect, run and profile TensorFlow models.")
    parser.add_argument("--version", action="version", version=f"tinytf {_native.VERSION}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in _COMMANDS:
        module = importlib.import_module(f"tinytf._cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(main=module.main)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and return the exit status."""
    arguments = _parser().parse_args(argv)
    try:
        status: int | None = arguments.main(arguments)
        sys.stdout.flush()
    except UsageError as error:
        print(f"tinytf: {printable(' '.join(str(error).split()))}", file=sys.stderr)
        return 1
    except BrokenPipeError:
        # The reader, such as `head`, has enough. Python must not flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130
    return status or 0
