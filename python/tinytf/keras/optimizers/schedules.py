"""Schedules of learning rates, which only optimizers use."""

from tinytf._names import export as _export

_NAMES = """
_keras.training: CosineDecay CosineDecayRestarts ExponentialDecay InverseTimeDecay
    LearningRateSchedule PiecewiseConstantDecay PolynomialDecay deserialize=get serialize=get
"""
_export(globals(), _NAMES)
