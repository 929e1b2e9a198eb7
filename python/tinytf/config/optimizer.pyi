# Written by scripts/write_stubs.py.
from tinytf._v2.settings import get_experimental_options, get_jit, set_experimental_options, set_jit
__all__ = ['get_experimental_options', 'get_jit', 'set_experimental_options', 'set_jit']
