"""The ops of neural networks. Version 2 splits sharded embeddings into runs of rows."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes
from tinytf._core.tensor import Tensor
from tinytf._image import boxes
from tinytf._nn import (
    activations,
    convolution as windows,
    cross_entropy,
    embedding,
    normalization,
    pooling,
    sampling,
)
from tinytf._ops import joining, random_ops
from tinytf._ops.arguments import Name
from tinytf._v2.adapting import adapted, refuse_other

crelu = adapted(activations.crelu, "features | axis name")
log_softmax = adapted(activations.log_softmax, "logits | axis name")
softmax = adapted(activations.softmax, "logits | axis name")
dropout = adapted(random_ops.dropout, "x rate | noise_shape seed name")
depth_to_space = adapted(joining.depth_to_space, "input block_size | data_format name")
space_to_depth = adapted(joining.space_to_depth, "input block_size | data_format name")
crop_and_resize = adapted(
    boxes.crop_and_resize, "image boxes box_indices crop_size | method extrapolation_value name"
)

_OPTIONS = "data_format dilations name"
_CONVOLUTION = f"input filters=filter strides padding | {_OPTIONS}"
_TRANSPOSED = f"input filters output_shape strides | padding {_OPTIONS}"
conv1d = adapted(windows.conv1d, f"input filters stride padding | {_OPTIONS}", data_format="NWC")
conv2d = adapted(windows.conv2d, _CONVOLUTION, dilations=None)
conv3d = adapted(windows.conv3d, _CONVOLUTION, dilations=None)
conv2d_transpose = adapted(windows.conv2d_transpose, _TRANSPOSED, data_format="NHWC")
conv3d_transpose = adapted(windows.conv3d_transpose, _TRANSPOSED, data_format="NDHWC")
convolution = adapted(
    windows.convolution, f"input filters | strides padding {_OPTIONS}", padding="VALID"
)
depthwise_conv2d = adapted(windows.depthwise_conv2d, f"input filter strides padding | {_OPTIONS}")
separable_conv2d = adapted(
    windows.separable_conv2d,
    f"input depthwise_filter pointwise_filter strides padding | {_OPTIONS}",
)

pool = adapted(
    pooling.pool, f"input window_shape pooling_type | strides padding {_OPTIONS}", padding="VALID"
)
max_pool_with_argmax = adapted(
    pooling.max_pool_with_argmax,
    "input ksize strides padding | data_format output_dtype include_batch_in_index name",
    output_dtype=dtypes.int64,
)

moments = adapted(normalization.moments, "x axes | shift keepdims name", keepdims=False)
sufficient_statistics = adapted(
    normalization.sufficient_statistics, "x axes | shift keepdims name", keepdims=False
)
weighted_moments = adapted(
    normalization.weighted_moments, "x axes frequency_weights | keepdims name", keepdims=False
)
batch_norm_with_global_normalization = adapted(
    normalization.batch_norm_with_global_normalization,
    "input mean variance beta gamma variance_epsilon scale_after_normalization | name",
)

softmax_cross_entropy_with_logits = adapted(
    cross_entropy.softmax_cross_entropy_with_logits_v2, "labels logits | axis name", axis=-1
)
sparse_softmax_cross_entropy_with_logits = adapted(
    cross_entropy.sparse_softmax_cross_entropy_with_logits, "labels logits | name"
)
weighted_cross_entropy_with_logits = adapted(
    cross_entropy.weighted_cross_entropy_with_logits, "labels logits pos_weight | name"
)

embedding_lookup = adapted(
    embedding.embedding_lookup, "params ids | max_norm name", partition_strategy="div"
)
embedding_lookup_sparse = adapted(
    embedding.embedding_lookup_sparse,
    "params sp_ids sp_weights | combiner max_norm name allow_fast_lookup",
    partition_strategy="div",
)
safe_embedding_lookup_sparse = adapted(
    embedding.safe_embedding_lookup_sparse,
    "embedding_weights sparse_ids | "
    "sparse_weights combiner default_id max_norm name allow_fast_lookup",
)
_SAMPLED = (
    "weights biases labels inputs num_sampled num_classes | "
    "num_true sampled_values remove_accidental_hits"
)
nce_loss = adapted(sampling.nce_loss, f"{_SAMPLED} name", partition_strategy="div")
sampled_softmax_loss = adapted(
    sampling.sampled_softmax_loss, f"{_SAMPLED} seed name", partition_strategy="div"
)


def dilation2d(
    input: Any,
    filters: Any,
    strides: Any,
    padding: str,
    data_format: str,
    dilations: Any,
    name: Name = None,
) -> Tensor:
    """Grey-scale dilation: the maximum of each window plus the filter."""
    refuse_other("data_format", data_format, "NHWC")
    return windows.dilation2d(input, filters, strides, dilations, padding, name)


def erosion2d(
    value: Any,
    filters: Any,
    strides: Any,
    padding: str,
    data_format: str,
    dilations: Any,
    name: Name = None,
) -> Tensor:
    """Grey-scale erosion, the dual of `dilation2d`."""
    refuse_other("data_format", data_format, "NHWC")
    return windows.erosion2d(value, filters, strides, dilations, padding, name)
