"""Constraints, which layers accept and only training would use."""

from tinytf._names import export as _export

_NAMES = """
_keras.training: Constraint MaxNorm MinMaxNorm NonNeg RadialConstraint UnitNorm deserialize=get get
    max_norm=MaxNorm maxnorm=MaxNorm min_max_norm=MinMaxNorm non_neg=NonNeg nonneg=NonNeg
    radial_constraint=RadialConstraint serialize=get unit_norm=UnitNorm unitnorm=UnitNorm
"""
_export(globals(), _NAMES)
