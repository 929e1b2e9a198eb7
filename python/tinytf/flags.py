"""Command-line flags: those of absl, which the extra `flags` installs."""

import sys
from typing import Any

try:
    from absl import flags as _flags
except ImportError as error:
    raise ImportError("tinytf.flags needs absl-py: pip install 'tinytf[flags]'") from error


class _ParsingOnRead:
    """absl's flag values, parsed from `sys.argv` on the first read if `app.run` has not done it."""

    def __getattr__(self, name: str) -> Any:
        if name in _flags.FLAGS and not _flags.FLAGS.is_parsed():
            _flags.FLAGS(sys.argv, known_only=True)
        return getattr(_flags.FLAGS, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(_flags.FLAGS, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(_flags.FLAGS, name)

    def __getitem__(self, name: str) -> Any:
        return _flags.FLAGS[name]

    def __iter__(self) -> Any:
        return iter(_flags.FLAGS)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return _flags.FLAGS(*args, **kwargs)


FLAGS = _ParsingOnRead()


def __getattr__(name: str) -> Any:
    return getattr(_flags, name)
