# Written by scripts/write_stubs.py.
from tinytf._nn.sampling import log_uniform_candidate_sampler, uniform_candidate_sampler
from tinytf._ops.random_ops import categorical, gamma, normal, poisson_v2 as poisson, shuffle, truncated_normal, uniform, set_seed
from tinytf._ops.stateless_random import stateless_categorical, stateless_gamma, stateless_normal, stateless_poisson, stateless_truncated_normal, stateless_uniform
__all__ = ['log_uniform_candidate_sampler', 'uniform_candidate_sampler', 'categorical', 'gamma', 'normal', 'poisson', 'shuffle', 'truncated_normal', 'uniform', 'stateless_categorical', 'stateless_gamma', 'stateless_normal', 'stateless_poisson', 'stateless_truncated_normal', 'stateless_uniform', 'set_seed']
