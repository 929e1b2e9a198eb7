"""Tensor arrays, stacks and tensor lists, through their raw ops."""

import pytest

from op_tables import ints, longs
from oracle import run, sample

ROWS = sample(3, 2)
FLOAT = dict(element_dtype="float32")


class Array:
    """A tensor array that threads its flow through each call."""

    def __init__(self, tf, size=3, **attrs):
        self.tf = tf
        self.handle, self.flow = tf.raw_ops.TensorArrayV3(size=size, dtype="float32", **attrs)

    def get(self, kind, **arguments):
        op = getattr(self.tf.raw_ops, f"TensorArray{kind}")
        result = op(handle=self.handle, flow_in=self.flow, **arguments)
        with self.tf.control_dependencies(self.tf.nest.flatten(result)):
            self.flow = self.tf.raw_ops.Identity(input=self.flow)
        return result

    def put(self, kind, **arguments):
        self.flow = self.get(kind, **arguments)
        return self

    def write(self, index, value=ROWS[0]):
        return self.put("WriteV3", index=index, value=value)

    def scatter(self, *indices):
        return self.put("ScatterV3", indices=ints(*indices), value=ROWS)

    def gradient(self, kind="GradV3", source="a", **arguments):
        other = Array(self.tf)
        other.handle, other.flow = self.get(kind, source=source, **arguments)
        return other

    def read(self, *indices, dtype="float32"):
        return [self.get("ReadV3", index=index, dtype=dtype) for index in indices]

    def gather(self, *indices, **attrs):
        return self.get("GatherV3", indices=ints(*indices), dtype="float32", **attrs)

    def concat(self, **attrs):
        return list(self.get("ConcatV3", dtype="float32", **attrs))


def read_after_close(tf):
    array = Array(tf).write(0)
    with tf.control_dependencies([array.flow]):
        closed = tf.raw_ops.TensorArrayCloseV3(handle=array.handle)
    with tf.control_dependencies([closed]):
        return array.read(0)


def gradient_by_source(tf):
    array = Array(tf).scatter(0, 1, 2)
    with tf.control_dependencies([array.gradient().write(1).flow]):
        return [array.gradient(source=source).read(1) for source in "ab"]


def use_stack(tf, pushes, pops, max_size=-1, closes=False):
    ops, results = tf.raw_ops, []
    handle = ops.StackV2(max_size=max_size, elem_type="float32")
    for step in range(pushes + pops):
        with tf.control_dependencies(results):
            if step < pushes:
                results.append(ops.StackPushV2(handle=handle, elem=ROWS[step]))
                continue
            with tf.control_dependencies([ops.StackCloseV2(handle=handle)] if closes else []):
                results.append(ops.StackPopV2(handle=handle, elem_type="float32"))
    return results


class List:
    """A tensor list whose methods are its ops."""

    def __init__(self, tf, op, **arguments):
        self.tf = tf
        self.handle = getattr(tf.raw_ops, op)(**arguments)

    def then(self, kind, **arguments):
        return List(self.tf, f"TensorList{kind}", input_handle=self.handle, **arguments)

    def get(self, kind, **arguments):
        return self.then(kind, **arguments).handle

    def set(self, index, item=ROWS[0], **attrs):
        return self.then("SetItem", index=index, item=item, **attrs)

    def item(self, index, shape=-1, dtype="float32"):
        return self.get("GetItem", index=index, element_shape=shape, element_dtype=dtype)

    def stack(self, shape=-1, **attrs):
        return self.get("Stack", element_shape=shape, **FLOAT, **attrs)


def reserved(tf, shape=-1, count=3):
    return List(tf, "TensorListReserve", element_shape=shape, num_elements=count, **FLOAT)


def of_rows(tf, shape=(2,)):
    return List(tf, "TensorListFromTensor", tensor=ROWS, element_shape=ints(*shape))


def pushed(tf, count, limit=-1):
    items = List(tf, "EmptyTensorList", element_shape=[-1], max_num_elements=limit, **FLOAT)
    for row in ROWS[:count]:
        items = items.then("PushBack", tensor=row)
    return items


def popped(items):
    items.handle, last = items.get("PopBack", element_shape=-1, **FLOAT)
    return [last, items.get("Length")]


def scattered(tf, version="", **arguments):
    given = dict(tensor=ROWS, indices=[3, 0, 1], element_shape=-1)
    return List(tf, f"TensorListScatter{version}", **given, **arguments).stack()


def split(tf, *lengths):
    return List(tf, "TensorListSplit", tensor=ROWS, element_shape=[-1, 2], lengths=longs(*lengths))


def concat(items, shape=-1, leading=()):
    return list(items.get("ConcatV2", element_shape=shape, leading_dims=longs(*leading), **FLOAT))


def old_and_new(tf):
    items = of_rows(tf)
    return [items.set(1).stack(), items.stack()]


def sum_of_lists(tf):
    handles = [reserved(tf).set(1).handle, reserved(tf).set(1).set(2).handle]
    return List(tf, "AddN", inputs=handles).stack()


CASES = {
    "array_read": lambda tf: Array(tf).write(1).read(1),
    "array_known_shape": lambda tf: Array(tf, element_shape=[2]).write(1).gather(1, 0),
    "array_learned_shape": lambda tf: Array(tf, identical_element_shapes=True).write(1).read(0),
    "array_mixed_shapes": lambda tf: Array(tf).write(0).write(1, ROWS).read(0, 1),
    "array_unequal": lambda tf: (
        Array(tf, identical_element_shapes=True).write(0).write(1, ROWS).flow
    ),
    "array_unwritten": lambda tf: Array(tf).read(0),
    "array_written_twice": lambda tf: Array(tf).write(0).write(0).flow,
    "array_read_twice": lambda tf: Array(tf).write(0).read(0, 0),
    "array_kept": lambda tf: Array(tf, clear_after_read=False).write(0).read(0, 0),
    "array_wrong_dtype": lambda tf: Array(tf).write(0).read(0, dtype="int32"),
    "array_past_end": lambda tf: Array(tf).write(3).flow,
    "array_negative_size": lambda tf: Array(tf, -1).flow,
    "array_grows": lambda tf: Array(tf, 0, dynamic_size=True).scatter(4, 0, 1).get("SizeV3"),
    "array_scatter": lambda tf: Array(tf).scatter(2, 0, 1).gather(0, 2),
    "array_gather_none": lambda tf: Array(tf, 0).gather(element_shape=[2]),
    "array_gather_shapeless": lambda tf: Array(tf, 0).gather(),
    "array_split": lambda tf: Array(tf).put("SplitV3", value=ROWS, lengths=[2, 0, 1]).concat(),
    "array_split_unevenly": lambda tf: Array(tf).put("SplitV3", value=ROWS, lengths=[2, 1]).flow,
    "array_concat_none": lambda tf: Array(tf, 0).concat(element_shape_except0=[2]),
    "array_closed": read_after_close,
    "gradient_adds": lambda tf: (
        Array(tf).scatter(0, 1, 2).gradient().write(1).write(1).gather(0, 1)
    ),
    "gradient_wrong_shape": lambda tf: Array(tf).write(0).gradient().write(0, ROWS).flow,
    "gradient_with_shape": lambda tf: (
        Array(tf).write(0).gradient("GradWithShape", shape_to_prepend=[3]).read(0)
    ),
    "gradient_by_source": gradient_by_source,
    "stack": lambda tf: use_stack(tf, 3, 2),
    "stack_empty": lambda tf: use_stack(tf, 1, 2),
    "stack_full": lambda tf: use_stack(tf, 3, 1, max_size=2),
    "stack_closed": lambda tf: use_stack(tf, 1, 1, closes=True),
    "list_item": lambda tf: of_rows(tf).item(2),
    "list_past_end": lambda tf: of_rows(tf).item(3),
    "list_wrong_dtype": lambda tf: of_rows(tf).item(0, dtype="int32"),
    "list_wrong_rows": lambda tf: of_rows(tf, (3,)).item(0),
    "list_is_a_value": old_and_new,
    "list_unset": lambda tf: [reserved(tf).item(0, [2]), reserved(tf).set(1).item(0)],
    "list_shapeless": lambda tf: reserved(tf).stack(),
    "list_stack": lambda tf: reserved(tf, [-1]).set(1).stack(num_elements=3),
    "list_stack_none": lambda tf: reserved(tf, [2], 0).stack(),
    "list_wrong_count": lambda tf: of_rows(tf).stack(num_elements=2),
    "list_mixed_shapes": lambda tf: reserved(tf).set(0).set(1, ROWS).stack(),
    "list_wrong_item": lambda tf: reserved(tf, [3]).set(0).get("Length"),
    "list_set_past_end": lambda tf: reserved(tf).set(3).stack(),
    "list_grows": lambda tf: reserved(tf).set(4, resize_if_index_out_of_bounds=True).stack(),
    "list_pop": lambda tf: popped(pushed(tf, 2)),
    "list_pop_empty": lambda tf: popped(pushed(tf, 0)),
    "list_full": lambda tf: pushed(tf, 2, limit=1).stack(),
    "list_gather": lambda tf: of_rows(tf).get(
        "Gather", indices=[2, 2, 0], element_shape=-1, **FLOAT
    ),
    "list_scatter": lambda tf: [scattered(tf), scattered(tf, "V2", num_elements=6)],
    "list_scatter_short": lambda tf: scattered(tf, "V2", num_elements=2),
    "list_scatter_into": lambda tf: (
        of_rows(tf).then("ScatterIntoExistingList", tensor=ROWS[:2], indices=[3, 0]).stack()
    ),
    "list_split": lambda tf: list(split(tf, 1, 0, 2).get("Concat", **FLOAT)),
    "list_split_unevenly": lambda tf: split(tf, 1, 1).get("Length"),
    "list_concat_unset": lambda tf: concat(reserved(tf, [-1, 2]).set(1, ROWS), leading=(1, 3, 2)),
    "list_concat_none": lambda tf: concat(reserved(tf, count=0), [-1, 2]),
    "list_resize": lambda tf: [of_rows(tf).then("Resize", size=size).stack() for size in [1, 4]],
    "list_element_shape": lambda tf: [
        reserved(tf, shape).get("ElementShape", shape_type="int64") for shape in [-1, [-1, 2]]
    ],
    "list_zeros": lambda tf: List(tf, "ZerosLike", x=of_rows(tf).handle).stack(),
    "list_sum": sum_of_lists,
}


@pytest.mark.parametrize("name", CASES)
def test_container(like_tensorflow, name):
    def compute(tf):
        fetches = tf.nest.flatten(CASES[name](tf))
        return [str(fetch.shape) for fetch in fetches], run(tf, fetches)

    like_tensorflow(compute)
