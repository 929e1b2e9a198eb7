# Written by scripts/write_stubs.py.
from tinytf._keras.training import CosineDecay, CosineDecayRestarts, ExponentialDecay, InverseTimeDecay, LearningRateSchedule, PiecewiseConstantDecay, PolynomialDecay, get as deserialize, get as serialize
__all__ = ['CosineDecay', 'CosineDecayRestarts', 'ExponentialDecay', 'InverseTimeDecay', 'LearningRateSchedule', 'PiecewiseConstantDecay', 'PolynomialDecay', 'deserialize', 'serialize']
