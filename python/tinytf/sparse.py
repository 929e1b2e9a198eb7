"""Ops on sparse tensors."""

from tinytf._names import export as _export

_NAMES = """
_core.composite: SparseTensor
_ops.placeholders: placeholder=sparse_placeholder
_ops.segments: segment_mean=sparse_segment_mean segment_sqrt_n=sparse_segment_sqrt_n
    segment_sum=sparse_segment_sum
_ops.sparse_features: cross cross_hashed merge
_ops.sparse_ops: add concat expand_dims eye fill_empty_rows from_dense map_values mask
    matmul=sparse_dense_matmul maximum minimum reduce_max reduce_max_sparse reduce_sum
    reduce_sum_sparse reorder reset_shape reshape retain slice softmax sparse_dense_matmul split
    to_dense to_indicator transpose
"""
_export(globals(), _NAMES)
