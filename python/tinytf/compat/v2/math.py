"""Arithmetic, reductions and segments."""

from tinytf._names import export as _export

_NAMES = """
like: math
_v2.arrays: argmax argmin bincount confusion_matrix count_nonzero in_top_k reduce_all reduce_any
    reduce_logsumexp reduce_max reduce_mean reduce_min reduce_prod reduce_sum
_v2.networks: log_softmax softmax
"""
_export(globals(), _NAMES)
