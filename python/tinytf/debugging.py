"""Checks that run with the graph."""

from tinytf._names import export as _export

_NAMES = """
_client.devices: get_log_device_placement set_log_device_placement
_ops.checks: assert_all_finite assert_equal assert_greater assert_greater_equal assert_integer
    assert_less assert_less_equal assert_near assert_negative assert_non_negative
    assert_non_positive assert_none_equal assert_positive assert_rank assert_rank_at_least
    assert_rank_in assert_same_float_dtype assert_scalar assert_shapes assert_type is_non_decreasing
    is_numeric_tensor is_strictly_increasing
_ops.control_flow: Assert
_ops.elementwise: is_finite is_inf is_nan
_ops.shapes: check_numerics
_v2.settings: disable_traceback_filtering
"""
_export(globals(), _NAMES)
