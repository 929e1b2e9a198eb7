"""Arithmetic, reductions and segments."""

from tinytf._exports.math import *
from tinytf._ops.activations import (
    log_softmax as log_softmax,
    softmax as softmax,
    zero_fraction as zero_fraction,
)
from tinytf._ops.checks import (
    is_non_decreasing as is_non_decreasing,
    is_strictly_increasing as is_strictly_increasing,
)
from tinytf._ops.elementwise import (
    divide_no_nan as divide_no_nan,
    erfinv as erfinv,
    multiply_no_nan as multiply_no_nan,
    ndtri as ndtri,
    polyval as polyval,
    reciprocal_no_nan as reciprocal_no_nan,
    softplus as softplus,
    softsign as softsign,
    xdivy as xdivy,
    xlog1py as xlog1py,
    xlogy as xlogy,
)
from tinytf._ops.normalization import l2_normalize as l2_normalize
from tinytf._ops.ordering import in_top_k as in_top_k, top_k as top_k
from tinytf._ops.reductions import (
    cumulative_logsumexp as cumulative_logsumexp,
    reduce_euclidean_norm as reduce_euclidean_norm,
    reduce_std as reduce_std,
    reduce_variance as reduce_variance,
)
