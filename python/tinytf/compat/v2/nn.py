"""The ops of neural networks."""

from tinytf._names import export as _export

_NAMES = """
like: nn
without: avg_pool_v2 bidirectional_dynamic_rnn conv2d_backprop_filter conv2d_backprop_input
    ctc_beam_search_decoder_v2 ctc_loss_v2 depthwise_conv2d_native dynamic_rnn fused_batch_norm
    log_uniform_candidate_sampler max_pool_v2 relu_layer rnn_cell
    softmax_cross_entropy_with_logits_v2 static_bidirectional_rnn static_rnn
    uniform_candidate_sampler xw_plus_b
_nn.activations: gelu
_nn.ctc: ctc_beam_search_decoder=ctc_beam_search_decoder_v2 ctc_loss=ctc_loss_v2
_nn.pooling: avg_pool=avg_pool_v2 avg_pool2d max_pool=max_pool_v2
_v2.arrays: in_top_k space_to_batch
_v2.networks: batch_norm_with_global_normalization conv1d conv2d conv2d_transpose conv3d
    conv3d_transpose convolution crelu depth_to_space depthwise_conv2d dilation2d dropout
    embedding_lookup embedding_lookup_sparse erosion2d log_softmax max_pool_with_argmax moments
    nce_loss pool safe_embedding_lookup_sparse sampled_softmax_loss separable_conv2d softmax
    softmax_cross_entropy_with_logits space_to_depth sparse_softmax_cross_entropy_with_logits
    sufficient_statistics weighted_cross_entropy_with_logits weighted_moments
"""
_export(globals(), _NAMES)
