# Written by scripts/write_stubs.py.
from tinytf.keras import mixed_precision as experimental
from tinytf._keras.policy import Policy as DTypePolicy, Policy, global_policy as dtype_policy, global_policy, set_global_policy as set_dtype_policy, set_global_policy, set_global_policy as set_policy
from tinytf._keras.training import LossScaleOptimizer
__all__ = ['experimental', 'DTypePolicy', 'Policy', 'dtype_policy', 'global_policy', 'set_dtype_policy', 'set_global_policy', 'set_policy', 'LossScaleOptimizer']
