"""Random tensors and their seeds."""

from tinytf._names import export as _export

_NAMES = """
_nn.sampling: log_uniform_candidate_sampler uniform_candidate_sampler
_ops.random_ops: categorical gamma get_seed multinomial normal poisson set_random_seed shuffle
    truncated_normal uniform
_ops.stateless_random: stateless_categorical stateless_gamma stateless_normal stateless_poisson
    stateless_truncated_normal stateless_uniform
"""
_export(globals(), _NAMES)
