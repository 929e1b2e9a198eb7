# Written by scripts/write_stubs.py.
from tinytf.keras import optimizers as experimental, optimizers as legacy
from tinytf.keras.optimizers import schedules
from tinytf._keras.training import Adadelta, Adafactor, Adagrad, Adam, AdamW, Adamax, Ftrl, Lamb, Lion, LossScaleOptimizer, MultiOptimizer, Muon, Nadam, Optimizer, OptimizerMap, RMSprop, SGD, ScheduleFreeAdamW, Adadelta as adadelta, Adagrad as adagrad, Adam as adam, Adamax as adamax, get as deserialize, get, Nadam as nadam, RMSprop as rmsprop, get as serialize, SGD as sgd
__all__ = ['experimental', 'legacy', 'schedules', 'Adadelta', 'Adafactor', 'Adagrad', 'Adam', 'AdamW', 'Adamax', 'Ftrl', 'Lamb', 'Lion', 'LossScaleOptimizer', 'MultiOptimizer', 'Muon', 'Nadam', 'Optimizer', 'OptimizerMap', 'RMSprop', 'SGD', 'ScheduleFreeAdamW', 'adadelta', 'adagrad', 'adam', 'adamax', 'deserialize', 'get', 'nadam', 'rmsprop', 'serialize', 'sgd']
