# Written by scripts/write_stubs.py.
from tinytf._core.composite import SparseTensor
from tinytf._ops.placeholders import sparse_placeholder as placeholder
from tinytf._ops.segments import sparse_segment_mean as segment_mean, sparse_segment_sqrt_n as segment_sqrt_n, sparse_segment_sum as segment_sum
from tinytf._ops.sparse_ops import add, concat, expand_dims, eye, fill_empty_rows, from_dense, sparse_dense_matmul as matmul, reduce_max, reduce_max_sparse, reduce_sum, reduce_sum_sparse, reorder, reshape, retain, slice, softmax, sparse_dense_matmul, to_dense, to_indicator, transpose
__all__ = ['SparseTensor', 'placeholder', 'segment_mean', 'segment_sqrt_n', 'segment_sum', 'add', 'concat', 'expand_dims', 'eye', 'fill_empty_rows', 'from_dense', 'matmul', 'reduce_max', 'reduce_max_sparse', 'reduce_sum', 'reduce_sum_sparse', 'reorder', 'reshape', 'retain', 'slice', 'softmax', 'sparse_dense_matmul', 'to_dense', 'to_indicator', 'transpose']
