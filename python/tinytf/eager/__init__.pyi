# Written by scripts/write_stubs.py.
from tinytf._core.eager_tensor import EagerTensor as TensorHandle
from tinytf._native import EagerOperation
__all__ = ['TensorHandle', 'EagerOperation']
