"""Ops on sparse tensors."""

from tinytf._names import export as _export

_NAMES = """
like: sparse
without: matmul placeholder reduce_max_sparse reduce_sum_sparse
_v2.arrays: segment_mean segment_sqrt_n segment_sum
"""
_export(globals(), _NAMES)
