"""The common probability distributions. An object stands for a batch of them."""

from tinytf.distributions._base import Distribution, kl_divergence
from tinytf.distributions._continuous import Normal, Uniform
from tinytf.distributions._discrete import Bernoulli, Categorical

__all__ = ["Bernoulli", "Categorical", "Distribution", "Normal", "Uniform", "kl_divergence"]
