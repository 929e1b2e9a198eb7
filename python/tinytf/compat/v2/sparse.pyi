# Written by scripts/write_stubs.py.
from tinytf._core.composite import SparseTensor
from tinytf._ops.sparse_ops import segment_mean_v2 as segment_mean, segment_sqrt_n_v2 as segment_sqrt_n, segment_sum_v2 as segment_sum, add_v2 as add, concat_v2 as concat, expand_dims, eye, fill_empty_rows, from_dense, map_values, mask, maximum, minimum, reduce_max_v2 as reduce_max, reduce_sum_v2 as reduce_sum, reorder, reset_shape, reshape, retain, slice, softmax, sparse_dense_matmul, split_v2 as split, to_dense, to_indicator, transpose
from tinytf._ops.sparse_features import cross, cross_hashed
__all__ = ['SparseTensor', 'segment_mean', 'segment_sqrt_n', 'segment_sum', 'cross', 'cross_hashed', 'add', 'concat', 'expand_dims', 'eye', 'fill_empty_rows', 'from_dense', 'map_values', 'mask', 'maximum', 'minimum', 'reduce_max', 'reduce_sum', 'reorder', 'reset_shape', 'reshape', 'retain', 'slice', 'softmax', 'sparse_dense_matmul', 'split', 'to_dense', 'to_indicator', 'transpose']
