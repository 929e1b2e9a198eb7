"""Biases, softmax, losses and normalization."""

from __future__ import annotations

from typing import Any

from tinytf._core import raw_ops
from tinytf._core.tensor import Tensor
from tinytf._gradients.ops.common import Op, attrs, unbroadcast
from tinytf._gradients.registry import gradient
from tinytf._gradients.values import total
from tinytf._ops import array_ops, math_ops


def _along_channels(vector: Tensor, like: Tensor, data_format: bytes) -> Tensor:
    """A value for each channel, made to broadcast against `like`."""
    if not data_format.startswith(b"NC"):
        return vector
    ones = array_ops.ones([array_ops.rank(like) - 2], "int32")
    return array_ops.reshape(vector, array_ops.concat([array_ops.shape(vector), ones], 0))


@gradient("BiasAdd")
def _bias_add(op: Op, grad: Tensor) -> Any:
    return grad, lambda: raw_ops.BiasAddGrad(out_backprop=grad, **attrs(op, "data_format"))


@gradient("BiasAddV1")
def _older_bias_add(op: Op, grad: Tensor) -> Any:
    return grad, lambda: raw_ops.BiasAddGrad(out_backprop=grad)


@gradient("BiasAddGrad")
def _bias_add_grad(op: Op, grad: Tensor) -> Tensor:
    x = op.inputs[0]
    spread = _along_channels(grad, x, op.get_attr("data_format"))
    return array_ops.broadcast_to(spread, array_ops.shape(x))


def _through_softmax(probabilities: Tensor, grad: Tensor) -> Tensor:
    return (grad - math_ops.reduce_sum(grad * probabilities, -1, keepdims=True)) * probabilities


@gradient("Softmax")
def _softmax(op: Op, grad: Tensor) -> Tensor:
    return _through_softmax(op.outputs[0], grad)


@gradient("LogSoftmax")
def _log_softmax(op: Op, grad: Tensor) -> Tensor:
    return grad - math_ops.reduce_sum(grad, -1, keepdims=True) * math_ops.exp(op.outputs[0])


@gradient("SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits")
def _cross_entropy(op: Op, loss_grad: Any, backprop_grad: Any) -> Any:
    logits, labels = op.inputs
    for_logits, for_labels = [], []
    if loss_grad is not None:
        weights = array_ops.expand_dims(loss_grad, -1)
        for_logits.append(weights * op.outputs[1])
        for_labels.append(lambda: -weights * raw_ops.LogSoftmax(logits=logits))
    if backprop_grad is not None:
        for_logits.append(_through_softmax(raw_ops.Softmax(logits=logits), backprop_grad))
        for_labels.append(lambda: -backprop_grad)
    if op.type.startswith("Sparse"):
        return total(for_logits), None
    return (
        unbroadcast(total(for_logits), logits, labels),
        lambda: unbroadcast(total([part() for part in for_labels]), labels, logits),
    )


@gradient("L2Loss")
def _l2_loss(op: Op, grad: Tensor) -> Tensor:
    return op.inputs[0] * grad


@gradient("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
def _batch_norm(op: Op, grad: Any, *_: Any) -> Any:
    # As in TensorFlow, the statistics that the op gives and takes count as constants.
    if grad is None:
        return [None] * 5
    x, scale, _offset, mean, variance = op.inputs
    if op.get_attr("is_training"):
        mean, variance = op.outputs[3:5]
    arguments = attrs(op, "epsilon data_format is_training")
    if op.type == "FusedBatchNormV3":
        arguments["reserve_space_3"] = op.outputs[5]
    results = getattr(raw_ops, op.type.replace("Norm", "NormGrad"))(
        y_backprop=grad,
        x=x,
        scale=scale,
        reserve_space_1=mean,
        reserve_space_2=variance,
        **arguments,
    )
    return [*results[:3], None, None]


@gradient("FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3")
def _batch_norm_grad(op: Op, for_dx: Any, for_dscale: Any, for_doffset: Any, *_: Any) -> Any:
    data_format, is_training = op.get_attr("data_format"), op.get_attr("is_training")
    rank, dtype = len(data_format), op.inputs[2].dtype.base_dtype
    axes = [axis for axis in range(rank) if axis != data_format.index(b"C")]

    def spread(vector: Any) -> Tensor:
        vector = array_ops.zeros_like(op.inputs[2]) if vector is None else vector
        return _along_channels(vector, x, data_format)

    def mean(values: Tensor) -> Tensor:
        return math_ops.reduce_mean(values, axes, keepdims=True)

    dy, x = (math_ops.cast(tensor, dtype) for tensor in op.inputs[:2])
    u = array_ops.zeros_like(x) if for_dx is None else math_ops.cast(for_dx, dtype)
    scale, v, w = spread(op.inputs[2]), spread(for_dscale), spread(for_doffset)
    centred = x - (mean(x) if is_training else spread(op.inputs[3]))
    variance = mean(centred * centred) if is_training else spread(op.inputs[4])
    inverse = math_ops.rsqrt(variance + op.get_attr("epsilon"))
    normal = centred * inverse

    def through_normalization(grad: Tensor) -> Tensor:
        if is_training:
            grad = grad - mean(grad) - normal * mean(grad * normal)
        return grad * inverse

    passed_u, passed_dy = through_normalization(u), through_normalization(dy)
    for_x = v * passed_dy
    if is_training:
        bends = passed_u * mean(dy * normal) + passed_dy * mean(u * normal)
        for_x -= scale * inverse * (bends + normal * mean(u * passed_dy))
    return [
        math_ops.cast(scale * passed_u + v * normal + w, op.inputs[0].dtype.base_dtype),
        math_ops.cast(for_x, op.inputs[1].dtype.base_dtype),
        math_ops.reduce_sum(u * passed_dy, axes),
        *[None] * (len(op.inputs) - 3),
    ]


@gradient("CTCLoss", "CTCLossV2")
def _ctc_loss(op: Op, grad: Tensor, _: Any) -> Any:
    if grad is None:
        raise LookupError(f"'{op.name}' has no second derivative")
    slopes = raw_ops.PreventGradient(input=op.outputs[1], message="CTC has no second derivative")
    return slopes * grad[:, None], None, None, None
