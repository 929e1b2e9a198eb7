"""Ops on sparse tensors."""

from tinytf._names import export as _export

_NAMES = """
_core.composite: SparseTensor
_ops.placeholders: placeholder=sparse_placeholder
_ops.segments: segment_mean=sparse_segment_mean segment_sqrt_n=sparse_segment_sqrt_n
    segment_sum=sparse_segment_sum
_ops.sparse_ops: add concat expand_dims eye fill_empty_rows from_dense matmul=sparse_dense_matmul
    reduce_max reduce_max_sparse reduce_sum reduce_sum_sparse reorder reshape retain slice softmax
    sparse_dense_matmul to_dense to_indicator transpose
"""
_export(globals(), _NAMES)
