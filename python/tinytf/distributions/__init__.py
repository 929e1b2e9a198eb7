"""The common probability distributions. An object stands for a batch of them."""

from tinytf._names import export as _export

_NAMES = """
distributions._base: Distribution kl_divergence
distributions._continuous: Normal Uniform
distributions._discrete: Bernoulli Categorical
"""
_export(globals(), _NAMES)
