import collections
import gc
import sys
import threading
import types
import weakref

import attrs
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import tinytf as tf
from tinytf import _native, nest
from tinytf.data import nest as data_nest

Span = collections.namedtuple("Span", "start stop")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@attrs.define
class Box:
    width: object
    depth: object


class Tagged:
    def __init__(self, tag, *items):
        self.tag, self.items = tag, items

    def __tf_flatten__(self):
        return self.tag, self.items

    @classmethod
    def __tf_unflatten__(cls, tag, items):
        return cls(tag, *items)

    def __repr__(self):
        return f"Tagged({self.tag}, {self.items})"


def containers(items):
    few = st.lists(items, max_size=3)
    words = st.text("ab\0é雪", max_size=2).map(lambda end: "same_start"[: len(end) * 5] + end)
    keys = st.sampled_from([words, st.integers(-(2**70), 2**70), st.tuples(st.integers(0, 3))])
    dicts = keys.flatmap(lambda key: st.dictionaries(key, items, max_size=4))
    return st.one_of(
        *(few, few.map(tuple), few.map(collections.deque), dicts),
        *(dicts.map(collections.OrderedDict), st.builds(Span, items, items)),
        *(st.builds(Box, items, items), few.map(lambda some: Tagged("t", *some))),
    )


leaves = st.one_of(st.integers(0, 9), st.sampled_from([None, "text", b"bytes", frozenset([1])]))
trees = st.recursive(leaves, containers, max_leaves=10)


@pytest.fixture(scope="module")
def references():
    pytest.importorskip("tensorflow")
    from tensorflow.python.data.util import nest as their_data_nest
    from tensorflow.python.util import nest as their_nest

    return {nest: their_nest, data_nest: their_data_nest}


def outcome(function, *arguments):
    try:
        return repr(function(*arguments))
    except (TypeError, ValueError) as error:
        return type(error).__name__


@pytest.mark.parametrize("module", [nest, data_nest])
@seeded
@given(tree=trees)
def test_round_trip(module, tree):
    flat = module.flatten(tree)
    assert not any(map(module.is_nested, flat))
    assert repr(module.pack_sequence_as(tree, flat)) == repr(tree)
    numbered = module.pack_sequence_as(tree, range(len(flat)))
    module.assert_same_structure(tree, numbered)
    assert module.flatten(numbered) == list(range(len(flat)))
    assert repr(module.map_structure(lambda i, _: flat[i], numbered, tree)) == repr(tree)
    assert module.flatten_up_to(numbered, tree) == flat


@pytest.mark.parametrize("module", [nest, data_nest])
@seeded
@given(tree=trees, other=trees, check_types=st.booleans())
def test_same_as_tensorflow(references, module, tree, other, check_types):
    def compute(nest):
        results = [nest.flatten(tree), repr(nest.map_structure(repr, tree))]
        return [*results, outcome(nest.assert_same_structure, tree, other, check_types)]

    assert compute(module) == compute(references[module])
    assert nest.flatten_with_tuple_paths(tree) == references[nest].flatten_with_tuple_paths(tree)


@seeded
@given(st.permutations([3, 2.5, "a", b"a", None, (1, "x"), (1, 2), frozenset("q"), frozenset("r")]))
def test_order_of_mixed_keys_is_fixed(keys):
    ordered = [2.5, 3, None, b"a", frozenset("q"), frozenset("r"), "a", (1, 2), (1, "x")]
    assert nest.flatten({key: repr(key) for key in keys}) == list(map(repr, ordered))


@seeded
@given(st.lists(st.lists(st.sampled_from("aaab\0é\ud800"), max_size=10).map("".join), unique=True))
def test_text_keys_sort_as_in_python(keys):
    assert nest.flatten(dict(zip(keys, keys, strict=True))) == sorted(keys)


def test_sets_as_keys_are_paired_with_their_equals():
    a, b = frozenset("a"), frozenset("b")
    assert nest.map_structure(max, {a: 1, b: 20}, {b: 2, a: 10}) == {a: 10, b: 20}


def test_rebuilding_keeps_what_a_class_adds():
    class Checked(Span):
        def __new__(cls, start, stop):
            return super().__new__(cls, *sorted([start, stop]))

    @attrs.frozen
    class Options:
        _size: int
        rate: int = attrs.field(kw_only=True)

    tree = [Checked(1, 2), collections.deque([1], 5), types.MappingProxyType({"k": 1})]
    checked, queue, proxy, options = nest.map_structure(lambda x: -x, [*tree, Options(1, rate=2)])
    assert (type(checked), checked, queue.maxlen) == (Checked, (-2, -1), 5)
    assert (type(proxy), proxy["k"], options) == (types.MappingProxyType, -1, Options(-1, rate=-2))


def test_paths_and_shallow_trees():
    tree = {"b": Span(1, [2]), "a": Box(3, 4)}
    paths = ["a/width", "a/depth", "b/start", "b/stop/0"]
    assert [path for path, _ in nest.flatten_with_joined_string_paths(tree)] == paths
    assert nest.flatten(nest.map_structure_with_paths(lambda path, _: path, tree)) == paths
    shallow = nest.get_traverse_shallow_structure(lambda node: not isinstance(node, Box), tree)
    assert shallow == {"b": Span(True, [True]), "a": False}
    assert nest.flatten_with_tuple_paths_up_to(shallow, tree)[0] == (("a",), Box(3, 4))
    assert nest.map_structure_up_to([0, 0], len, ["ab", [1]]) == [2, 1]
    assert nest.flatten_up_to(Box(0, 0), {"depth": 1, "width": 2}, check_types=False) == [2, 1]
    assert nest.list_to_tuple({"k": [1, [2]]}) == {"k": (1, (2,))}
    assert nest.flatten_dict_items({(1, (2,)): ["a", [3]]}) == {1: "a", 2: 3}


def test_composites_expand_on_request():
    sparse = tf.SparseTensor([[1]], [2.0], [3])
    slices = tf.IndexedSlices(tf.constant([1.0]), tf.constant([0]))
    assert nest.flatten([sparse, slices]) == [sparse, slices]
    parts = [sparse.indices, sparse.values, sparse.dense_shape, slices.values, slices.indices]
    assert nest.flatten([sparse, slices], expand_composites=True) == parts
    values = nest.pack_sequence_as([sparse, slices], tf.Session().run(parts), True)
    assert (values[0].values.tolist(), values[1].dense_shape) == ([2.0], None)
    assert nest.map_structure(lambda x: x, sparse, expand_composites=True).values is sparse.values
    with pytest.raises(ValueError, match=r"SparseTensor.*IndexedSlices"):
        nest.assert_same_structure(sparse, slices, expand_composites=True)


def test_data_policy_keeps_lists_and_sparse_values_whole():
    value = tf.SparseTensorValue([[0]], [1], [1])
    assert data_nest.flatten({"x": ([1, 2], value)}) == [[1, 2], value]
    with pytest.raises(TypeError):
        _native.register_data_leaf(value)


def test_mismatch_is_short_and_names_the_place():
    bulk = dict.fromkeys(range(10_000), "x" * 10_000)
    with pytest.raises(ValueError, match=r"\['top'\]\[1\]\['stop'\].*'extra'") as caught:
        other = {"top": [0, Span(0, bulk | {"extra": 1})]}
        nest.assert_same_structure({"top": [0, Span(0, bulk)]}, other)
    assert len(str(caught.value)) < 400
    with pytest.raises(ValueError, match=r"2 leaves.*has 3"):
        nest.pack_sequence_as([0, [0]], [1, 2, 3])


def nested(depth):
    tree = 1
    for level in range(depth):
        tree = [tree] if level % 2 else {"k": tree}
    return tree


def test_depth_on_a_small_stack():
    deep, absurd, results = nested(1000), nested(20_000), []

    def work():
        mapped = nest.map_structure(lambda x, y: x + y, deep, deep)
        results.extend([mapped, nest.flatten(mapped)])
        with pytest.raises(RecursionError) as caught:
            nest.flatten(absurd)
        results.append(caught.type)

    outer = threading.stack_size(128 << 10)
    try:
        thread = threading.Thread(target=work)
        thread.start()
    finally:
        threading.stack_size(outer)
    thread.join()
    assert results[1:] == [[2], RecursionError]


def test_a_wide_cycle_is_found_within_a_few_turns():
    ring, calls = list(range(1000)), []
    ring.append({"back": (ring,)})
    with pytest.raises(RecursionError, match="cycle"):
        nest.map_structure(calls.append, ring)
    assert len(calls) <= 4000


def test_a_function_that_changes_the_structure():
    tree = [1, 2, 3]
    assert nest.map_structure(lambda x: tree.append(x) or x, tree) == [1, 2, 3]
    with pytest.raises(RuntimeError, match="shrank"):
        nest.map_structure(lambda _: tree.clear(), tree)


def test_type_cache_follows_a_class_and_lets_it_go():
    cls = type("Late", (), {"value": 7})
    for _ in range(3):
        assert not nest.is_nested(cls())
    cls.__attrs_attrs__ = [types.SimpleNamespace(name="value")]
    assert nest.flatten(cls()) == [7]
    watcher = weakref.ref(cls)
    del cls
    gc.collect()
    assert watcher() is None


def test_a_failed_check_is_not_cached():
    class Moody(type):
        def __getattr__(cls, name):
            raise (AttributeError if cls.is_calm else OSError)(name)

    class Rows(list, metaclass=Moody):
        is_calm = False

    for _ in range(3):
        with pytest.raises(OSError):
            nest.flatten(Rows([1]))
    Rows.is_calm = True
    assert nest.flatten(Rows([1])) == [1]


def fail_on_text(leaf, *_):
    return {}[leaf] if isinstance(leaf, str) else leaf


@pytest.mark.parametrize(
    "action",
    [
        nest.flatten,
        nest.flatten_with_tuple_paths,
        nest.list_to_tuple,
        lambda tree: nest.map_structure(lambda x: x, tree),
        lambda tree: nest.map_structure(fail_on_text, tree),
        lambda tree: nest.map_structure(fail_on_text, tree, tree),
        lambda tree: nest.pack_sequence_as(tree, nest.flatten(tree)[:-1]),
        lambda tree: nest.pack_sequence_as(tree, nest.flatten(tree) * 2),
        lambda tree: nest.assert_same_structure([tree, 1], [tree, [1]]),
        lambda tree: nest.flatten_up_to([tree, [1]], [tree, 1]),
    ],
)
def test_no_reference_leaks(action):
    leaf, key = np.zeros(1), "".join(["ke", "y"])
    inner = {key: [leaf, Span(leaf, Box(leaf, 0))], 0: collections.OrderedDict(z=leaf, a="stop")}
    tree = [(leaf,) * 40, inner, Tagged(0, leaf)]

    def counts():
        for _ in range(20):
            try:
                action(tree)
            except (KeyError, TypeError, ValueError):
                continue
        gc.collect(0)
        return [sys.getrefcount(item) for item in (leaf, key, inner, tree, inner[key], Span)]

    assert counts() == counts()


def test_a_class_that_is_registered_later_becomes_structure():
    class Pair:
        def __iter__(self):
            return iter([1, 2])

    assert [nest.is_nested(Pair()) for _ in range(2)] == [False, False]
    collections.abc.Sequence.register(Pair)
    assert nest.flatten(Pair()) == [1, 2]
