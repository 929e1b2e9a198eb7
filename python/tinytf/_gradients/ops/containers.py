"""Tensor arrays and tensor lists.

An array's gradient is a second array, whose writes add up; the gradient of a flow only orders them.
"""

from __future__ import annotations

from typing import Any

from tinytf._core import raw_ops
from tinytf._core.scopes import control_dependencies
from tinytf._core.tensor import Tensor
from tinytf._flow.loops import while_loop
from tinytf._flow.tensor_array import TensorArray
from tinytf._gradients.backprop import current_source
from tinytf._gradients.ops.common import Op
from tinytf._gradients.registry import gradient, no_gradient
from tinytf._gradients.values import or_zeros
from tinytf._ops import array_ops

no_gradient("TensorArrayGradV3")


def _gradient_array(op: Op, flow: Tensor, dtype: Any, after: Tensor | None = None) -> TensorArray:
    """`after` is a forward flow to wait for, so that a growing array has its size."""
    with control_dependencies([] if after is None else [array_ops.identity(after)]):
        handle, _ = raw_ops.TensorArrayGradV3(
            handle=op.inputs[0], flow_in=flow, source=current_source.get()
        )
    return TensorArray(dtype, handle=handle, flow=flow, infer_shape=False)


@gradient("TensorArrayReadV3")
def _read(op: Op, grad: Tensor) -> Any:
    _, index, flow = op.inputs
    return None, None, _gradient_array(op, flow, grad.dtype).write(index, grad).flow


@gradient("TensorArrayGatherV3")
def _gather(op: Op, grad: Tensor) -> Any:
    _, indices, flow = op.inputs
    return None, None, _gradient_array(op, flow, grad.dtype).scatter(indices, grad).flow


@gradient("TensorArrayConcatV3")
def _concat(op: Op, grad: Tensor, _: None) -> Any:
    return None, _gradient_array(op, op.inputs[1], grad.dtype).split(grad, op.outputs[1]).flow


@gradient("TensorArrayWriteV3")
def _write(op: Op, flow: Tensor) -> Any:
    _, index, value, _ = op.inputs
    return (
        None,
        None,
        lambda: _gradient_array(op, flow, value.dtype, op.outputs[0]).read(index),
        flow,
    )


@gradient("TensorArrayScatterV3")
def _scatter(op: Op, flow: Tensor) -> Any:
    _, indices, value, _ = op.inputs

    def for_value() -> Tensor:
        array = _gradient_array(op, flow, value.dtype, op.outputs[0])
        array._element_shape = [value.shape[1:]]
        return array.gather(indices)

    return None, None, for_value, flow


@gradient("TensorArraySplitV3")
def _split(op: Op, flow: Tensor) -> Any:
    _, value, lengths, _ = op.inputs

    def for_value() -> Tensor:
        array = _gradient_array(op, flow, value.dtype, op.outputs[0])
        creation = op.inputs[0].op
        if creation.type == "TensorArrayV3" and not creation.get_attr("dynamic_size"):
            return array.concat()
        # The array may have grown since, and the later elements belong to other writes.
        count = array_ops.size(lengths)
        own = TensorArray(value.dtype, count, infer_shape=False)
        return while_loop(
            lambda index, _: index < count,
            lambda index, own: (index + 1, own.write(index, array.read(index))),
            (0, own),
        )[1].concat()

    return None, for_value, None, flow


@gradient("TensorListPushBack")
def _push_back(op: Op, grad: Tensor) -> Any:
    tensor = op.inputs[1]
    return raw_ops.TensorListPopBack(
        input_handle=grad, element_shape=array_ops.shape(tensor), element_dtype=tensor.dtype
    )


@gradient("TensorListPopBack")
def _pop_back(op: Op, *grads: Any) -> Any:
    rest, element = or_zeros(grads, op.outputs)
    return raw_ops.TensorListPushBack(input_handle=rest, tensor=element), None


@gradient("TensorListFromTensor")
def _from_tensor(op: Op, grad: Tensor) -> Any:
    tensor = op.inputs[0]
    shape = array_ops.shape(tensor)[1:]
    stacked = raw_ops.TensorListStack(
        input_handle=grad, element_shape=shape, element_dtype=tensor.dtype
    )
    return stacked, None


@gradient("TensorListStack")
def _stack(op: Op, grad: Tensor) -> Any:
    return raw_ops.TensorListFromTensor(tensor=grad, element_shape=array_ops.shape(grad)[1:]), None


@gradient("TensorListGetItem")
def _get_item(op: Op, grad: Tensor) -> Any:
    values, index, _ = op.inputs
    unset = raw_ops.TensorListReserve(
        element_shape=-1,
        num_elements=raw_ops.TensorListLength(input_handle=values),
        element_dtype=grad.dtype,
    )
    return raw_ops.TensorListSetItem(input_handle=unset, index=index, item=grad), None, None


@gradient("TensorListSetItem")
def _set_item(op: Op, grad: Tensor) -> Any:
    _, index, item = op.inputs
    rest = raw_ops.TensorListSetItem(
        input_handle=grad, index=index, item=array_ops.zeros_like(item)
    )
    picked = raw_ops.TensorListGetItem(
        input_handle=grad,
        index=index,
        element_shape=array_ops.shape(item),
        element_dtype=item.dtype,
    )
    return rest, None, picked
