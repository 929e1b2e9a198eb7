# Written by scripts/write_stubs.py.
from tinytf._client.devices import get_log_device_placement, set_log_device_placement
from tinytf._v2.checks import assert_all_finite, assert_equal, assert_greater, assert_greater_equal, assert_less, assert_less_equal, assert_near, assert_negative, assert_non_negative, assert_non_positive, assert_none_equal, assert_positive, assert_rank, assert_rank_at_least, assert_rank_in, assert_scalar
from tinytf._ops.checks import assert_integer, assert_same_float_dtype, assert_shapes, assert_type, is_numeric_tensor
from tinytf._ops.control_flow import Assert
from tinytf._ops.shapes import check_numerics
from tinytf._v2.settings import disable_traceback_filtering
__all__ = ['get_log_device_placement', 'set_log_device_placement', 'assert_all_finite', 'assert_equal', 'assert_greater', 'assert_greater_equal', 'assert_integer', 'assert_less', 'assert_less_equal', 'assert_near', 'assert_negative', 'assert_non_negative', 'assert_non_positive', 'assert_none_equal', 'assert_positive', 'assert_rank', 'assert_rank_at_least', 'assert_rank_in', 'assert_same_float_dtype', 'assert_scalar', 'assert_shapes', 'assert_type', 'is_numeric_tensor', 'Assert', 'check_numerics', 'disable_traceback_filtering']
