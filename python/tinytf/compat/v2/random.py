"""Random tensors and their seeds."""

from tinytf._names import export as _export

_NAMES = """
like: random
without: get_seed multinomial set_random_seed
_ops.random_ops: poisson=poisson_v2 set_seed
"""
_export(globals(), _NAMES)
