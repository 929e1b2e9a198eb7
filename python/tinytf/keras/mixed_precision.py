"""The dtypes of layers."""

from tinytf._names import export as _export

_NAMES = """
modules: experimental=keras.mixed_precision
_keras.policy: DTypePolicy=Policy Policy dtype_policy=global_policy global_policy
    set_dtype_policy=set_global_policy set_global_policy set_policy=set_global_policy
_keras.training: LossScaleOptimizer
"""
_export(globals(), _NAMES)
