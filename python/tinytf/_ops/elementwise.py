"""Casts, and math on each element."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.composite import IndexedSlices, SparseTensor
from tinytf._core.conversion import constant, convert_to_tensor
from tinytf._core.dispatch import takes_ragged
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops.arguments import Name, first_dtype, thin
from tinytf._values.operand import Operand


def _unary(op_type: str, doc: str, keeps_zero: bool = False) -> Callable[..., Any]:
    """A function of `x`, which may be sparse if the op `keeps_zero`."""

    def function(x: Any, name: Name = None) -> Any:
        if keeps_zero and isinstance(x, SparseTensor):
            return x.with_values(function(x.values, name))
        return getattr(raw_ops, op_type)(x=x, name=name)

    function.__name__ = function.__qualname__ = op_type
    function.__doc__ = doc
    return takes_ragged("unary")(function)


def _binary(op_type: str, doc: str, x_follows: bool = False) -> Callable[..., Tensor]:
    """A plain `y` gets the dtype of `x`; and if `x_follows`, a plain `x` that of `y`."""

    def function(x: Any, y: Any, name: Name = None) -> Tensor:
        op = getattr(raw_ops, op_type)
        if not x_follows or isinstance(x, Operand) or not isinstance(y, Operand):
            return op(x=x, y=y, name=name)
        with name_scope(name, op_type, [y]) as scope:
            return op(x=convert_to_tensor(x, name="x", dtype_hint=y.dtype), y=y, name=scope)

    function.__name__ = function.__qualname__ = op_type
    function.__doc__ = doc
    return takes_ragged("binary")(function)


acos = _unary("Acos", "The inverse cosine.")
acosh = _unary("Acosh", "The inverse hyperbolic cosine.")
asin = _unary("Asin", "The inverse sine.")
asinh = _unary("Asinh", "The inverse hyperbolic sine.")
atan = _unary("Atan", "The inverse tangent.")
atanh = _unary("Atanh", "The inverse hyperbolic tangent.")
ceil = _unary("Ceil", "Rounds up.")
cos = _unary("Cos", "The cosine.")
cosh = _unary("Cosh", "The hyperbolic cosine.")
digamma = _unary("Digamma", "The derivative of `lgamma`.")
erf = _unary("Erf", "The Gauss error function.", True)
erfc = _unary("Erfc", "`1 - erf(x)`.")
erfinv = _unary("Erfinv", "The inverse of `erf`.")
ndtri = _unary("Ndtri", "The quantile of the standard normal distribution.")
exp = _unary("Exp", "`e ** x`.")
expm1 = _unary("Expm1", "`exp(x) - 1`, accurate near zero.")
floor = _unary("Floor", "Rounds down.")
invert = _unary("Invert", "Flips each bit.")
is_finite = _unary("IsFinite", "Whether `x` is neither infinite nor NaN.")
is_inf = _unary("IsInf", "Whether `x` is infinite.")
is_nan = _unary("IsNan", "Whether `x` is NaN.")
lgamma = _unary("Lgamma", "The logarithm of the gamma function's magnitude.")
log = _unary("Log", "The natural logarithm.")
log1p = _unary("Log1p", "`log(1 + x)`, accurate near zero.")
logical_not = _unary("LogicalNot", "`not x`.")
negative = _unary("Neg", "`-x`.", True)
reciprocal = _unary("Reciprocal", "`1 / x`.")
rint = _unary("Rint", "The nearest whole number; halves go to the even one.")
rsqrt = _unary("Rsqrt", "`1 / sqrt(x)`.")
sigmoid = _unary("Sigmoid", "`1 / (1 + exp(-x))`.")
sign = _unary("Sign", "-1, 0 or 1; for a complex number, `x / abs(x)`.", True)
sin = _unary("Sin", "The sine.")
sinh = _unary("Sinh", "The hyperbolic sine.")
sqrt = _unary("Sqrt", "The square root.", True)
square = _unary("Square", "`x * x`.", True)
tan = _unary("Tan", "The tangent.")
tanh = _unary("Tanh", "The hyperbolic tangent.", True)

bitwise_and = _binary("BitwiseAnd", "The bits set in both.")
bitwise_or = _binary("BitwiseOr", "The bits set in either.")
bitwise_xor = _binary("BitwiseXor", "The bits set in just one.")
equal = _binary("Equal", "`x == y` for each element.")
floor_div = _binary("FloorDiv", "`x / y`, rounded down.")
floormod = mod = _binary("FloorMod", "The remainder with the sign of `y`.")
greater = _binary("Greater", "`x > y`.")
greater_equal = _binary("GreaterEqual", "`x >= y`.")
left_shift = _binary("LeftShift", "`x << y`.")
less = _binary("Less", "`x < y`.")
less_equal = _binary("LessEqual", "`x <= y`.")
logical_and = _binary("LogicalAnd", "`x and y`.")
logical_or = _binary("LogicalOr", "`x or y`.")
maximum = _binary("Maximum", "The larger of `x` and `y`.")
minimum = _binary("Minimum", "The smaller of `x` and `y`.")
multiply = _binary("Mul", "`x * y`.", x_follows=True)
not_equal = _binary("NotEqual", "`x != y` for each element.")
pow = _binary("Pow", "`x ** y`.", x_follows=True)
realdiv = _binary("RealDiv", "`x / y` for floats.")
right_shift = _binary("RightShift", "`x >> y`.")
squared_difference = _binary("SquaredDifference", "`(x - y) ** 2`.")
subtract = _binary("Sub", "`x - y`.")
truncatediv = _binary("TruncateDiv", "`x / y`, rounded toward zero.")
truncatemod = _binary("TruncateMod", "The remainder with the sign of `x`.")
multiply_no_nan = _binary("MulNoNan", "`x * y`, or 0 where `y` is 0, even if `x` is not finite.")
xdivy = _binary("Xdivy", "`x / y`, or 0 where `x` is 0.")
xlog1py = _binary("Xlog1py", "`x * log1p(y)`, or 0 where `x` is 0.")
xlogy = _binary("Xlogy", "`x * log(y)`, or 0 where `x` is 0.")
polygamma = thin("Polygamma", "a x", "The `a`th derivative of `digamma`.")
zeta = thin("Zeta", "x q", "The Hurwitz zeta function.")
atan2 = takes_ragged("binary")(thin("Atan2", "y x", "The angle of the point (x, y)."))
bitcast = thin("Bitcast", "input type", "The same bytes read as another dtype.")
softplus = takes_ragged("unary")(thin("Softplus", "features", "`log(1 + exp(features))`."))
softsign = takes_ragged("unary")(thin("Softsign", "features", "`features / (1 + abs(features))`."))


@takes_ragged("unary")
def cast(x: Any, dtype: Any, name: Name = None) -> Any:
    """`x` with another dtype. Floats become integers by dropping the fraction."""
    dtype = dtypes.as_dtype(dtype).base_dtype
    if isinstance(x, Tensor):
        return x if x.dtype is dtype else raw_ops.Cast(x=x, DstT=dtype, name=name)
    with name_scope(name, "Cast", [x]) as scope:
        if isinstance(x, SparseTensor):
            return x.with_values(cast(x.values, dtype, scope))
        if isinstance(x, IndexedSlices):
            return IndexedSlices(cast(x.values, dtype, scope), x.indices, x.dense_shape)
        return cast(convert_to_tensor(x, name="x"), dtype, scope)


def _cast_to(dtype: dtypes.DType, default_name: str) -> Callable[..., Any]:
    def function(x: Any, name: Name = default_name) -> Any:
        return cast(x, dtype, name)

    function.__doc__ = f"`x` cast to {dtype.name}."
    return function


to_float = _cast_to(dtypes.float32, "ToFloat")
to_double = _cast_to(dtypes.float64, "ToDouble")
to_int32 = _cast_to(dtypes.int32, "ToInt32")
to_int64 = _cast_to(dtypes.int64, "ToInt64")
to_bfloat16 = _cast_to(dtypes.bfloat16, "ToBFloat16")
to_complex64 = _cast_to(dtypes.complex64, "ToComplex64")
to_complex128 = _cast_to(dtypes.complex128, "ToComplex128")


@takes_ragged("unary")
def saturate_cast(value: Any, dtype: Any, name: Name = None) -> Tensor:
    """`value` clamped to the range of `dtype`, then cast."""
    with name_scope(name, "saturate_cast", [value]) as scope:
        value = convert_to_tensor(value, name="value")
        source, dtype = value.dtype.base_dtype, dtypes.as_dtype(dtype).base_dtype
        if source.is_complex:
            if dtype.is_complex:
                x, y = (saturate_cast(part(value), dtype.real_dtype) for part in (real, imag))
                return complex(x, y, scope)
            value, source = real(value), source.real_dtype
        target = dtype.real_dtype
        exact = int if source.is_integer and target.is_integer else float
        low = max(exact(source.min), exact(target.min))
        high = min(exact(source.max), exact(target.max))
        # A float may be infinite, so it is clamped even on its way to a wider one.
        if (low, high) != (exact(source.min), exact(source.max)) or source.is_floating:
            kind = source.as_numpy_dtype
            lowest, highest = kind(low), kind(high)
            # A float can round past an integer's limit.
            if source.is_floating and target.is_integer and int(highest) > int(target.max):
                highest = np.nextafter(highest, kind(0))
            value = raw_ops.ClipByValue(
                t=value, clip_value_min=lowest, clip_value_max=highest, name="clamp"
            )
        return cast(value, dtype, scope)


@takes_ragged("binary")
def add(x: Any, y: Any, name: Name = None) -> Tensor:
    """`x + y`. Strings are joined."""
    if isinstance(x, Tensor) and x.dtype.base_dtype is not dtypes.string:
        return raw_ops.AddV2(x=x, y=y, name=name or "Add")
    with name_scope(name, "Add", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        op = raw_ops.Add if x.dtype.base_dtype is dtypes.string else raw_ops.AddV2
        return op(x=x, y=y, name=scope)


@takes_ragged("each")
def add_n(inputs: Any, name: Name = None) -> Tensor:
    """The sum of tensors of one shape."""
    if isinstance(inputs, Operand) or inputs is None or not (inputs := list(inputs)):
        raise ValueError("add_n needs a list of at least one tensor")
    tensors = [convert_to_tensor(value) for value in inputs]
    if len(tensors) > 1:
        return raw_ops.AddN(inputs=tensors, name=name)
    return raw_ops.Identity(input=tensors[0], name=name) if name else tensors[0]


def accumulate_n(
    inputs: Any, shape: Any = None, tensor_dtype: Any = None, name: Name = None
) -> Tensor:
    """`add_n`, checked against `shape` and `tensor_dtype`."""
    total = add_n(inputs, name)
    total.set_shape(shape)
    if tensor_dtype is not None and total.dtype.base_dtype != tensor_dtype:
        raise TypeError(f"tensor_dtype is {tensor_dtype}, but the inputs are {total.dtype.name}")
    return total


def _same_dtype(x: Any, y: Any) -> tuple[Tensor, Tensor]:
    x = convert_to_tensor(x, name="x", dtype_hint=first_dtype(y))
    y = convert_to_tensor(y, name="y", dtype_hint=x.dtype)
    if x.dtype.base_dtype is not y.dtype.base_dtype:
        raise TypeError(f"x is {x.dtype.name}, but y is {y.dtype.name}: use tf.cast")
    return x, y


def _as_floats(x: Any, y: Any) -> tuple[Tensor, Tensor]:
    x, y = _same_dtype(x, y)
    if not x.dtype.is_integer:
        return x, y
    wide = dtypes.float64 if x.dtype.size > 2 else dtypes.float32
    return cast(x, wide), cast(y, wide)


@takes_ragged("binary")
def truediv(x: Any, y: Any, name: Name = None) -> Tensor:
    """`x / y`. Integers are divided as floats."""
    with name_scope(name, "truediv", [x, y]) as scope:
        x, y = _as_floats(x, y)
        return raw_ops.RealDiv(x=x, y=y, name=scope)


def divide(x: Any, y: Any, name: Name = None) -> Tensor:
    """`x / y`, as Python 3 divides."""
    return truediv(x, y, name)


@takes_ragged("binary")
def div(x: Any, y: Any, name: Name = None) -> Tensor:
    """`x / y`, as Python 2 divides: integers round down."""
    with name_scope(name, "div", [x, y]) as scope:
        x, y = _same_dtype(x, y)
        op = raw_ops.FloorDiv if x.dtype.is_integer else raw_ops.RealDiv
        return op(x=x, y=y, name=scope)


@takes_ragged("binary")
def floordiv(x: Any, y: Any, name: Name = None) -> Tensor:
    """`x // y`."""
    return raw_ops.FloorDiv(x=x, y=y, name=name or "floordiv")


@takes_ragged("binary")
def div_no_nan(x: Any, y: Any, name: Name = None) -> Tensor:
    """`x / y`, or 0 where `y` is 0."""
    with name_scope(name, "div_no_nan", [x, y]) as scope:
        x, y = _as_floats(x, y)
        return raw_ops.DivNoNan(x=x, y=y, name=scope)


divide_no_nan = div_no_nan


@takes_ragged("unary")
def reciprocal_no_nan(x: Any, name: Name = None) -> Tensor:
    """`1 / x`, or 0 where `x` is 0."""
    with name_scope(name, "reciprocal_no_nan", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        return raw_ops.DivNoNan(x=constant(1, x.dtype.base_dtype, name="one"), y=x, name=scope)


@takes_ragged("binary")
def scalar_mul(scalar: Any, x: Any, name: Name = None) -> Any:
    """`scalar * x`, where `x` may be `IndexedSlices`."""
    scalar = convert_to_tensor(scalar, getattr(x, "dtype", None), "scalar")
    if scalar._sizes() != []:
        raise ValueError(f"scalar must have the shape (), not {scalar.shape}")
    if isinstance(x, IndexedSlices):
        return IndexedSlices(multiply(scalar, x.values, name), x.indices, x.dense_shape)
    return multiply(scalar, x, name)


def logical_xor(x: Any, y: Any, name: Name = "LogicalXor") -> Tensor:
    """Whether just one of `x` and `y` is true."""
    return logical_and(logical_or(x, y), logical_not(logical_and(x, y)), name)


@takes_ragged("unary")
def abs(x: Any, name: Name = None) -> Any:
    """The magnitude."""
    if isinstance(x, SparseTensor):
        return x.with_values(abs(x.values, name))
    with name_scope(name, "Abs", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        if x.dtype.is_complex:
            return raw_ops.ComplexAbs(x=x, Tout=x.dtype.real_dtype, name=scope)
        return raw_ops.Abs(x=x, name=scope)


@takes_ragged("unary")
def round(x: Any, name: Name = None) -> Tensor:
    """The nearest whole number; halves go to the even one."""
    x = convert_to_tensor(x, name="x")
    return x if x.dtype.is_integer else raw_ops.Round(x=x, name=name)


@takes_ragged("unary")
def log_sigmoid(x: Any, name: Name = None) -> Tensor:
    """`log(sigmoid(x))`, without overflow."""
    with name_scope(name, "LogSigmoid", [x]) as scope:
        return negative(softplus(-convert_to_tensor(x, name="x")), scope)


def polyval(coeffs: Any, x: Any, name: Name = None) -> Tensor:
    """The polynomial with a list of coefficients, highest power first, at `x`."""
    if not isinstance(coeffs, list):
        raise ValueError(f"coeffs must be a list, not a {type(coeffs).__name__}")
    with name_scope(name, "polyval", [coeffs, x]):
        x = convert_to_tensor(x, name="x")
        total = convert_to_tensor(coeffs[0]) if coeffs else raw_ops.ZerosLike(x=x)
        for coefficient in coeffs[1:]:
            total = total * x + coefficient
        return total


@takes_ragged("binary")
def complex(real: Any, imag: Any, name: Name = None) -> Tensor:
    """Complex numbers from their two parts."""
    real, imag = convert_to_tensor(real, name="real"), convert_to_tensor(imag, name="imag")
    dtype = dtypes.complex128 if real.dtype.base_dtype is dtypes.float64 else dtypes.complex64
    return raw_ops.Complex(real=real, imag=imag, Tout=dtype, name=name)


@takes_ragged("unary")
def real(input: Any, name: Name = None) -> Tensor:
    """The real part."""
    with name_scope(name, "Real", [input]) as scope:
        input = convert_to_tensor(input, name="input")
        if not input.dtype.is_complex:
            return input
        return raw_ops.Real(input=input, Tout=input.dtype.real_dtype, name=scope)


@takes_ragged("unary")
def imag(input: Any, name: Name = None) -> Tensor:
    """The imaginary part."""
    with name_scope(name, "Imag", [input]) as scope:
        input = convert_to_tensor(input, name="input")
        if not input.dtype.is_complex:
            return raw_ops.ZerosLike(x=input)
        return raw_ops.Imag(input=input, Tout=input.dtype.real_dtype, name=scope)


@takes_ragged("unary")
def angle(input: Any, name: Name = None) -> Tensor:
    """The angle in the complex plane."""
    with name_scope(name, "Angle", [input]) as scope:
        input = convert_to_tensor(input, name="input")
        if not input.dtype.is_complex:
            return cast(input < 0, input.dtype) * 3.141592653589793
        return raw_ops.Angle(input=input, Tout=input.dtype.real_dtype, name=scope)


@takes_ragged("unary")
def conj(x: Any, name: Name = None) -> Tensor:
    """The complex conjugate."""
    x = convert_to_tensor(x, name="x")
    if x.dtype.is_floating or x.dtype.is_integer:
        return x
    return raw_ops.Conj(input=x, name=name)


bessel_i0 = thin("BesselI0", "x", "The modified Bessel function of order 0.")
bessel_i1 = thin("BesselI1", "x", "The modified Bessel function of order 1.")
bessel_i0e = thin("BesselI0e", "x", "`bessel_i0(x) / exp(abs(x))`.")
bessel_i1e = thin("BesselI1e", "x", "`bessel_i1(x) / exp(abs(x))`.")
