# Written by scripts/write_stubs.py.
from tinytf._lite import OpResolverType, load_delegate
__all__ = ['OpResolverType', 'load_delegate']
