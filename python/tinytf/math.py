"""Arithmetic, reductions and segments."""

from tinytf._names import export as _export

_NAMES = """
_nn.activations: log_softmax softmax zero_fraction
_nn.normalization: l2_normalize
_ops.checks: is_non_decreasing is_strictly_increasing
_ops.elementwise: abs accumulate_n acos acosh add add_n angle asin asinh atan atan2 atanh bessel_i0
    bessel_i0e bessel_i1 bessel_i1e ceil conj cos cosh digamma divide divide_no_nan equal erf erfc
    erfinv exp expm1 floor floordiv floormod greater greater_equal imag is_finite is_inf is_nan less
    less_equal lgamma log log1p log_sigmoid logical_and logical_not logical_or logical_xor maximum
    minimum mod=floormod multiply multiply_no_nan ndtri negative not_equal polygamma polyval pow
    real reciprocal reciprocal_no_nan rint round rsqrt scalar_mul sigmoid sign sin sinh softplus
    softsign sqrt square squared_difference subtract tan tanh truediv xdivy xlog1py xlogy zeta
_ops.joining: invert_permutation
_ops.ordering: in_top_k top_k
_ops.reductions: argmax argmin count_nonzero cumprod cumsum cumulative_logsumexp lbeta reduce_all
    reduce_any reduce_euclidean_norm reduce_logsumexp reduce_max reduce_mean reduce_min reduce_prod
    reduce_std reduce_sum reduce_variance
_ops.segments: bincount confusion_matrix segment_max segment_mean segment_min segment_prod
    segment_sum unsorted_segment_max unsorted_segment_mean unsorted_segment_min
    unsorted_segment_prod unsorted_segment_sqrt_n unsorted_segment_sum
"""
_export(globals(), _NAMES)
