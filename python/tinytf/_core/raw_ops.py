"""One function for each row of the op table, made on first use."""

# Not by name: `Any` is also an op.
import typing

from tinytf import _native
from tinytf._core.op_call import op_function
from tinytf._spelling import did_you_mean as _did_you_mean


def __getattr__(name: str) -> typing.Callable[..., typing.Any]:
    function = op_function(name)
    if function is None:
        hint = "" if name.startswith("_") else _did_you_mean(name, __dir__())
        raise AttributeError(
            f"tinytf has no op named {name!r}; docs/ops.md lists those it has{hint}"
        )
    globals()[name] = function
    return function


def __dir__() -> list[str]:
    return [name for name in _native.op_names() if not name.startswith("_")]
