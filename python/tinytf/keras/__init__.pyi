# Written by scripts/write_stubs.py.
from tinytf.keras import activations, applications, backend, callbacks, config, constraints, mixed_precision as dtype_policies, engine, initializers, layers, losses, metrics, mixed_precision, models, ops, optimizers, preprocessing, regularizers, saving, utils
from tinytf import keras as src
from tinytf._core.scopes import device, name_scope
from tinytf._core.tensor import Tensor as KerasTensor
from tinytf._keras.input_spec import InputSpec
from tinytf._keras.inputs import Input
from tinytf._keras.layer import Layer
from tinytf._keras.model import Model
from tinytf._keras.policy import Policy as DTypePolicy
from tinytf._keras.sequential import Sequential
from tinytf._keras.training import Loss, Metric, Optimizer, Regularizer
from tinytf._keras.versions import __version__, version
from tinytf._state.initializers import Initializer
from typing import Any as _Any
datasets: _Any
__all__ = ['activations', 'applications', 'backend', 'callbacks', 'config', 'constraints', 'dtype_policies', 'engine', 'initializers', 'layers', 'losses', 'metrics', 'mixed_precision', 'models', 'ops', 'optimizers', 'preprocessing', 'regularizers', 'saving', 'src', 'utils', 'datasets', 'device', 'name_scope', 'KerasTensor', 'InputSpec', 'Input', 'Layer', 'Model', 'DTypePolicy', 'Sequential', 'Loss', 'Metric', 'Optimizer', 'Regularizer', '__version__', 'version', 'Initializer']
