"""The ops of neural networks."""

from tinytf._names import export as _export

_NAMES = """
modules: rnn_cell
_layers.rnn: bidirectional_dynamic_rnn dynamic_rnn static_bidirectional_rnn static_rnn
_nn.activations: bias_add crelu elu l2_loss leaky_relu log_softmax relu relu6 relu_layer selu
    silu=swish softmax swish xw_plus_b zero_fraction
_nn.convolution: atrous_conv2d atrous_conv2d_transpose conv1d conv1d_transpose conv2d
    conv2d_backprop_filter conv2d_backprop_input conv2d_transpose conv3d conv3d_transpose
    conv_transpose convolution depthwise_conv2d depthwise_conv2d_native dilation2d erosion2d
    separable_conv2d
_nn.cross_entropy: log_poisson_loss sigmoid_cross_entropy_with_logits
    softmax_cross_entropy_with_logits softmax_cross_entropy_with_logits_v2
    sparse_softmax_cross_entropy_with_logits weighted_cross_entropy_with_logits
_nn.ctc: ctc_beam_search_decoder ctc_beam_search_decoder_v2 ctc_greedy_decoder ctc_loss ctc_loss_v2
_nn.embedding: embedding_lookup embedding_lookup_sparse safe_embedding_lookup_sparse
_nn.normalization: batch_norm_with_global_normalization batch_normalization fused_batch_norm
    l2_normalize local_response_normalization=lrn lrn moments normalize_moments
    sufficient_statistics weighted_moments
_nn.pooling: avg_pool avg_pool1d avg_pool2d=avg_pool avg_pool3d avg_pool_v2 max_pool max_pool1d
    max_pool2d max_pool3d max_pool_v2 max_pool_with_argmax pool
_nn.sampling: log_uniform_candidate_sampler nce_loss sampled_softmax_loss uniform_candidate_sampler
_ops.elementwise: sigmoid softplus softsign tanh
_ops.joining: depth_to_space space_to_batch space_to_depth
_ops.ordering: in_top_k top_k
_ops.random_ops: dropout
"""
_export(globals(), _NAMES)
