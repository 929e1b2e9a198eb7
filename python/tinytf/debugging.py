"""Checks that run with the graph."""

from tinytf._client.devices import (
    get_log_device_placement as get_log_device_placement,
    set_log_device_placement as set_log_device_placement,
)
from tinytf._exports.checks import *
from tinytf._ops.checks import assert_all_finite as assert_all_finite
from tinytf._ops.control_flow import Assert as Assert
from tinytf._ops.elementwise import is_finite as is_finite, is_inf as is_inf, is_nan as is_nan
from tinytf._ops.shapes import check_numerics as check_numerics
