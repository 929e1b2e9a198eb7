"""Activation functions."""

from tinytf._names import export as _export

_NAMES = """
_keras.utils.activations: celu deserialize elu exponential gelu get glu hard_shrink hard_sigmoid
    hard_silu hard_swish=hard_silu hard_tanh leaky_relu linear log_sigmoid log_softmax mish relu
    relu6 selu serialize sigmoid silu soft_shrink softmax softplus softsign sparse_plus
    sparse_sigmoid sparsemax squareplus swish=silu tanh tanh_shrink threshold
"""
_export(globals(), _NAMES)
