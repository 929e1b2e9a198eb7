"""Calling Python from a graph."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from tinytf import _native, _pickles, dtypes, errors
from tinytf._core import raw_ops
from tinytf._core.scopes import context_of

_tokens = itertools.count()

_ERROR_CLASSES: list[tuple[Any, type[errors.OpError]]] = [
    ((ValueError, TypeError), errors.InvalidArgumentError),
    (StopIteration, errors.OutOfRangeError),
    (MemoryError, errors.ResourceExhaustedError),
    (NotImplementedError, errors.UnimplementedError),
    (Exception, errors.UnknownError),
]


def _as_value(result: Any, declared: dtypes.DType) -> _native.Value:
    is_text = declared == dtypes.string and not isinstance(result, (np.ndarray, np.generic))
    array = np.asarray(result, object if is_text else None)
    if array.dtype.kind in "USO":
        texts = [text.encode() if isinstance(text, str) else text for text in array.flat]
        if not all(isinstance(text, bytes) for text in texts):
            raise errors.InternalError(
                None, None, f"The function returned {result!r:.80}, not {declared.name} values"
            )
        array = np.array(texts, object).reshape(array.shape)
    return _native.Value(array, dtypes.as_dtype(array.dtype).as_datatype_enum)


class _PythonCall(_pickles.Stored):
    """What a session calls with the inputs' values. A class, so that a graph can be pickled."""

    def __init__(self, function: Callable[..., Any], result_dtypes: list[dtypes.DType]) -> None:
        self.function, self.result_dtypes = function, result_dtypes

    def __call__(self, arrays: list[Any]) -> list[_native.Value]:
        try:
            result = self.function(*[array[()] if array.ndim == 0 else array for array in arrays])
        except errors.OpError:
            raise
        except Exception as error:
            kind = next(kind for raised, kind in _ERROR_CLASSES if isinstance(error, raised))
            raise kind(None, None, f"{type(error).__name__}: {error}") from error
        if not isinstance(result, (list, tuple)):
            result = [] if result is None else [result]
        if len(result) != len(self.result_dtypes):
            raise errors.InvalidArgumentError(
                None,
                None,
                f"The function returned {len(result)} values, but Tout lists "
                f"{len(self.result_dtypes)}",
            )
        return [_as_value(*pair) for pair in zip(result, self.result_dtypes, strict=True)]


def py_func(
    func: Callable[..., Any], inp: Any, Tout: Any, stateful: bool = True, name: str | None = None
) -> Any:
    """The results of `func` on the values of `inp`, as tensors of `Tout` and unknown shape.

    `func` takes and returns numpy arrays. It is not stored in a `GraphDef`.
    """
    if not callable(func):
        raise ValueError(f"func must be a function, not {func!r}")
    is_list = isinstance(Tout, (list, tuple))
    result_dtypes = [dtypes.as_dtype(dtype) for dtype in (Tout if is_list else [Tout])]
    functions = context_of([inp])._python_functions
    token = next(token for n in _tokens if (token := f"pyfunc_{n}") not in functions)
    functions[token] = _PythonCall(func, result_dtypes)
    call = raw_ops.PyFunc if stateful else raw_ops.PyFuncStateless
    results = call(input=inp, token=token, Tout=result_dtypes, name=name)
    return results if is_list else results[0]
