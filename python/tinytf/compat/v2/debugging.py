"""Checks of values, ranks and dtypes."""

from tinytf._names import export as _export

_NAMES = """
like: debugging
without: is_finite is_inf is_nan is_non_decreasing is_strictly_increasing
_v2.checks: assert_all_finite assert_equal assert_greater assert_greater_equal assert_less
    assert_less_equal assert_near assert_negative assert_non_negative assert_non_positive
    assert_none_equal assert_positive assert_rank assert_rank_at_least assert_rank_in assert_scalar
"""
_export(globals(), _NAMES)
