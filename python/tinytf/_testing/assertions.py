"""Assertions on arrays, tensors, messages and errors."""

from __future__ import annotations

import contextlib
import operator
import re
import unittest
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any

import numpy as np

from tinytf import dtypes, errors
from tinytf._values.device_spec import DeviceSpec
from tinytf._values.likes import DTypeLike
from tinytf.tensor_shape import as_shape

Message = str | None


def _as_mapping(value: Any) -> Any:
    return value._asdict() if hasattr(value, "_asdict") else value


def _bound(compare: Callable[[Any, Any], Any], doc: str) -> Callable[..., None]:
    def check(self: Assertions, a: object, comparison_target: object) -> None:
        values = self._array(a)
        if not np.all(compare(values, self._array(comparison_target))):
            self.fail(f"Not all of {values!r} are {doc} {comparison_target!r}")

    check.__doc__ = f"Every element is {doc} the target."
    return check


class Assertions(unittest.TestCase):
    """Each takes tensors as well as their values."""

    # Names that Python 3.12 dropped, and that tests of TensorFlow 1's time use.
    assertEquals = unittest.TestCase.assertEqual
    assertAlmostEquals = unittest.TestCase.assertAlmostEqual
    assertItemsEqual = unittest.TestCase.assertCountEqual
    assertRaisesRegexp = unittest.TestCase.assertRaisesRegex
    assertRegexpMatches = unittest.TestCase.assertRegex

    def _evaluated(self, value: Any) -> Any:
        """`value`, with its tensors replaced by their values."""
        raise NotImplementedError

    def _array(self, value: object) -> np.ndarray:
        return np.asarray(self._evaluated(value))

    def _pairs(self, a: Any, b: Any, path: str) -> Iterator[tuple[np.ndarray, np.ndarray, str]]:
        """The arrays of the same shape that two structures have at each path."""
        a, b = _as_mapping(a), _as_mapping(b)
        if isinstance(a, Mapping) or isinstance(b, Mapping):
            if not (isinstance(a, Mapping) and isinstance(b, Mapping)):
                raise ValueError(f"Cannot compare a dict with something else{path}")
            self.assertCountEqual(a, b, f"The keys differ{path}")
            for key in a:
                yield from self._pairs(a[key], b[key], f"{path} at {key!r}")
            return
        if isinstance(a, (list, tuple)) and not all(map(np.isscalar, a)) and isinstance(b, Sized):
            self.assertEqual(len(a), len(b), f"The lengths differ{path}")
            for index, (left, right) in enumerate(zip(a, b, strict=True)):  # type: ignore[call-overload]
                yield from self._pairs(left, right, f"{path} at {index}")
            return
        a, b = np.asarray(a), np.asarray(b)
        self.assertEqual(a.shape, b.shape, f"The shapes differ{path}")
        yield a, b, path

    def assertAllClose(
        self, a: object, b: object, rtol: float = 1e-6, atol: float = 1e-6, msg: Message = None
    ) -> None:
        """Two structures of arrays have the same shapes and nearly the same elements."""
        a, b = self._evaluated((a, b))
        for left, right, path in self._pairs(a, b, f": {msg}" if msg else ""):
            wide = (x.astype("f4") if x.dtype.name == "bfloat16" else x for x in (left, right))
            np.testing.assert_allclose(*wide, rtol, atol, err_msg=path)  # type: ignore[call-overload]

    def assertAllCloseAccordingToType(
        self,
        a: object,
        b: object,
        rtol: float = 1e-6,
        atol: float = 1e-6,
        float_rtol: float = 1e-6,
        float_atol: float = 1e-6,
        half_rtol: float = 1e-3,
        half_atol: float = 1e-3,
        bfloat16_rtol: float = 1e-2,
        bfloat16_atol: float = 1e-2,
        msg: Message = None,
    ) -> None:
        """`assertAllClose`, with the tolerances of the coarser dtype."""
        single = float_rtol, float_atol
        by_dtype = {"float32": single, "complex64": single, "float16": (half_rtol, half_atol)}
        by_dtype["bfloat16"] = bfloat16_rtol, bfloat16_atol
        arrays = [np.asarray(side) for side in self._evaluated((a, b))]
        for array in arrays:
            relative, absolute = by_dtype.get(array.dtype.name, (0, 0))
            rtol, atol = max(rtol, relative), max(atol, absolute)
        self.assertAllClose(arrays[0], arrays[1], rtol, atol, msg)

    def assertAllEqual(self, a: object, b: object, msg: Message = None) -> None:
        """Two arrays have the same shape and elements. Text equals its bytes, and NaN itself."""
        left, right = (np.asarray(side) for side in self._evaluated((a, b)))
        self.assertEqual(left.shape, right.shape, f"The shapes differ: {msg or ''}")
        if {left.dtype.kind, right.dtype.kind} & set("OSU"):
            encoded = np.frompyfunc(lambda x: x.encode() if isinstance(x, str) else x, 1, 1)
            left, right = encoded(left), encoded(right)
        np.testing.assert_array_equal(left, right, msg or "")

    def assertNotAllClose(
        self, a: object, b: object, rtol: float = 1e-6, atol: float = 1e-6, msg: Message = None
    ) -> None:
        """`assertAllClose` would fail."""
        with self.assertRaises(AssertionError, msg=msg or "The values are close"):
            self.assertAllClose(a, b, rtol, atol)

    def assertNotAllEqual(self, a: object, b: object, msg: Message = None) -> None:
        """`assertAllEqual` would fail."""
        with self.assertRaises(AssertionError, msg=msg or "The values are equal"):
            self.assertAllEqual(a, b)

    def assertNear(self, f1: float, f2: float, err: float, msg: Message = None) -> None:
        """Two numbers differ by at most `err`."""
        f1, f2 = self._evaluated((f1, f2))
        self.assertTrue(f1 == f2 or abs(f1 - f2) <= err, f"{f1} != {f2} +/- {err} {msg or ''}")

    def assertArrayNear(
        self, farray1: Sequence[float], farray2: Sequence[float], err: float, msg: Message = None
    ) -> None:
        """`assertNear` for each pair of elements."""
        self.assertAllClose(farray1, farray2, 0, err, msg)

    def assertNDArrayNear(
        self, ndarray1: object, ndarray2: object, err: float, msg: Message = None
    ) -> None:
        """The norm of the difference is less than `err`."""
        self.assertLess(np.linalg.norm(self._array(ndarray1) - self._array(ndarray2)), err, msg)

    assertAllGreater = _bound(operator.gt, "greater than")
    assertAllGreaterEqual = _bound(operator.ge, "at least")
    assertAllLess = _bound(operator.lt, "less than")
    assertAllLessEqual = _bound(operator.le, "at most")

    def assertAllInRange(
        self,
        target: object,
        lower_bound: float,
        upper_bound: float,
        open_lower_bound: bool = False,
        open_upper_bound: bool = False,
    ) -> None:
        """Every element lies between the bounds."""
        values = self._array(target)
        above = self.assertAllGreater if open_lower_bound else self.assertAllGreaterEqual
        below = self.assertAllLess if open_upper_bound else self.assertAllLessEqual
        above(values, lower_bound)
        below(values, upper_bound)

    def assertAllInSet(self, target: object, expected_set: Iterable[object]) -> None:
        """Every element is one of a set."""
        self.assertEmpty(np.setdiff1d(self._array(target), list(expected_set)))

    def assertDTypeEqual(self, target: object, expected_dtype: DTypeLike) -> None:
        """An array or tensor has a dtype."""
        self.assertEqual(dtypes.as_dtype(self._array(target).dtype), expected_dtype)

    def assertShapeEqual(self, input_a: Any, input_b: Any, msg: Message = None) -> None:
        """Two arrays or tensors have the same shape."""
        self.assertEqual(*(as_shape(x.shape).as_list() for x in (input_a, input_b)), msg)  # type: ignore[call-arg]

    def assertDeviceEqual(self, device1: str, device2: str, msg: Message = None) -> None:
        """Two names mean the same device."""
        first, second = (DeviceSpec.from_string(name).to_string() for name in (device1, device2))
        self.assertEqual(first, second, msg)

    def assertProtoEquals(
        self,
        expected_message_maybe_ascii: Any,
        validate_message: Any,
        msg: Message = None,
        relative_tolerance: float | None = None,
    ) -> None:
        """A message equals another, or the one that a text describes."""
        if relative_tolerance is not None:
            raise NotImplementedError("Compare the fields with assertAllClose instead")
        from google.protobuf import text_format

        expected = expected_message_maybe_ascii
        if isinstance(expected, (str, bytes)):
            expected = text_format.Parse(expected, type(validate_message)())
        self.assertEqual(str(expected), str(validate_message), msg)

    @contextlib.contextmanager
    def assertRaisesWithPredicateMatch(
        self,
        exception_type: type[BaseException],
        expected_err_re_or_predicate: str | Callable[[BaseException], object],
    ) -> Iterator[None]:
        """A context that must raise an error that fits a pattern, or a function."""
        wanted = expected_err_re_or_predicate
        with self.assertRaises(exception_type) as caught:
            yield
        error = caught.exception
        if not (wanted(error) if callable(wanted) else re.search(wanted, str(error))):
            self.fail(f"{error!r} does not fit {wanted!r}")

    def assertRaisesOpError(
        self, expected_err_re_or_predicate: str | Callable[[BaseException], object]
    ) -> contextlib.AbstractContextManager[None]:
        """`assertRaisesWithPredicateMatch` for an `OpError`."""
        return self.assertRaisesWithPredicateMatch(errors.OpError, expected_err_re_or_predicate)

    def assertLen(self, container: Sized, expected_len: int, msg: Message = None) -> None:
        """A container has so many items."""
        self.assertEqual(len(container), expected_len, msg or f"in {container!r}")

    def assertEmpty(self, container: Sized, msg: Message = None) -> None:
        """A container has no items."""
        self.assertLen(container, 0, msg)

    def assertNotEmpty(self, container: Sized, msg: Message = None) -> None:
        """A container has items."""
        self.assertGreater(len(container), 0, msg)

    def assertBetween(self, value: float, minv: float, maxv: float, msg: Message = None) -> None:
        """A value lies between two others, or is one of them."""
        self.assertTrue(minv <= value <= maxv, msg or f"{value} is not in [{minv}, {maxv}]")

    def assertSameElements(
        self, expected_seq: Collection[object], actual_seq: Collection[object], msg: Message = None
    ) -> None:
        """Two sequences have the same items, in any order and number."""
        pairs = (expected_seq, actual_seq), (actual_seq, expected_seq)
        self.assertEqual([x for one, other in pairs for x in one if x not in other], [], msg)

    def assertStartsWith(self, actual: str, expected_start: str, msg: Message = None) -> None:
        """A text starts with another."""
        self.assertEqual(actual[: len(expected_start)], expected_start, msg)

    def assertEndsWith(self, actual: str, expected_end: str, msg: Message = None) -> None:
        """A text ends with another."""
        self.assertTrue(actual.endswith(expected_end), msg or f"{actual!r} ends otherwise")
