"""Keras, for inference: `tf.keras`, and under the alias `keras` and `tf_keras`."""

from tinytf._names import export as _export

_NAMES = """
modules: activations applications backend callbacks config constraints
    dtype_policies=keras.mixed_precision engine initializers layers losses metrics mixed_precision
    models ops optimizers preprocessing regularizers saving src=keras utils
left_out: datasets
_core.scopes: device name_scope
_core.tensor: KerasTensor=Tensor
_keras.input_spec: InputSpec
_keras.inputs: Input
_keras.layer: Layer
_keras.model: Model
_keras.policy: DTypePolicy=Policy
_keras.sequential: Sequential
_keras.training: Loss Metric Optimizer Regularizer
_keras.versions: __version__ version
_state.initializers: Initializer
"""
_export(globals(), _NAMES)
