"""Keras 3's functions on tensors."""

from tinytf._names import export as _export

_NAMES = """
modules: image nn=keras.ops numpy=keras.ops
_keras.ops.arithmetic: abs absolute=abs add all amax=max amin=min any arccos arccosh arcsin arcsinh
    arctan arctan2 arctanh argmax argmin ceil clip conj conjugate=conj cos cosh count_nonzero
    cumprod cumsum divide divide_no_nan dot einsum equal erf erfc erfinv exp expm1 floor
    floor_divide greater greater_equal imag isfinite isinf isnan less less_equal log log10 log1p
    log2 logical_and logical_not logical_or logical_xor logsumexp matmul max maximum mean min
    minimum mod multiply negative not_equal outer power prod real reciprocal round rsqrt sign sin
    sinh sqrt square std subtract sum tan tensordot true_divide=divide var where
_keras.ops.arrays: append arange argsort array broadcast_to cast concatenate cond convert_to_numpy
    copy expand_dims flip fori_loop full full_like get_item moveaxis ndim norm ones ones_like pad
    ravel repeat reshape roll shape size slice sort split squeeze stack stop_gradient swapaxes take
    take_along_axis tile top_k transpose tril triu unstack while_loop zeros zeros_like
_keras.ops.backend: dtype
_keras.ops.networks: average_pool batch_normalization conv conv_transpose depthwise_conv gelu
    layer_normalization max_pool moments normalize one_hot relu rms_normalization
_keras.ops.promotion: convert_to_tensor
_keras.utils.activations: celu elu glu hard_shrink hard_sigmoid=hard_sigmoid_keras3 hard_silu
    hard_swish=hard_silu hard_tanh leaky_relu log_sigmoid log_softmax relu6 selu sigmoid silu
    soft_shrink softmax softplus softsign sparse_plus sparse_sigmoid sparsemax squareplus swish=silu
    tanh tanh_shrink threshold
_ops.shapes: is_tensor
"""
_export(globals(), _NAMES)
