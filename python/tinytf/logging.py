"""Messages on standard error, through the standard logger called `tensorflow`."""

from __future__ import annotations

import collections
import logging as _logging
import sys
from logging import DEBUG, ERROR, FATAL, INFO, WARN

__all__ = [
    "DEBUG",
    "ERROR",
    "FATAL",
    "INFO",
    "WARN",
    "debug",
    "error",
    "fatal",
    "flush",
    "get_logger",
    "get_verbosity",
    "info",
    "log",
    "log_every_n",
    "log_first_n",
    "log_if",
    "set_verbosity",
    "vlog",
    "warn",
    "warning",
]

_logger = _logging.getLogger("tensorflow")
if not _logger.hasHandlers():
    _handler = _logging.StreamHandler()
    _handler.setFormatter(_logging.Formatter(_logging.BASIC_FORMAT))
    _logger.addHandler(_handler)

debug, info, error, log = _logger.debug, _logger.info, _logger.error, _logger.log
warn = warning = _logger.warning
fatal, vlog = _logger.critical, _logger.log
_calls_by_line: collections.Counter[tuple[str, int]] = collections.Counter()


def get_logger() -> _logging.Logger:
    """The logger."""
    return _logger


def set_verbosity(v: int | str) -> None:
    """Show only messages of this level and above."""
    _logger.setLevel(v)


def get_verbosity() -> int:
    """The lowest level that is shown."""
    return _logger.getEffectiveLevel()


def _earlier_calls() -> int:
    """How often the line that called this one's caller has done so before."""
    frame = sys._getframe(2)
    line = frame.f_code.co_filename, frame.f_lineno
    _calls_by_line[line] += 1
    return _calls_by_line[line] - 1


def log_if(level: int, msg: str, condition: object, *args: object) -> None:
    """Log if `condition` is true."""
    if condition:
        log(level, msg, *args)


def log_every_n(level: int, msg: str, n: int, *args: object) -> None:
    """Log the first call from a line, and every `n`th after it."""
    log_if(level, msg, _earlier_calls() % n == 0, *args)


def log_first_n(level: int, msg: str, n: int, *args: object) -> None:
    """Log the first `n` calls from a line."""
    log_if(level, msg, _earlier_calls() < n, *args)


def flush() -> None:
    """Hand buffered messages to the system."""
    for handler in _logger.handlers:
        handler.flush()
