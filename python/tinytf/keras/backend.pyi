# Written by scripts/write_stubs.py.
from tinytf.keras import backend as common, backend as tensorflow_backend
from tinytf._core.scopes import name_scope
from tinytf._flow.functional import foldl, foldr, map_fn
from tinytf._keras.backend_state import clear_session, function, get_uid, learning_phase, placeholder, reset_uids, set_learning_phase
from tinytf._keras.layers.reshaping import repeat_along as repeat_elements
from tinytf._keras.layers.scan import rnn
from tinytf._keras.ops.backend import all, any, arange, argmax, argmin, batch_flatten, batch_get_value, batch_normalization, batch_set_value, bias_add, binary_crossentropy, cast_to_floatx, categorical_crossentropy, clip, concatenate, constant, conv1d, conv2d, conv2d_transpose, conv3d, count_params, ctc_batch_cost, ctc_decode, cumprod, cumsum, depthwise_conv2d, dropout, dtype, get_value as eval, expand_dims, eye, flatten, get_value, gradients, image_dim_ordering, in_test_phase, in_train_phase, int_shape, is_sparse, l2_normalize, logsumexp, max, mean, min, ndim, one_hot, ones, permute_dimensions, pool2d, pool3d, prod, random_normal, random_uniform, relu, repeat, resize_images, reverse, separable_conv2d, set_image_dim_ordering, set_value, spatial_2d_padding, sqrt, squeeze, standardize_dtype, std, sum, switch, temporal_padding, tile, to_dense, truncated_normal, update, update_add, update_sub, var, variable, zeros
from tinytf._keras.policy import floatx, set_floatx
from tinytf._keras.symbolic import is_keras_tensor
from tinytf._keras.utils.activations import elu, hard_sigmoid_keras2 as hard_sigmoid, sigmoid, softmax, softplus, softsign, tanh
from tinytf._keras.utils.algebra import batch_dot, dot
from tinytf._keras.utils.settings import backend, epsilon, image_data_format, set_epsilon, set_image_data_format
from tinytf._keras.weights import get_session, set_session
from tinytf._ops.creation import ones_like, zeros_like
from tinytf._ops.elementwise import abs, cast, cos, equal, exp, greater, greater_equal, less, less_equal, log, maximum, minimum, not_equal, pow, round, sign, sin, square
from tinytf._ops.joining import stack
from tinytf._ops.ordering import in_top_k
from tinytf._ops.shapes import is_tensor, reshape, shape, stop_gradient, transpose
from tinytf._ops.slicing import gather
__all__ = ['common', 'tensorflow_backend', 'name_scope', 'foldl', 'foldr', 'map_fn', 'clear_session', 'function', 'get_uid', 'learning_phase', 'placeholder', 'reset_uids', 'set_learning_phase', 'repeat_elements', 'rnn', 'all', 'any', 'arange', 'argmax', 'argmin', 'batch_flatten', 'batch_get_value', 'batch_normalization', 'batch_set_value', 'bias_add', 'binary_crossentropy', 'cast_to_floatx', 'categorical_crossentropy', 'clip', 'concatenate', 'constant', 'conv1d', 'conv2d', 'conv2d_transpose', 'conv3d', 'count_params', 'ctc_batch_cost', 'ctc_decode', 'cumprod', 'cumsum', 'depthwise_conv2d', 'dropout', 'dtype', 'eval', 'expand_dims', 'eye', 'flatten', 'get_value', 'gradients', 'image_dim_ordering', 'in_test_phase', 'in_train_phase', 'int_shape', 'is_sparse', 'l2_normalize', 'logsumexp', 'max', 'mean', 'min', 'ndim', 'one_hot', 'ones', 'permute_dimensions', 'pool2d', 'pool3d', 'prod', 'random_normal', 'random_uniform', 'relu', 'repeat', 'resize_images', 'reverse', 'separable_conv2d', 'set_image_dim_ordering', 'set_value', 'spatial_2d_padding', 'sqrt', 'squeeze', 'standardize_dtype', 'std', 'sum', 'switch', 'temporal_padding', 'tile', 'to_dense', 'truncated_normal', 'update', 'update_add', 'update_sub', 'var', 'variable', 'zeros', 'floatx', 'set_floatx', 'is_keras_tensor', 'elu', 'hard_sigmoid', 'sigmoid', 'softmax', 'softplus', 'softsign', 'tanh', 'batch_dot', 'dot', 'backend', 'epsilon', 'image_data_format', 'set_epsilon', 'set_image_data_format', 'get_session', 'set_session', 'ones_like', 'zeros_like', 'abs', 'cast', 'cos', 'equal', 'exp', 'greater', 'greater_equal', 'less', 'less_equal', 'log', 'maximum', 'minimum', 'not_equal', 'pow', 'round', 'sign', 'sin', 'square', 'stack', 'in_top_k', 'is_tensor', 'reshape', 'shape', 'stop_gradient', 'transpose', 'gather']
