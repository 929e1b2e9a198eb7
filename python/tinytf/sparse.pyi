# Written by scripts/write_stubs.py.
from tinytf._core.composite import SparseTensor
from tinytf._ops.placeholders import sparse_placeholder as placeholder
from tinytf._ops.segments import sparse_segment_mean as segment_mean, sparse_segment_sqrt_n as segment_sqrt_n, sparse_segment_sum as segment_sum
from tinytf._ops.sparse_features import cross, cross_hashed, merge
from tinytf._ops.sparse_ops import add, concat, expand_dims, eye, fill_empty_rows, from_dense, map_values, mask, sparse_dense_matmul as matmul, maximum, minimum, reduce_max, reduce_max_sparse, reduce_sum, reduce_sum_sparse, reorder, reset_shape, reshape, retain, slice, softmax, sparse_dense_matmul, split, to_dense, to_indicator, transpose
__all__ = ['SparseTensor', 'placeholder', 'segment_mean', 'segment_sqrt_n', 'segment_sum', 'cross', 'cross_hashed', 'merge', 'add', 'concat', 'expand_dims', 'eye', 'fill_empty_rows', 'from_dense', 'map_values', 'mask', 'matmul', 'maximum', 'minimum', 'reduce_max', 'reduce_max_sparse', 'reduce_sum', 'reduce_sum_sparse', 'reorder', 'reset_shape', 'reshape', 'retain', 'slice', 'softmax', 'sparse_dense_matmul', 'split', 'to_dense', 'to_indicator', 'transpose']
