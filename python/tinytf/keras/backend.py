"""Keras 2's functions on tensors."""

from tinytf._names import export as _export

_NAMES = """
modules: common=keras.backend tensorflow_backend=keras.backend
_core.scopes: name_scope
_flow.functional: foldl foldr map_fn
_keras.backend_state: clear_session function get_uid learning_phase placeholder reset_uids
    set_learning_phase
_keras.layers.reshaping: repeat_elements=repeat_along
_keras.layers.scan: rnn
_keras.ops.backend: all any arange argmax argmin batch_flatten batch_get_value batch_normalization
    batch_set_value bias_add binary_crossentropy cast_to_floatx categorical_crossentropy clip
    concatenate constant conv1d conv2d conv2d_transpose conv3d count_params ctc_batch_cost
    ctc_decode cumprod cumsum depthwise_conv2d dropout dtype eval=get_value expand_dims eye flatten
    get_value gradients image_dim_ordering in_test_phase in_train_phase int_shape is_sparse
    l2_normalize logsumexp max mean min ndim one_hot ones permute_dimensions pool2d pool3d prod
    random_normal random_uniform relu repeat resize_images reverse separable_conv2d
    set_image_dim_ordering set_value spatial_2d_padding sqrt squeeze standardize_dtype std sum
    switch temporal_padding tile to_dense truncated_normal update update_add update_sub var variable
    zeros
_keras.policy: floatx set_floatx
_keras.symbolic: is_keras_tensor
_keras.utils.activations: elu hard_sigmoid=hard_sigmoid_keras2 sigmoid softmax softplus softsign
    tanh
_keras.utils.algebra: batch_dot dot
_keras.utils.settings: backend epsilon image_data_format set_epsilon set_image_data_format
_keras.weights: get_session set_session
_ops.creation: ones_like zeros_like
_ops.elementwise: abs cast cos equal exp greater greater_equal less less_equal log maximum minimum
    not_equal pow round sign sin square
_ops.joining: stack
_ops.ordering: in_top_k
_ops.shapes: is_tensor reshape shape stop_gradient transpose
_ops.slicing: gather
"""
_export(globals(), _NAMES)
