# Written by scripts/write_stubs.py.
from tinytf._v2.settings import get_build_info
__all__ = ['get_build_info']
