# Written by scripts/write_stubs.py.
from tinytf._nn.sampling import log_uniform_candidate_sampler, uniform_candidate_sampler
from tinytf._ops.random_ops import categorical, gamma, get_seed, multinomial, normal, poisson, set_random_seed, shuffle, truncated_normal, uniform
from tinytf._ops.stateless_random import stateless_categorical, stateless_gamma, stateless_normal, stateless_poisson, stateless_truncated_normal, stateless_uniform
__all__ = ['log_uniform_candidate_sampler', 'uniform_candidate_sampler', 'categorical', 'gamma', 'get_seed', 'multinomial', 'normal', 'poisson', 'set_random_seed', 'shuffle', 'truncated_normal', 'uniform', 'stateless_categorical', 'stateless_gamma', 'stateless_normal', 'stateless_poisson', 'stateless_truncated_normal', 'stateless_uniform']
