import numpy as np
import pytest

from oracle import sample


def updated(tf, use_resource, op, indices, updates, start=None):
    variable = tf.Variable(sample(4, 3) if start is None else start, use_resource=use_resource)
    indices_in = tf.placeholder(tf.int32)
    update = getattr(tf, op)(variable, indices_in, tf.placeholder_with_default(updates, None))
    with tf.Session() as session:
        session.run(variable.initializer)
        session.run(update, {indices_in: indices})
        return session.run(variable)


@pytest.mark.parametrize("use_resource", [False, True])
@pytest.mark.parametrize("kind", ["update", "add", "sub", "mul", "div", "min", "max"])
def test_rows(like_tensorflow, kind, use_resource):
    op = f"scatter_{kind}"
    like_tensorflow(lambda tf: updated(tf, use_resource, op, [[2, 0], [2, 3]], sample(2, 2, 3)))
    like_tensorflow(lambda tf: updated(tf, use_resource, op, [1], np.float32(0.5)))


@pytest.mark.parametrize("use_resource", [False, True])
@pytest.mark.parametrize("kind", ["update", "add", "sub"])
def test_coordinates(like_tensorflow, kind, use_resource):
    op = f"scatter_nd_{kind}"
    like_tensorflow(lambda tf: updated(tf, use_resource, op, [[3, 1], [0, 2]], sample(2)))
    like_tensorflow(lambda tf: updated(tf, use_resource, op, [[1]], sample(1, 3)))


def test_strings_and_mistakes(like_tensorflow):
    like_tensorflow(lambda tf: updated(tf, False, "scatter_update", [1], [b"z"], [b"a", b"b"]))
    like_tensorflow(lambda tf: updated(tf, False, "scatter_add", [4], sample(1, 3)))
    like_tensorflow(lambda tf: updated(tf, False, "scatter_add", [1], sample(1, 2)))
    like_tensorflow(lambda tf: updated(tf, False, "scatter_nd_add", [[1, 3]], sample(1)))
