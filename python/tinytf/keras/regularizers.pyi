# Written by scripts/write_stubs.py.
from tinytf._keras.training import L1, L1L2, L2, OrthogonalRegularizer, Regularizer, get as deserialize, get, L1 as l1, L1L2 as l1_l2, L2 as l2, OrthogonalRegularizer as orthogonal_regularizer, get as serialize
__all__ = ['L1', 'L1L2', 'L2', 'OrthogonalRegularizer', 'Regularizer', 'deserialize', 'get', 'l1', 'l1_l2', 'l2', 'orthogonal_regularizer', 'serialize']
