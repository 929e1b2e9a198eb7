"""Ops that pass on, reshape, join, cut or pad their input."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.tensor import Tensor
from tinytf._gradients.ops.common import Op, attrs, conj, int32, known_ints, reshape_like, sum_to
from tinytf._gradients.registry import gradient, no_gradient
from tinytf._gradients.values import or_zeros
from tinytf._ops import array_ops, math_ops

_SLICE_MASKS = "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask"

no_gradient("StopGradient ZerosLike OnesLike OneHot RandomShuffle")


@gradient("Identity", "RefIdentity", "Snapshot", "DeepCopy", "EnsureShape", sparse=True)
@gradient("PlaceholderWithDefault", "ReadVariableOp", "Print", sparse=True)
def _identity(op: Op, grad: Any) -> Any:
    return [grad] + [None] * (len(op.inputs) - 1)


@gradient("IdentityN", sparse=True)
def _identity_n(op: Op, *grads: Any) -> Any:
    def zeros(x: Tensor) -> Any:
        return None if x.dtype == dtypes.resource else lambda: array_ops.zeros_like(x)

    return [zeros(x) if grad is None else grad for x, grad in zip(op.inputs, grads, strict=True)]


@gradient("PreventGradient")
def _prevent_gradient(op: Op, grad: Tensor) -> Any:
    raise LookupError(f"This gradient is disabled: {op.get_attr('message').decode()}")


@gradient("CheckNumerics", "CheckNumericsV2")
def _check_numerics(op: Op, grad: Tensor) -> Tensor:
    return array_ops.check_numerics(grad, b"In the gradient of: " + op.get_attr("message"))


@gradient("Reshape", "ExpandDims", "Squeeze")
def _reshape(op: Op, grad: Tensor) -> Any:
    return _identity(op, reshape_like(grad, op.inputs[0]))


@gradient("Transpose", "ConjugateTranspose")
def _transpose(op: Op, grad: Tensor) -> Any:
    order = known_ints(op.inputs[1])
    if order is None:
        inverse = array_ops.invert_permutation(int32(op.inputs[1]) % array_ops.rank(grad))
    else:
        positions = sorted(range(len(order)), key=lambda position: order[position] % len(order))
        inverse = array_ops.shape_tensor(positions)
    return array_ops.transpose(grad if op.type == "Transpose" else conj(grad), inverse), None


@gradient("BroadcastTo")
def _broadcast_to(op: Op, grad: Tensor) -> Any:
    return sum_to(grad, array_ops.shape(op.inputs[0])), None


@gradient("Fill")
def _fill(op: Op, grad: Tensor) -> Any:
    return None, reshape_like(math_ops.reduce_sum(grad), op.inputs[1])


@gradient("Tile")
def _tile(op: Op, grad: Tensor) -> Any:
    shape = array_ops.shape(op.inputs[0])
    interleaved = array_ops.reshape(array_ops.stack([int32(op.inputs[1]), shape], 1), [-1])
    copies = array_ops.range(0, array_ops.size(interleaved), 2)
    return math_ops.reduce_sum(array_ops.reshape(grad, interleaved), copies), None


@gradient("Pack")
def _pack(op: Op, grad: Tensor) -> Any:
    return raw_ops.Unpack(value=grad, num=len(op.inputs), axis=op.get_attr("axis"))


@gradient("Unpack")
def _unpack(op: Op, *grads: Any) -> Tensor:
    return raw_ops.Pack(values=or_zeros(grads, op.outputs), axis=op.get_attr("axis"))


def _split_like(grad: Tensor, parts: list[Tensor], axis: Tensor) -> list[Tensor]:
    known = known_ints(axis)

    def size_of(part: Tensor) -> Any:
        sizes = part._sizes()
        size = sizes[known[0]] if sizes and known else None
        return array_ops.shape(part)[known[0] if known else axis] if size is None else size

    sizes = array_ops.stack([size_of(part) for part in parts])
    return raw_ops.SplitV(value=grad, size_splits=sizes, axis=int32(axis), num_split=len(parts))


@gradient("ConcatV2")
def _concat_v2(op: Op, grad: Tensor) -> Any:
    *parts, axis = op.inputs
    return [*_split_like(grad, parts, axis), None]


@gradient("Concat")
def _concat(op: Op, grad: Tensor) -> Any:
    axis, *parts = op.inputs
    return [None, *_split_like(grad, parts, axis)]


@gradient("Split")
def _split(op: Op, *grads: Any) -> Any:
    return None, array_ops.concat(or_zeros(grads, op.outputs), op.inputs[0])


@gradient("SplitV")
def _split_v(op: Op, *grads: Any) -> Any:
    return array_ops.concat(or_zeros(grads, op.outputs), op.inputs[2]), None, None


@gradient("Slice")
def _slice(op: Op, grad: Tensor) -> Any:
    before = int32(op.inputs[1])
    after = array_ops.shape(op.inputs[0]) - array_ops.shape(grad) - before
    return raw_ops.Pad(input=grad, paddings=array_ops.stack([before, after], 1)), None, None


@gradient("StridedSlice")
def _strided_slice(op: Op, grad: Tensor) -> Any:
    x, begin, end, strides = op.inputs
    shape = array_ops.shape(x, out_type=begin.dtype)
    result = raw_ops.StridedSliceGrad(
        shape=shape, begin=begin, end=end, strides=strides, dy=grad, **attrs(op, _SLICE_MASKS)
    )
    return result, None, None, None


@gradient("StridedSliceGrad")
def _strided_slice_grad(op: Op, grad: Tensor) -> Any:
    _, begin, end, strides, _ = op.inputs
    result = raw_ops.StridedSlice(
        input=grad, begin=begin, end=end, strides=strides, **attrs(op, _SLICE_MASKS)
    )
    return None, None, None, None, result


@gradient("TensorStridedSliceUpdate")
def _strided_update(op: Op, grad: Tensor) -> Any:
    _, begin, end, strides, value = op.inputs
    part = {
        "input": grad,
        "begin": begin,
        "end": end,
        "strides": strides,
        **attrs(op, _SLICE_MASKS),
    }
    picked = raw_ops.StridedSlice(**part)
    rest = raw_ops.TensorStridedSliceUpdate(value=array_ops.zeros_like(picked), **part)
    return rest, None, None, None, lambda: sum_to(picked, array_ops.shape(value))


@gradient("Pad", "PadV2")
def _pad(op: Op, grad: Tensor) -> Any:
    x, paddings, *filler = op.inputs
    inner = array_ops.slice(grad, int32(paddings)[:, 0], array_ops.shape(x))

    def for_filler() -> Tensor:
        return math_ops.reduce_sum(grad - raw_ops.Pad(input=inner, paddings=paddings))

    return [inner, None] + [for_filler] * len(filler)


@gradient("MirrorPad", "MirrorPadGrad")
def _mirror_pad(op: Op, grad: Tensor) -> Any:
    opposite = raw_ops.MirrorPadGrad if op.type == "MirrorPad" else raw_ops.MirrorPad
    return opposite(input=grad, paddings=op.inputs[1], mode=op.get_attr("mode")), None


@gradient("ReverseV2")
def _reverse(op: Op, grad: Tensor) -> Any:
    return raw_ops.ReverseV2(tensor=grad, axis=op.inputs[1]), None


@gradient("Reverse")
def _reverse_by_flags(op: Op, grad: Tensor) -> Any:
    return raw_ops.Reverse(tensor=grad, dims=op.inputs[1]), None


@gradient("ReverseSequence")
def _reverse_sequence(op: Op, grad: Tensor) -> Any:
    axes = attrs(op, "seq_dim batch_dim")
    return raw_ops.ReverseSequence(input=grad, seq_lengths=op.inputs[1], **axes), None


@gradient("Roll")
def _roll(op: Op, grad: Tensor) -> Any:
    return raw_ops.Roll(input=grad, shift=-op.inputs[1], axis=op.inputs[2]), None, None


@gradient("DepthToSpace", "SpaceToDepth")
def _depth_and_space(op: Op, grad: Tensor) -> Tensor:
    opposite = raw_ops.SpaceToDepth if op.type == "DepthToSpace" else raw_ops.DepthToSpace
    return opposite(input=grad, **attrs(op, "block_size data_format"))


@gradient("SpaceToBatchND")
def _space_to_batch(op: Op, grad: Tensor) -> Any:
    _, block, paddings = op.inputs
    return raw_ops.BatchToSpaceND(input=grad, block_shape=block, crops=paddings), None, None


@gradient("BatchToSpaceND")
def _batch_to_space(op: Op, grad: Tensor) -> Any:
    _, block, crops = op.inputs
    return raw_ops.SpaceToBatchND(input=grad, block_shape=block, paddings=crops), None, None


@gradient("SpaceToBatch")
def _square_space_to_batch(op: Op, grad: Tensor) -> Any:
    return raw_ops.BatchToSpace(input=grad, crops=op.inputs[1], **attrs(op, "block_size")), None


@gradient("BatchToSpace")
def _square_batch_to_space(op: Op, grad: Tensor) -> Any:
    return raw_ops.SpaceToBatch(input=grad, paddings=op.inputs[1], **attrs(op, "block_size")), None
