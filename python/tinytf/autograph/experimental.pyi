# Written by scripts/write_stubs.py.
from tinytf._v2.settings import do_not_convert
__all__ = ['do_not_convert']
