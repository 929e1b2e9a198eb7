"""Assertions that fail at once if their values are known, and otherwise in a run."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from tinytf import dtypes, errors
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import control_dependencies, get_default_graph, name_scope
from tinytf._core.static_value import get_static_value
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name, either, rank_of
from tinytf._ops.control_flow import Assert, group, no_op, with_dependencies
from tinytf._values.operand import Operand
from tinytf.tensor_shape import dimension_value


def _comparison(default_name: str, symbol: str, compare: Any, op: Any) -> Callable[..., Any]:
    def function(
        x: Any,
        y: Any,
        data: Any = None,
        summarize: int | None = None,
        message: str | None = None,
        name: Name = None,
    ) -> Any:
        with name_scope(name, default_name, [x, y]):
            x = convert_to_tensor(x, name="x")
            y = convert_to_tensor(y, name="y", dtype_hint=x.dtype)
            holds = math_ops.reduce_all(op(x, y))
            heading = [message] if message else []
            complaint = f"Condition x {symbol} y did not hold element-wise:"
            known = [get_static_value(side) for side in (x, y)]
            if known[0] is not None and known[1] is not None and not np.all(compare(*known)):
                heads = [np.ravel(side)[: 3 if summarize is None else summarize] for side in known]
                text = " ".join([*heading, complaint, f"x = {heads[0]}, y = {heads[1]}"])
                raise errors.InvalidArgumentError(None, None, text)
            shown = [complaint, "x = ", x, "y = ", y] if data is None else list(data)
            return Assert(holds, [*heading, *shown], summarize)

    function.__name__ = function.__qualname__ = default_name
    function.__doc__ = f"An operation that fails unless `x {symbol} y` for all elements."
    return function


assert_equal = _comparison("assert_equal", "==", operator.eq, math_ops.equal)
assert_none_equal = _comparison("assert_none_equal", "!=", operator.ne, math_ops.not_equal)
assert_less = _comparison("assert_less", "<", operator.lt, math_ops.less)
assert_less_equal = _comparison("assert_less_equal", "<=", operator.le, math_ops.less_equal)
assert_greater = _comparison("assert_greater", ">", operator.gt, math_ops.greater)
assert_greater_equal = _comparison(
    "assert_greater_equal", ">=", operator.ge, math_ops.greater_equal
)


def _against_zero(default_name: str, symbol: str, check: Any) -> Callable[..., Any]:
    def function(
        x: Any,
        data: Any = None,
        summarize: int | None = None,
        message: str | None = None,
        name: Name = None,
    ) -> Any:
        return check(x, 0, data, summarize, message, name or default_name)

    function.__name__ = function.__qualname__ = default_name
    function.__doc__ = f"An operation that fails unless `x {symbol} 0` for all elements."
    return function


assert_positive = _against_zero("assert_positive", ">", assert_greater)
assert_negative = _against_zero("assert_negative", "<", assert_less)
assert_non_negative = _against_zero("assert_non_negative", ">=", assert_greater_equal)
assert_non_positive = _against_zero("assert_non_positive", "<=", assert_less_equal)


def assert_near(
    x: Any,
    y: Any,
    rtol: Any = None,
    atol: Any = None,
    data: Any = None,
    summarize: int | None = None,
    message: str | None = None,
    name: Name = None,
) -> Any:
    """Fails unless `abs(x - y) <= atol + rtol * abs(y)`. Both default to ten times the epsilon."""
    with name_scope(name, "assert_near", [x, y]):
        x = convert_to_tensor(x, name="x")
        y = convert_to_tensor(y, x.dtype, "y")
        default = 10 * float(np.finfo(x.dtype.real_dtype.as_numpy_dtype).eps)
        rtol, atol = (default if tolerance is None else tolerance for tolerance in (rtol, atol))
        holds = math_ops.reduce_all(math_ops.abs(x - y) <= math_ops.abs(y) * rtol + atol)
        shown = ["x and y are not near:", "x = ", x, "y = ", y] if data is None else list(data)
        return Assert(holds, [message] * bool(message) + shown, summarize)


def _rank_check(default_name: str, wording: str, compare: Any, op: Any) -> Callable[..., Any]:
    def function(
        x: Any,
        rank: Any,
        data: Any = None,
        summarize: int | None = None,
        message: str | None = None,
        name: Name = None,
    ) -> Any:
        with name_scope(name, default_name, [x]):
            x, rank = convert_to_tensor(x, name="x"), convert_to_tensor(rank, dtypes.int32, "rank")
            found, wanted = rank_of(x), get_static_value(rank)
            complaint = f"{message or ''} The tensor must have a rank {wording}".strip()
            if found is None or wanted is None:
                holds = math_ops.reduce_any(op(array_ops.rank(x), rank))
                shown = [complaint, rank, "but has the shape", array_ops.shape(x)]
                return Assert(holds, shown if data is None else data, summarize)
            if not np.any(compare(found, wanted)):
                raise ValueError(f"{complaint} {wanted}, but has the shape {x.shape}")
            return no_op("static_checks_determined_all_ok")

    function.__name__ = function.__qualname__ = default_name
    function.__doc__ = f"An operation that fails unless `x` has a rank {wording} `rank`."
    return function


assert_rank = _rank_check("assert_rank", "of", operator.eq, math_ops.equal)
assert_rank_at_least = _rank_check(
    "assert_rank_at_least", "of at least", operator.ge, math_ops.greater_equal
)


def assert_rank_in(
    x: Any,
    ranks: Any,
    data: Any = None,
    summarize: int | None = None,
    message: str | None = None,
    name: Name = None,
) -> Any:
    """An operation that fails unless the rank of `x` is one of `ranks`."""
    return assert_rank(x, list(ranks), data, summarize, message, name or "assert_rank_in")


def assert_scalar(tensor: Any, name: Name = None, message: str | None = None) -> Tensor:
    """`tensor`, which must be known to be a scalar."""
    tensor = convert_to_tensor(tensor, name=name)
    if rank_of(tensor) != 0:
        raise ValueError(f"{message or ''} Expected a scalar, not the shape {tensor.shape}".strip())
    return tensor


def assert_type(tensor: Any, tf_type: Any, message: str | None = None, name: Name = None) -> Any:
    """Raises TypeError unless `tensor` has the dtype; returns an operation that does nothing."""
    is_typed = isinstance(getattr(tensor, "dtype", None), dtypes.DType)
    tensor = tensor if is_typed else convert_to_tensor(tensor)
    found, wanted = tensor.dtype.base_dtype, dtypes.as_dtype(tf_type)
    if found != wanted:
        raise TypeError(f"{message or ''} Expected {wanted.name}, not {found.name}".strip())
    return no_op(name or "statically_determined_correct_type")


def assert_integer(x: Any, message: str | None = None, name: Name = None) -> Any:
    """Raises TypeError unless `x` holds integers; returns an operation that does nothing."""
    found = convert_to_tensor(x).dtype
    if not found.is_integer:
        raise TypeError(f"{message or ''} Expected integers, not {found.name}".strip())
    return no_op(name or "statically_determined_was_integer")


def assert_shapes(
    shapes: Any,
    data: Any = None,
    summarize: int | None = None,
    message: str | None = None,
    name: Name = None,
) -> Any:
    """Fails unless each tensor of some pairs has its shape, whose sizes may be names.

    A name stands for one size throughout. None or "." is any size, and a first `...` or "*" any
    leading axes.
    """
    named: dict[object, Any] = {}
    checks = []
    with name_scope(name, "assert_shapes"):
        for x, wanted in shapes.items() if isinstance(shapes, dict) else shapes:
            if wanted is None:
                continue
            x = convert_to_tensor(x) if not array_ops.is_tensor(x) else x
            sizes = [*wanted]
            is_open = bool(sizes) and str(sizes[0]) in ("Ellipsis", "*")
            sizes = sizes[is_open:]
            if rank_of(x) == 0 and len(sizes) == 1:
                x = array_ops.reshape(x, [1])
            check_rank = assert_rank_at_least if is_open else assert_rank
            checks.append(check_rank(x, len(sizes), data, summarize, message))
            for axis, size in enumerate(sizes, -len(sizes)):
                if size is None or (isinstance(size, str) and size == "."):
                    continue
                found = dimension_value(x.shape[axis])
                found = array_ops.shape(x)[axis] if found is None else found
                if isinstance(size, str):
                    size = int(size) if size.isdigit() else named.setdefault(size, found)
                if isinstance(size, Operand) or isinstance(found, Operand):
                    checks.append(assert_equal(found, size, data, summarize, message))
                elif size != found:
                    complaint = f"Axis {axis} of {x.shape} must have the size {size}, by {wanted}"
                    raise ValueError(f"{message or ''} {complaint}".strip())
        return group(checks)


def assert_same_float_dtype(tensors: Any = None, dtype: Any = None) -> dtypes.DType:
    """The floating-point dtype that `tensors` and `dtype` share; by default float32."""
    found = {tensor.dtype.base_dtype for tensor in tensors or () if tensor is not None}
    found |= set() if dtype is None else {dtypes.as_dtype(dtype)}
    if len(found) > 1 or not all(kind.is_floating for kind in found):
        raise ValueError(f"Expected one floating-point dtype, not {found}")
    return found.pop() if found else dtypes.float32


def assert_all_finite(
    t: Any = None, msg: Any = None, name: Name = None, x: Any = None, message: Any = None
) -> Tensor:
    """`x`, or an error in the run if it holds NaN or infinity."""
    x = either("x", x, "t", t)
    with name_scope(name, "VerifyFinite", [x]):
        x = convert_to_tensor(x, name="x")
        check = array_ops.check_numerics(x, either("message", message, "msg", msg))
        return with_dependencies([check], x)


def is_numeric_tensor(tensor: Any) -> bool:
    """Whether `tensor` is a tensor of numbers."""
    return isinstance(tensor, Operand) and (
        tensor.dtype.is_floating or tensor.dtype.is_integer or tensor.dtype.is_complex
    )


def is_non_decreasing(x: Any, name: Name = None) -> Tensor:
    """Whether no element, in row-major order, is less than the one before."""
    with name_scope(name, "is_non_decreasing", [x]):
        flat = array_ops.reshape(x, [-1])
        return math_ops.reduce_all(flat[:-1] <= flat[1:])


def is_strictly_increasing(x: Any, name: Name = None) -> Tensor:
    """Whether each element, in row-major order, is greater than the one before."""
    with name_scope(name, "is_strictly_increasing", [x]):
        flat = array_ops.reshape(x, [-1])
        return math_ops.reduce_all(flat[:-1] < flat[1:])


def add_check_numerics_ops() -> Any:
    """An operation that fails at the first float tensor of the graph that is not finite."""
    checks: list[Tensor] = []
    for operation in get_default_graph().get_operations():
        for output in operation.outputs:
            if not output.dtype.is_floating or output.dtype._is_ref_dtype:
                continue
            if operation._control_flow_context is not None:
                raise ValueError("add_check_numerics_ops cannot reach into a cond or while_loop")
            with control_dependencies(checks):
                checks = [array_ops.check_numerics(output, output.name)]
    return group(checks)
