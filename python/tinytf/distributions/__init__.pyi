# Written by scripts/write_stubs.py.
from tinytf.distributions._base import Distribution, kl_divergence
from tinytf.distributions._continuous import Normal, Uniform
from tinytf.distributions._discrete import Bernoulli, Categorical
__all__ = ['Distribution', 'kl_divergence', 'Normal', 'Uniform', 'Bernoulli', 'Categorical']
