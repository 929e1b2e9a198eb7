import collections

import numpy as np
import pytest

import tinytf as tf
from oracle import run, sample

Pair = collections.namedtuple("Pair", "left right")


def given(tf, value):
    return tf.placeholder_with_default(value, np.shape(value))


def described(tf, result):
    """Static shapes, the kind of container, and the values."""
    shapes = [str(leaf.shape) for leaf in tf.nest.flatten(result)]
    return shapes, type(result).__name__ if tf.nest.is_nested(result) else "", run(tf, result)


def sparse(tf, value):
    return tf.SparseTensor([[0, 1]], [value], [2, 2])


def counted(tf, build, resource=False):
    """A counter's value after `build(counter)` has run."""
    counter = tf.Variable(0, use_resource=resource)
    fetch = build(counter)
    with tf.Session() as session:
        session.run(counter.initializer)
        session.run(fetch)
        return session.run(counter)


BRANCHES = {
    "constants": lambda tf, p: tf.cond(p, lambda: 1, lambda: 2),
    "outer": lambda tf, p: (lambda x: tf.cond(p, lambda: x, lambda: -x))(tf.ones([2])),
    "shapes": lambda tf, p: tf.cond(p, lambda: tf.ones([2, 3]), lambda: tf.zeros([4, 3])),
    "singleton": lambda tf, p: tf.cond(p, lambda: [tf.ones([])], lambda: 2.0),
    "strict": lambda tf, p: tf.cond(p, lambda: [1], lambda: [2], strict=True),
    "nested": lambda tf, p: tf.cond(p, lambda: Pair(1, {"a": 2.0}), lambda: Pair(3, {"a": 4.0})),
    "sparse": lambda tf, p: tf.cond(p, lambda: sparse(tf, 1), lambda: sparse(tf, 2)).values,
    "operation": lambda tf, p: tf.cond(p, tf.no_op, tf.no_op),
    "inner": lambda tf, p: tf.cond(p, lambda: tf.cond(~p, lambda: 1, lambda: 2), lambda: 3),
    "older_names": lambda tf, p: tf.cond(p, fn1=lambda: "a", fn2=lambda: "b"),
    "guards_errors": lambda tf, p: tf.cond(p, lambda: tf.gather([1], given(tf, 5)), lambda: 0),
    "case": lambda tf, p: tf.case([(p, lambda: 1), (p, lambda: 2)], lambda: 3),
    "case_exclusive": lambda tf, p: tf.case([(p, lambda: 1), (p, lambda: 2)], lambda: 3, True),
    "case_no_default": lambda tf, p: tf.case(
        [(p, lambda: tf.constant(1)), (p, lambda: tf.constant(2))]
    ),
    "case_dict": lambda tf, p: tf.case({p: lambda: 1, ~p: lambda: 2}, exclusive=True),
}


@pytest.mark.parametrize("name", BRANCHES)
@pytest.mark.parametrize("flag", [True, False])
def test_branch(like_tensorflow, name, flag):
    like_tensorflow(lambda tf: described(tf, BRANCHES[name](tf, given(tf, flag))))


def test_switch_case(like_tensorflow):
    def compute(tf):
        branches = [lambda n=n: tf.constant(n * 10) for n in range(3)]
        indices = [given(tf, index) for index in range(-1, 5)]
        plain = [tf.switch_case(index, branches) for index in indices]
        keyed = dict(enumerate(branches))
        return run(tf, [plain, [tf.switch_case(i, keyed, lambda: tf.constant(7)) for i in indices]])

    like_tensorflow(compute)


def below(limit):
    return lambda i, *_: i < limit


def grow(tf, invariant):
    return tf.while_loop(
        below(2), lambda i, m: (i + 1, tf.concat([m, m], 0)), (0, tf.ones([1, 2])), invariant
    )


def slices_loop(tf):
    def body(i, slices):
        return i + 1, tf.IndexedSlices(slices.values * 2, slices.indices)

    first = tf.IndexedSlices(tf.ones([1, 2]), tf.constant([3]))
    return tf.while_loop(below(3), body, (0, first))[1].values


LOOPS = {
    "single": lambda tf: tf.while_loop(below(5), lambda i: i + 2, [0]),
    "single_list": lambda tf: tf.while_loop(below(5), lambda i: [i + 2], (0,)),
    "same_structure": lambda tf: tf.while_loop(
        below(5), lambda i: i + 2, [0], return_same_structure=True
    ),
    "tuple": lambda tf: tf.while_loop(below(3), lambda i, x: [i + 1, x * 2], (0, 1.0)),
    "namedtuple": lambda tf: tf.while_loop(below(3), lambda i, x: Pair(i + 1, x * 2), Pair(0, 1.0)),
    "nested": lambda tf: tf.while_loop(
        below(3), lambda i, d: (i + 1, {"a": d["b"], "b": d["a"] + 1}), [0, {"a": 1, "b": 5}]
    ),
    "never": lambda tf: tf.while_loop(below(0), lambda i, x: (i + 1, 7), [0, 1]),
    "constant_result": lambda tf: tf.while_loop(below(2), lambda i, x: (i + 1, 7), [0, 1]),
    "outer_result": lambda tf: (lambda c: tf.while_loop(below(2), lambda i, x: (i + 1, c), [0, 1]))(
        given(tf, 7)
    ),
    "limit": lambda tf: tf.while_loop(lambda i: True, lambda i: i + 2, [0], maximum_iterations=3),
    "limit_pair": lambda tf: tf.while_loop(
        below(9), lambda i, x: (i + 1, x * 2), (0, 1), maximum_iterations=given(tf, 3)
    ),
    "grows": lambda tf: grow(tf, (tf.TensorShape([]), tf.TensorShape([None, 2]))),
    "grows_unasked": lambda tf: grow(tf, None),
    "wrong_invariant": lambda tf: grow(tf, (tf.TensorShape([]), tf.TensorShape([5, 2]))),
    "inner": lambda tf: tf.while_loop(
        below(4),
        lambda i, s: (i + 1, tf.while_loop(below(i), lambda j, t: (j + 1, t + i), (0, s))[1]),
        (0, 0),
    ),
    "in_branch": lambda tf: [
        tf.cond(given(tf, flag), lambda: tf.while_loop(below(3), lambda i: i + 2, [0]), lambda: -1)
        for flag in (True, False)
    ],
    "sparse": lambda tf: (
        tf.while_loop(
            below(3), lambda i, s: (i + 1, s.with_values(s.values * 2)), (0, sparse(tf, 1))
        )[1].values
    ),
    "slices": slices_loop,
    "other_dtype": lambda tf: tf.while_loop(below(3), lambda i: tf.cast(i, "float32"), [0]),
    "other_structure": lambda tf: tf.while_loop(below(3), lambda i: (i, i), [0]),
    "empty": lambda tf: tf.while_loop(lambda: True, lambda: [], []),
    "map": lambda tf: tf.map_fn(lambda row: row * 2, sample(3, 2)),
    "map_empty": lambda tf: tf.map_fn(lambda row: row * 2, sample(0, 2)),
    "map_pair": lambda tf: tf.map_fn(lambda p: p[0] > p[1], (sample(3), sample(3, seed=1)), "bool"),
    "map_to_pair": lambda tf: tf.map_fn(
        lambda x: (x, tf.as_string(x)),
        tf.range(given(tf, 3)),
        fn_output_signature=(tf.int32, tf.string),
    ),
    "map_scalar": lambda tf: tf.map_fn(lambda x: x, tf.constant(1)),
    "map_other_dtype": lambda tf: tf.map_fn(lambda x: x > 0, sample(3)),
    "scan": lambda tf: tf.scan(lambda a, x: a * 2 + x, np.arange(4)),
    "scan_reverse": lambda tf: tf.scan(
        lambda a, x: a * 2 + x, sample(3, 2), tf.ones([2]), reverse=True
    ),
    "scan_pair": lambda tf: tf.scan(lambda a, _: (a[1], a[0] + a[1]), np.zeros(5), (0, 1)),
    "foldl": lambda tf: tf.foldl(lambda a, x: a * 2 + x, tf.range(4)),
    "foldr": lambda tf: tf.foldr(lambda a, x: a * 2 + x, tf.range(4), 10),
}


@pytest.mark.parametrize("name", LOOPS)
def test_loop(like_tensorflow, name):
    like_tensorflow(lambda tf: described(tf, LOOPS[name](tf)))


def after(tf, effect, i):
    with tf.control_dependencies([effect]):
        return i + 1


@pytest.mark.parametrize("resource", [False, True])
def test_outer_effect_runs_once(resource):
    def build(counter):
        effect = counter.assign_add(1)
        return tf.while_loop(below(3), lambda i: after(tf, effect, i), [0])

    assert counted(tf, build, resource) == 1


@pytest.mark.parametrize("resource", [False, True])
def test_side_effects(like_tensorflow, resource):
    def loop_after(tf, counter):
        with tf.control_dependencies([counter.assign_add(1)]):
            return tf.while_loop(below(3), lambda i: i + 1, [0])

    builds = [
        lambda tf, c: tf.cond(given(tf, False), lambda: c.assign_add(1), lambda: c.assign_add(10)),
        lambda tf, c: tf.cond(given(tf, False), lambda: tf.group(c.assign_add(1)), tf.no_op),
        lambda tf, c: tf.while_loop(below(3), lambda i: after(tf, c.assign_add(i), i), [0]),
        lambda tf, c: tf.tuple([tf.constant(1), None], control_inputs=[c.assign_add(4).op])[0],
        loop_after,
    ]
    like_tensorflow(lambda tf: [counted(tf, lambda c, b=b: b(tf, c), resource) for b in builds])


def leaked(tf, construct):
    made = []

    def keep(i=0):
        made.append(tf.add(i, 1))
        return made[-1]

    construct(keep)
    return made[0]


MISUSES = {
    "python_bool": lambda tf: run(tf, tf.cond(True, lambda: 1, lambda: 2)),
    "not_callable": lambda tf: tf.cond(given(tf, True), 1, 2),
    "no_result": lambda tf: tf.cond(given(tf, True), lambda: None, lambda: None),
    "dtypes": lambda tf: tf.cond(given(tf, True), lambda: 1, lambda: 2.0),
    "lengths": lambda tf: tf.cond(given(tf, True), lambda: (1, 2), lambda: (1, 2, 3)),
    "vector": lambda tf: tf.cond(given(tf, [True, False]), lambda: 1, lambda: 2),
    "fetch_branch": lambda tf: run(tf, leaked(tf, lambda f: tf.cond(given(tf, True), f, f))),
    "use_loop": lambda tf: leaked(tf, lambda f: tf.while_loop(below(1), f, [0])) + 1,
    "gaps": lambda tf: tf.switch_case(given(tf, 0), {0: tf.no_op, 2: tf.no_op}),
    "assertion": lambda tf: run(tf, tf.Assert(given(tf, False), ["bad", tf.ones([2])])),
    "group": lambda tf: tf.group(3),
}


@pytest.mark.parametrize("name", MISUSES)
def test_misuse(like_tensorflow, name):
    like_tensorflow(MISUSES[name])


def test_names(like_tensorflow):
    def compute(tf):
        p = given(tf, True)
        loop = tf.while_loop(below(2), lambda i, x: (i + 1, x), (0, 1))
        made = [tf.cond(p, lambda: 1, lambda: 2), *loop, tf.group(p, [p]), *tf.tuple([p, p])]
        return [item.name for item in [*made, tf.no_op(), tf.tables_initializer()]]

    like_tensorflow(compute)


def filled(tf, size=2, **options):
    return tf.TensorArray("float32", size, **options).write(0, [1.0, 2.0]).write(1, [3.0, 4.0])


ARRAYS = {
    "read": lambda tf: filled(tf).read(1),
    "stack": lambda tf: filled(tf).stack(),
    "concat": lambda tf: filled(tf).concat(),
    "gather": lambda tf: filled(tf).gather([1]),
    "size": lambda tf: filled(tf, 0, dynamic_size=True).identity().size(),
    "unstack": lambda tf: tf.TensorArray("float32", 3).unstack(sample(3, 2)).read(2),
    "scatter": lambda tf: tf.TensorArray("float32", 2).scatter([1, 0], sample(2, 2)).stack(),
    "split": lambda tf: (
        tf.TensorArray("float32", 2, infer_shape=False).split(sample(3), [1, 2]).read(1)
    ),
    "unwritten": lambda tf: filled(tf, 3).stack(),
    "too_small": lambda tf: filled(tf, 1).stack(),
    "written_twice": lambda tf: filled(tf).write(0, [0.0, 0.0]).stack(),
    "read_twice": lambda tf: (lambda a: a.read(0) + a.read(given(tf, 0)))(filled(tf)),
    "kept": lambda tf: (lambda a: a.read(0) + a.read(0))(filled(tf, clear_after_read=False)),
    "other_shape": lambda tf: filled(tf, 3).write(2, [1.0]).stack(),
    "no_size": lambda tf: tf.TensorArray("float32"),
    "in_loop": lambda tf: tf.while_loop(
        below(3), lambda i, a: (i + 1, a.write(i, [i])), (0, tf.TensorArray("int32", 0, True))
    )[1].stack(),
    "in_branch": lambda tf: (
        lambda a: tf.cond(given(tf, False), lambda: a.write(0, 1), lambda: a.write(0, 2)).stack()
    )(tf.TensorArray("int32", 1)),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_tensor_array(like_tensorflow, name):
    like_tensorflow(lambda tf: described(tf, ARRAYS[name](tf)))


def raising(error):
    def function():
        raise error

    return lambda tf: tf.py_func(function, [], [])


CALLS = {
    "array": lambda tf: tf.py_func(np.sinh, [sample(3)], "float32"),
    "several": lambda tf: tf.numpy_function(lambda a, b: (a + b, a > b), [1, 2], ["int32", "bool"]),
    "types": lambda tf: tf.py_func(
        lambda *a: str([type(x).__name__ for x in a]), [1.0, "a", ["a"]], "string"
    ),
    "texts": lambda tf: tf.py_func(
        lambda: np.array([b"a", b"bc"], object), [], "string", stateful=False
    ),
    "python_float": lambda tf: tf.py_func(lambda: 1.5, [], "float64"),
    "one_list": lambda tf: tf.py_func(lambda: [1, 2], [], "int64"),
    "nothing": lambda tf: tf.py_func(lambda: None, [], []),
    "other_dtype": lambda tf: tf.py_func(lambda: 1.5, [], "float32"),
    "too_few": lambda tf: tf.py_func(lambda: 1, [], ["int64", "int64"]),
    "object": lambda tf: tf.py_func(lambda: {}, [], "int64"),
    **{
        error.__name__: raising(error)
        for error in (
            ValueError,
            TypeError,
            StopIteration,
            MemoryError,
            NotImplementedError,
            KeyError,
        )
    },
}


@pytest.mark.parametrize("name", CALLS)
def test_py_func(like_tensorflow, name):
    like_tensorflow(lambda tf: run(tf, CALLS[name](tf)))


def test_py_func_keeps_the_cause():
    with pytest.raises(tf.errors.UnknownError, match="KeyError: 'lost'") as caught:
        run(tf, raising(KeyError("lost"))(tf))
    assert isinstance(caught.value.__cause__, KeyError)
