"""Optimizers, which can be made but train nothing."""

from tinytf._names import export as _export

_NAMES = """
modules: experimental=keras.optimizers legacy=keras.optimizers schedules
_keras.training: Adadelta Adafactor Adagrad Adam AdamW Adamax Ftrl Lamb Lion LossScaleOptimizer
    MultiOptimizer Muon Nadam Optimizer OptimizerMap RMSprop SGD ScheduleFreeAdamW adadelta=Adadelta
    adagrad=Adagrad adam=Adam adamax=Adamax deserialize=get get nadam=Nadam rmsprop=RMSprop
    serialize=get sgd=SGD
"""
_export(globals(), _NAMES)
