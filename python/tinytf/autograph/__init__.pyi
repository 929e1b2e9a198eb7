# Written by scripts/write_stubs.py.
from tinytf.autograph import experimental
from tinytf._v2.settings import set_verbosity
__all__ = ['experimental', 'set_verbosity']
