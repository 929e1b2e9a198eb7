"""The errors that running a graph raises, one class for each status code."""

from __future__ import annotations

from typing import Any

OK = 0
CANCELLED = 1
UNKNOWN = 2
INVALID_ARGUMENT = 3
DEADLINE_EXCEEDED = 4
NOT_FOUND = 5
ALREADY_EXISTS = 6
PERMISSION_DENIED = 7
RESOURCE_EXHAUSTED = 8
FAILED_PRECONDITION = 9
ABORTED = 10
OUT_OF_RANGE = 11
UNIMPLEMENTED = 12
INTERNAL = 13
UNAVAILABLE = 14
DATA_LOSS = 15
UNAUTHENTICATED = 16

_CLASS_BY_CODE: dict[int, type[OpError]] = {}


class OpError(Exception):
    """An op failed. `op` is the `Operation`, when the error comes from a `Session`."""

    _code = UNKNOWN

    def __init_subclass__(cls, code: int | None = None) -> None:
        if code is not None:
            cls._code = code
            _CLASS_BY_CODE[code] = cls

    def __init__(
        self, node_def: Any, op: Any, message: str, error_code: int | None = None, *args: Any
    ) -> None:
        super().__init__(message)
        self._node_def = node_def
        self._node_name: str | None = None
        self.op = op
        self.message = message
        self.error_code = self._code if error_code is None else error_code

    @property
    def node_def(self) -> Any:
        """The `NodeDef` of the op that failed, if known."""
        if self._node_def is None and self.op is not None:
            return self.op.node_def
        return self._node_def

    def __str__(self) -> str:
        return self.message

    def __reduce__(self) -> tuple[Any, ...]:
        # The operation would take its whole graph along.
        return type(self), (self.node_def, None, self.message, self.error_code)


class CancelledError(OpError, code=CANCELLED):
    """The run was cancelled, for example by closing its session."""


class UnknownError(OpError, code=UNKNOWN):
    """A failure that fits no other class."""


class InvalidArgumentError(OpError, code=INVALID_ARGUMENT):
    """An op got a value, shape or attribute that it cannot take."""


class DeadlineExceededError(OpError, code=DEADLINE_EXCEEDED):
    """The run took longer than its time-out."""


class NotFoundError(OpError, code=NOT_FOUND):
    """A file, key, function or op type does not exist."""


class AlreadyExistsError(OpError, code=ALREADY_EXISTS):
    """What was to be created exists already."""


class PermissionDeniedError(OpError, code=PERMISSION_DENIED):
    """The system, or a loaded model's sandbox, refused."""


class ResourceExhaustedError(OpError, code=RESOURCE_EXHAUSTED):
    """Memory or disk space ran out, or a limit was passed."""


class FailedPreconditionError(OpError, code=FAILED_PRECONDITION):
    """State was not ready, such as a variable that was never initialised."""


class AbortedError(OpError, code=ABORTED):
    """A concurrent action cut the operation short."""


class OutOfRangeError(OpError, code=OUT_OF_RANGE):
    """An iterator or file has no more elements."""


class UnimplementedError(OpError, code=UNIMPLEMENTED):
    """A valid request that tinytf does not support."""


class InternalError(OpError, code=INTERNAL):
    """A bug in tinytf."""


class UnavailableError(OpError, code=UNAVAILABLE):
    """A server cannot be reached."""


class DataLossError(OpError, code=DATA_LOSS):
    """A file is cut off or corrupt."""


class UnauthenticatedError(OpError, code=UNAUTHENTICATED):
    """A server did not accept the credentials."""


def exception_type_from_error_code(error_code: int) -> type[OpError]:
    """The class for a status code."""
    return _CLASS_BY_CODE[error_code]


def error_code_from_exception_type(cls: type[OpError]) -> int:
    """The status code of a class."""
    return cls._code


def _from_status(code: int, message: str, node_name: str | None) -> OpError:
    error = _CLASS_BY_CODE[code](None, None, message)
    error._node_name = node_name
    return error


def _adopt_panics(panic: Any) -> None:
    """Turn the class of Rust's panics, a `BaseException`, into an `InternalError`."""

    def describe(self: OpError, cause: str) -> None:
        OpError.__init__(self, None, None, f"A bug in tinytf, please report it: {cause}")

    # Python lets a class change its first base only to one of the same memory layout.
    panic.__bases__ = RuntimeError, InternalError
    panic.__init__, panic.__str__ = describe, OpError.__str__
    panic.__reduce__ = lambda self: (InternalError, (None, None, self.message))


class InaccessibleTensorError(ValueError):
    """A fetch is inside a `cond` or `while_loop`, or is marked as not fetchable."""
