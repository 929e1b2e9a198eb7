# Written by scripts/write_stubs.py.
from tinytf._gradients.tape import GradientTape
__all__ = ['GradientTape']
