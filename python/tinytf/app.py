"""Running a script's `main`."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from tinytf import flags as flags


def run(main: Callable[[list[str]], Any] | None = None, argv: list[str] | None = None) -> NoReturn:
    """Parse the defined flags, call `main` with the other arguments, and exit with its result."""
    main = main or sys.modules["__main__"].main
    arguments = sys.argv if argv is None else argv
    # A script that defined no flags need not have absl.
    if "absl.flags" not in sys.modules:
        sys.exit(main(arguments))
    from absl import app, flags

    app.run(main, arguments, flags_parser=lambda words: flags.FLAGS(words, known_only=True))
    raise SystemExit


def __getattr__(name: str) -> Any:
    if name == "flags":
        return importlib.import_module("tinytf.flags")
    raise AttributeError(f"module 'tinytf.app' has no attribute {name!r}")
