"""Assertions, which take no `data` in version 2."""

from __future__ import annotations

from typing import Any

from tinytf._ops import checks
from tinytf._ops.arguments import Name
from tinytf._v2.adapting import adapted

_PAIR, _SINGLE = "x y | message summarize name", "x | message summarize name"

assert_equal = adapted(checks.assert_equal, _PAIR)
assert_greater = adapted(checks.assert_greater, _PAIR)
assert_greater_equal = adapted(checks.assert_greater_equal, _PAIR)
assert_less = adapted(checks.assert_less, _PAIR)
assert_less_equal = adapted(checks.assert_less_equal, _PAIR)
assert_none_equal = adapted(checks.assert_none_equal, "x y | summarize message name")
assert_near = adapted(checks.assert_near, "x y | rtol atol message summarize name")
assert_negative = adapted(checks.assert_negative, _SINGLE)
assert_non_negative = adapted(checks.assert_non_negative, _SINGLE)
assert_non_positive = adapted(checks.assert_non_positive, _SINGLE)
assert_positive = adapted(checks.assert_positive, _SINGLE)
assert_rank = adapted(checks.assert_rank, "x rank | message name")
assert_rank_at_least = adapted(checks.assert_rank_at_least, "x rank | message name")
assert_rank_in = adapted(checks.assert_rank_in, "x ranks | message name")
assert_all_finite = adapted(checks.assert_all_finite, "x message | name")


def assert_scalar(tensor: Any, message: str | None = None, name: Name = None) -> None:
    """Raises ValueError unless `tensor` is known to be a scalar."""
    checks.assert_scalar(tensor, name, message)
