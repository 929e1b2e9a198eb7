"""Which Keras's meaning a name has, where its versions disagree.

1 is Keras up to 2.2 and TensorFlow 1's `tf.keras`, 2 is `tf_keras`, and 3 is Keras 3. A layer takes
its meanings when it is constructed, and keeps them as options.
"""

from __future__ import annotations

import contextlib
import contextvars
from collections.abc import Iterator
from typing import Any, NamedTuple

from tinytf import _modes

_spoken: contextvars.ContextVar[int | None] = contextvars.ContextVar("dialect", default=None)


class Release(int):
    """Keras 3's dialect, as a file of one release speaks it."""

    numbers: tuple[int, ...]

    @classmethod
    def of(cls, numbers: tuple[int, ...]) -> Release:
        release = cls(3)
        release.numbers = numbers
        return release


class Since(NamedTuple):
    """A default that changed in a release of Keras 3. Programs get the newer one."""

    release: tuple[int, int]
    newer: object
    older: object


def current() -> int:
    """The dialect of the file that is being read, or else of the program."""
    return _spoken.get() or _modes.keras_dialect


@contextlib.contextmanager
def speaking(dialect: int) -> Iterator[None]:
    """A context whose new layers have the meanings of `dialect`."""
    token = _spoken.set(dialect)
    try:
        yield
    finally:
        _spoken.reset(token)


class Meanings(NamedTuple):
    """An option's default in each dialect. `is_own` says that Keras has no such option."""

    defaults: tuple[object, object, object]
    is_own: bool

    @property
    def now(self) -> Any:
        """The default in the current dialect."""
        default, dialect = self.defaults[current() - 1], current()
        if not isinstance(default, Since):
            return default
        is_older = isinstance(dialect, Release) and dialect.numbers < default.release
        return default.older if is_older else default.newer


def by_dialect(one: object, two: object, three: object, *, is_own: bool = False) -> Any:
    """The default of a layer's option that depends on the dialect."""
    return Meanings((one, two, three), is_own)
