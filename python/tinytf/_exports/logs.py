"""The logger, whose import adds a handler."""

from tinytf.logging import get_logger

__all__ = ["get_logger"]
