"""Messages on standard error, through the standard logger called `tensorflow`."""

from __future__ import annotations

import logging as _logging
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
    "get_logger",
    "get_verbosity",
    "info",
    "log",
    "set_verbosity",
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
fatal = _logger.critical


def get_logger() -> _logging.Logger:
    """The logger."""
    return _logger


def set_verbosity(v: int | str) -> None:
    """Show only messages of this level and above."""
    _logger.setLevel(v)


def get_verbosity() -> int:
    """The lowest level that is shown."""
    return _logger.getEffectiveLevel()
