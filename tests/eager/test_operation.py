import numpy as np
import pytest

import tinytf as tf
from tinytf.eager import EagerOperation, TensorHandle

CPU = "/job:localhost/replica:0/task:0/device:CPU:0"


def test_a_handle_describes_its_value():
    handle = TensorHandle([[1, 2, 3]])
    assert (handle.dtype, handle.shape.as_list(), handle.device) == (tf.int32, [1, 3], CPU)
    handle.numpy()[:] = 0
    assert handle.numpy().tolist() == [[1, 2, 3]]


@pytest.mark.parametrize("name", [CPU, "/cpu:0", "CPU:0", "/job:localhost"])
def test_devices_are_found_by_any_name(name):
    operation = EagerOperation("Neg")
    operation.set_device(name)
    assert operation.device.name == CPU
    with pytest.raises(tf.errors.InvalidArgumentError, match="CPU:0"):
        operation.set_device("/gpu:0")
    assert operation.device is None


def test_only_a_consumed_input_may_be_overwritten():
    values, operation = np.arange(2000, dtype="float32"), EagerOperation("Sub")
    shared, given = TensorHandle(values), TensorHandle(values * 3)
    operation.consume_input(given)
    operation.add_input(shared)
    assert operation.num_inputs == 2
    (result,) = operation.execute()
    np.testing.assert_array_equal([result.numpy(), shared.numpy()], [values * 2, values])
    for use in (given.numpy, lambda: given.shape, lambda: operation.add_input(given)):
        with pytest.raises(ValueError, match="consumed"):
            use()
    assert operation.num_inputs == 0


def test_lists_and_attributes():
    operation = EagerOperation("ConcatV2")
    for value in ([b"a"], [b"b", b"c"], 0):
        operation.add_input(TensorHandle(value))
    assert operation.execute()[0].numpy().tolist() == [b"a", b"b", b"c"]
    cast = EagerOperation("Cast")
    cast.set_attr("DstT", tf.int8)
    cast.add_input(TensorHandle(2.5))
    assert cast.debug_string().splitlines() == [
        "Name: Cast",
        "Device: []",
        "Input: float32[] [2.5]",
        "Attrs: DstT=Type(I8)",
    ]
    assert repr(cast.execute()[0].numpy()) == repr(np.int8(2))


def test_mistakes_are_named():
    with pytest.raises(tf.errors.NotFoundError, match="MatMull"):
        EagerOperation("MatMull")
    operation = EagerOperation("MatMul")
    with pytest.raises(TypeError, match="transpose_a"):
        operation.set_attr("transposed", True)
    with pytest.raises(tf.errors.InvalidArgumentError, match="MatMul: expected 2 inputs"):
        operation.execute()
