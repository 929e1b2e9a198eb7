"""Ops on sparse tensors."""

from tinytf._names import export as _export

_NAMES = """
like: sparse
without: matmul merge placeholder reduce_max_sparse reduce_sum_sparse
_ops.sparse_ops: add=add_v2 concat=concat_v2 reduce_max=reduce_max_v2 reduce_sum=reduce_sum_v2
    segment_mean=segment_mean_v2 segment_sqrt_n=segment_sqrt_n_v2 segment_sum=segment_sum_v2
    split=split_v2
"""
_export(globals(), _NAMES)
