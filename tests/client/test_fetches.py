import collections
import types

import attrs
import numpy as np
import pytest

import tinytf as tf

Pair = collections.namedtuple("Pair", "left right")


@attrs.define
class Outputs:
    loss: object
    _hidden: object = attrs.field(kw_only=True)


class Row(list):
    pass


def twice(fetches, feeds=None):
    """The result of the mappers, checked against that of the native cache."""
    with tf.Session() as session:
        first, second = session.run(fetches, feeds), session.run(fetches, feeds)
    assert repr(first) == repr(second)
    return second


def test_containers_keep_their_type_and_order():
    one, two = tf.constant(1), tf.constant(2)
    result = twice({"z": Pair(one, [two, (one,)]), "a": tf.no_op(), 3: Row([two])})
    assert list(result.items()) == [("z", Pair(1, [2, (1,)])), ("a", None), (3, [2])]
    assert (type(result["z"]), type(result[3])) == (Pair, list)


@pytest.mark.parametrize(
    "kind",
    [collections.OrderedDict, collections.UserDict, collections.ChainMap, types.MappingProxyType],
)
def test_any_mapping(kind):
    result = twice(kind({"b": tf.constant(1), "a": tf.constant(2)}))
    assert type(result) is kind and list(result.items()) == [("b", 1), ("a", 2)]


def test_attrs_classes_with_private_and_keyword_fields():
    assert twice(Outputs(tf.constant(1), hidden=[tf.constant(2)])) == Outputs(1, hidden=[2])


def test_names_sparse_tensors_and_slices():
    values = tf.constant([5.0], name="values")
    sparse, slices, named = twice(
        [
            tf.SparseTensor([[1]], values, [3]),
            tf.IndexedSlices(values, tf.constant([2])),
            "values:0",
        ]
    )
    assert [part.tolist() for part in sparse] == [[[1]], [5.0], [3]]
    assert (slices.indices.tolist(), slices.dense_shape, named.tolist()) == ([2], None, [5.0])


def test_a_duplicate_is_computed_once():
    counter = tf.Variable(0)
    bump = counter.assign_add(1)
    with tf.Session() as session:
        session.run(counter.initializer)
        assert session.run([bump, {"again": bump}]) == [1, {"again": 1}]


def test_the_cache_sees_containers_and_names_change():
    tensors = [tf.constant(i, name=f"a_rather_long_name_{i}") for i in range(3)]
    session, fetches = tf.Session(), {"k": [tensors[0]]}
    assert session.run(fetches) == {"k": [0]}
    fetches["k"].append(tensors[1])
    assert session.run(fetches) == {"k": [0, 1]}
    fetches["j"] = fetches.pop("k")
    assert session.run(fetches) == {"j": [0, 1]}
    assert [session.run(f"a_rather_long_name_{i}:0") for i in (2, 1, 2)] == [2, 1, 2]


def test_registered_types_are_fetched_and_fed():
    class Doubled:
        def __init__(self, tensor):
            self.tensor = tensor

    tf.register_session_run_conversion_functions(
        Doubled,
        lambda fetch: ([fetch.tensor], lambda values: 2 * values[0]),
        lambda feed, value: [(feed.tensor, value / 2)],
    )
    x = tf.placeholder(tf.float32)
    assert twice([Doubled(x), x], {Doubled(x): 6.0}) == [6.0, 3.0]
    with pytest.raises(ValueError, match="already"):
        tf.register_session_run_conversion_functions(Doubled, print)


@pytest.mark.parametrize(
    ("fetches", "error", "message"),
    [
        ({"metrics": [None]}, TypeError, r"\['metrics'\]\[0\].*NoneType"),
        (np.zeros(2), TypeError, "ndarray"),
        ("wieghts:0", ValueError, "Did you mean 'weights'"),
        ("weights:3", ValueError, "has 1 outputs"),
    ],
)
def test_a_bad_fetch_is_named(fetches, error, message):
    tf.constant(1, name="weights")
    with pytest.raises(error, match=message):
        tf.Session().run(fetches)


@pytest.mark.parametrize("size", [3, 5000])
def test_results_share_memory_with_nothing(size):
    x, fed = tf.placeholder(tf.float32), np.ones(size, "float32")
    variable, session = tf.Variable(tf.reshape(x, [size])), tf.Session()
    constant = tf.constant(fed)
    session.run(variable.initializer, {x: fed})
    fetches = [variable, constant, tf.identity(x), x[1:]]
    for result in session.run(fetches, {x: fed}):
        result[:] = 0
    assert fed.all()
    fed[:] = 0
    assert all(result.all() for result in session.run(fetches[:2]))
