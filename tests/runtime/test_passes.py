"""Each pass gives the results of the unoptimised graph, and leaves the kernels that it should."""

import math
import random

import numpy as np
import pytest

import tinytf as tf
from oracle import sample
from planning import fed, is_the_same_on_any_threads, kernels, optimised


def test_constants_and_shape_arithmetic_fold():
    x, feeds = fed(2, 6)
    sizes = tf.stack([-1, tf.shape(x)[1] // 2, 2])
    assert optimised(tf.reshape(x, sizes) * tf.exp(tf.ones([2])), feeds) == ["Reshape", "Mul"]


def test_a_folded_shape_still_waits_for_effects():
    counter = tf.Variable([0, 0])
    with tf.Session() as session:
        session.run(counter.initializer)
        assert session.run(tf.raw_ops.Size(input=counter.assign_add([1, 1]) * 2)) == 2
        assert session.run(counter).tolist() == [1, 1]


def test_duplicates_merge_but_random_ops_do_not():
    x, feeds = fed(2, 3)
    assert (
        optimised([tf.cumsum(x), tf.cumsum(tf.identity(x)), tf.cumsum(x, reverse=True)], feeds)
        == ["Cumsum"] * 2
    )
    first, second = tf.Session().run([tf.random_uniform([4]), tf.random_uniform([4])])
    assert not np.array_equal(first, second)


@pytest.mark.parametrize("training", [False, True])
def test_a_constant_branch_is_resolved_unless_it_is_fed(training):
    (x, feeds), flag = fed(2, 3), tf.placeholder_with_default(training, [])
    y = tf.cond(flag, lambda: tf.cumsum(x), lambda: tf.constant([1.0]))
    assert optimised(y, feeds) == ["Cumsum"] * training
    assert optimised(y, {**feeds, flag: not training}) == ["Cumsum"] * (not training)


def batch_norm(x, fused):
    channels = x.shape[-1].value
    scale, offset, mean = (sample(channels, seed=seed) for seed in (1, 2, 3))
    variance = sample(channels, low=0.5)
    if fused:
        return tf.nn.fused_batch_norm(x, scale, offset, mean, variance, is_training=False)[0]
    return tf.nn.batch_normalization(x, mean, variance, offset, scale, 1e-3)


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("depthwise", [False, True])
def test_pad_convolution_batch_norm_residual_and_activation_are_one_kernel(fused, depthwise):
    x, feeds = fed(2, 7, 9, 6)
    padded = tf.pad(x, [[0, 0], [2, 0], [1, 1], [0, 0]])
    convolve = tf.nn.depthwise_conv2d if depthwise else tf.nn.conv2d
    y = convolve(padded, sample(3, 3, 6, 1 if depthwise else 6), [1, 1, 1, 1], "VALID")
    y = tf.nn.relu6(x + batch_norm(tf.nn.bias_add(y, sample(6)), fused))
    assert optimised(y, feeds) == ["_FusedConv"]


def test_a_fetched_or_fed_tensor_is_a_barrier():
    x, feeds = fed(3, 4)
    product = x @ sample(4, 5)
    y = tf.nn.relu(product * 2)
    assert len(optimised([product, y], feeds)) == 2
    assert "_FusedDense" not in optimised(y, {product: sample(3, 5)})


@pytest.mark.parametrize("rows", [(1, 3), (3, 1), (3, 3)])
def test_a_residual_may_broadcast_at_run_time(rows):
    (x, feeds), (residual, more) = fed(rows[0], 4), fed(rows[1], 5)
    assert optimised(tf.tanh(x @ sample(4, 5) + residual - 1), feeds | more) == ["_FusedDense"]


@pytest.mark.parametrize("shape", [(3, 1), (1, 1, 5), (3, 5)])
def test_a_constant_that_is_not_per_channel_keeps_its_meaning(shape):
    x, feeds = fed(3, 4, declared=[3, 4])
    assert "Mul" in optimised((x @ sample(4, 5)) * sample(*shape), feeds)


def test_zero_padding_of_rectified_values_joins_the_pooling():
    x, feeds = fed(1, 6, 6, 4)

    def pooled(values):
        return tf.nn.max_pool2d(tf.pad(values, [[0, 0], [1, 1], [1, 1], [0, 0]]), 3, 2, "VALID")

    assert optimised(pooled(tf.nn.relu(x)), feeds) == ["Relu", "MaxPool"]
    assert optimised(pooled(x), feeds) == ["Pad", "MaxPool"]


def inverted_block(x, taps, stride, dilation, padding, project, residual):
    channels = int(x.shape[-1])
    y = tf.nn.relu6(tf.nn.conv2d(x, sample(taps[0], taps[0], channels, 40) / 4, 1, "SAME"))
    if not isinstance(padding, str):
        y, padding = tf.pad(y, [[0, 0], padding, padding, [0, 0]]), "VALID"
    y = tf.raw_ops.DepthwiseConv2dNative(
        input=y,
        filter=sample(taps[1], taps[1], 40, 1) / 4,
        strides=[1, stride, stride, 1],
        dilations=[1, dilation, dilation, 1],
        padding=padding,
    )
    y = tf.nn.swish(y + sample(40))
    if project:
        y = tf.nn.conv2d(y, sample(1, 1, 40, project) / 4, 1, "SAME") + sample(project)
    return tf.tanh(y + residual(x)) if residual else y


@pytest.mark.parametrize("size", [(1, 101, 90), (7, 33, 30), (2, 5, 4), (0, 9, 9)])
@pytest.mark.parametrize(
    "block",
    [
        ((1, 3), 1, 1, "SAME", 6, lambda x: x),
        ((1, 3), 1, 1, "SAME", 6, tf.cos),
        ((1, 3), 1, 1, "SAME", 6, lambda x: x[:, :1]),
        ((3, 5), 2, 1, "SAME", 17, None),
        ((1, 2), 3, 1, "VALID", 0, None),
        ((3, 3), 1, 4, "SAME", 3, None),
        ((1, 3), 2, 1, [30, 41], 8, None),
    ],
)
def test_a_depthwise_convolution_and_its_neighbours_are_one_kernel(size, block):
    x, feeds = fed(*size, 6, declared=[None, None, None, 6])
    y = inverted_block(x, *block)
    ops = optimised(y, feeds)
    assert (ops.count("_ConvChain"), ops.count("_FusedConv")) == (1, 0)
    assert is_the_same_on_any_threads([y], feeds)


def convolve_channels_first(x, outputs, spelling):
    weights = sample(3, 3, int(x.shape[1]), outputs) / 4
    if spelling == "format":
        pads = [[0, 0], [0, 0], [1, 0], [2, 1]]
        y = tf.nn.conv2d(x, weights, [1, 1, 1, 2], pads, data_format="NCHW")
        return tf.nn.bias_add(y, sample(outputs), data_format="NCHW")
    y = tf.nn.conv2d(tf.transpose(x, [0, 2, 3, 1]), weights, [1, 1, 2, 1], "SAME")
    return tf.transpose(y, [0, 3, 1, 2]) + sample(outputs, 1, 1)


def nchw_batch_norm(x):
    statistics = [abs(sample(5, seed=seed)) + 0.5 for seed in range(4)]
    return tf.nn.fused_batch_norm(x, *statistics, data_format="NCHW", is_training=False)[0]


@pytest.mark.parametrize("spelling", ["format", "transposes"])
@pytest.mark.parametrize(
    ("between", "transposes"),
    [
        (lambda x: tf.nn.leaky_relu(nchw_batch_norm(x)), 2),
        (lambda x: x * tf.sigmoid(tf.reduce_mean(x, [2, -1], keepdims=True)), 2),
        (lambda x: tf.concat([x, tf.tanh(x)], 1) - sample(1, 1, 8, 1), 2),
        (lambda x: tf.concat([x, x], -1) * np.float32([2]), 2),
        (lambda x: tf.pad(x, [[0, 0], [1, 2], [0, 1], [2, 0]], "REFLECT"), 2),
        (lambda x: tf.nn.max_pool(x, [1, 1, 3, 2], [1, 1, 2, 1], "SAME", "NCHW"), 2),
        (lambda x: tf.nn.avg_pool(x, [1, 1, 2, 3], [1, 1, 1, 2], "VALID", "NCHW"), 2),
        (lambda x: x + tf.reduce_sum(x, 2)[:, :, None], 4),
        (lambda x: tf.cumsum(x, 1), 4),
    ],
)
def test_transposes_between_channels_first_ops_cancel(spelling, between, transposes):
    x, feeds = fed(2, 3, 9 if spelling == "format" else 8, 12)
    y = between(convolve_channels_first(x, 5, spelling))
    ops = optimised(convolve_channels_first(y, 4, spelling), feeds)
    assert (ops.count("Transpose"), ops.count("_FusedConv")) == (transposes, 2)


@pytest.mark.parametrize(("axes", "transposes"), [([2, 3], 0), ([1], 0), ([0, -3], 0), ([3], 1)])
def test_a_reduction_may_need_no_transpose(axes, transposes):
    x, feeds = fed(2, 3, 4, 5)
    y = tf.reduce_max(tf.transpose(x, [0, 3, 1, 2]), axes)
    assert optimised(y, feeds).count("Transpose") == transposes


def test_a_dilated_convolution_needs_no_rearranging():
    x, feeds = fed(1, 9, 8, 3)
    spread = tf.space_to_batch_nd(x, [2, 2], [[2, 3], [2, 2]])
    y = tf.batch_to_space_nd(
        tf.nn.conv2d(spread, sample(3, 3, 3, 4), 1, "VALID"), [2, 2], [[0, 1], [0, 0]]
    )
    assert optimised(y, feeds) == ["_FusedConv"]


@pytest.mark.parametrize(
    ("project", "expected"),
    [
        (lambda x: tf.tensordot(x, sample(6, 6), 1) + sample(6) + x, ["_FusedDense"]),
        (
            lambda x: tf.einsum("abc,cde->abde", x, sample(6, 2, 3)) + sample(2, 3),
            ["_FusedDense", "Reshape"],
        ),
        (lambda x: tf.einsum("abc,bcd->ad", x, sample(5, 6, 3)), ["Reshape", "_FusedDense"]),
        (lambda x: tf.matmul(x, sample(4, 6), transpose_b=True) / 3, ["_FusedDense"]),
    ],
)
def test_projections_become_dense_layers(project, expected):
    x, feeds = fed(2, 5, 6, declared=[2, 5, 6])
    assert optimised(project(x), feeds) == expected


ROOT_HALF, TANH_SCALE = math.sqrt(0.5), math.sqrt(2 / math.pi)
ACTIVATIONS = [
    lambda x: x * tf.sigmoid(x),
    lambda x: x * tf.sigmoid(1.0 * x),
    lambda x: x * (tf.nn.relu6(x + 3) / 6),
    lambda x: tf.nn.relu6(3 + x) * (1 / 6),
    lambda x: 0.5 * x * (1 + tf.erf(x * ROOT_HALF)),
    lambda x: x * (0.5 * (tf.erf(x / math.sqrt(2)) + 1)),
    lambda x: 0.5 * x * tf.erfc(-x * ROOT_HALF),
    lambda x: 0.5 * x * (1 + tf.tanh(TANH_SCALE * (x + 0.044715 * tf.pow(x, 3)))),
    lambda x: tf.maximum(0.1 * x, x),
]


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_activations_are_recognised(activation):
    x, feeds = fed(3, 4)
    assert optimised(activation(x), feeds) == ["_Activation"]
    assert optimised(activation(x @ sample(4, 5)), feeds) == ["_FusedDense"]


@pytest.mark.parametrize(
    "formula",
    [
        lambda x: x * tf.sigmoid(1.7 * x),
        lambda x: 0.5 * x * (1 + tf.erf(x * 0.7)),
        lambda x: tf.maximum(2 * x, x),
    ],
)
def test_near_misses_are_not(formula):
    x, feeds = fed(3, 4)
    assert optimised(formula(x), feeds) == ["_FusedElementwise"]


def mean(x, axis=-1):
    return tf.reduce_mean(x, axis, keepdims=True)


LAYER_NORMS = [
    lambda x, g, b: tf.nn.batch_normalization(
        x, *tf.nn.moments(x, [2], keep_dims=True), b, g, 1e-3
    ),
    lambda x, g, b: (x - mean(x)) * tf.rsqrt(mean(tf.square(x - mean(x))) + 1e-5) * g + b,
    lambda x, g, b: g * ((x - mean(x)) / tf.sqrt(mean(x * x) - tf.square(mean(x)) + 1e-5)),
]


@pytest.mark.parametrize("normalise", LAYER_NORMS)
def test_layer_norms_are_recognised(normalise):
    x, feeds = fed(2, 3, 8)
    assert optimised(normalise(x, sample(8), sample(8, seed=1)), feeds) == ["_LayerNorm"]


def test_normalising_another_axis_is_not_a_layer_norm():
    x, feeds = fed(2, 8, 8)
    y = tf.nn.batch_normalization(x, *tf.nn.moments(x, [1], keep_dims=True), None, sample(8), 1e-3)
    assert "_LayerNorm" not in optimised(y, feeds)


def test_element_wise_chains_are_one_pass_with_several_results():
    (x, feeds), (cell, more) = fed(3, 40), fed(3, 40, seed=1)
    state = tf.sigmoid(x) * cell + tf.tanh(x - sample(40))
    assert optimised([tf.tanh(state) * x, state], feeds | more) == ["_FusedElementwise"]


def test_a_chain_is_not_fused_around_another_op():
    x, feeds = fed(4, 4, declared=[4, 4])
    hidden = tf.exp(x)
    assert optimised(hidden + tf.transpose(hidden), feeds) == ["Exp", "Transpose", "AddV2"]


@pytest.mark.parametrize("steps", [0, 3])
def test_weights_are_packed_inside_a_loop(steps):
    (x, feeds), weights = fed(2, 4), tf.Variable(sample(4, 4))
    _, y = tf.while_loop(lambda i, _: i < steps, lambda i, h: (i + 1, tf.tanh(h @ weights)), (0, x))
    assert optimised(y, feeds).count("_FusedDense") == steps


def test_a_loop_variable_may_change_shape():
    x, feeds = fed(2, 4, declared=[2, 4])
    invariants = tf.TensorShape([]), tf.TensorShape([None, 4])
    grow = lambda total, h: (total + tf.shape(h)[0], tf.concat([h, h], 0))  # noqa: E731
    assert (
        optimised(
            tf.while_loop(lambda total, _: total < 10, grow, (0, x), invariants), feeds
        ).count("ConcatV2")
        == 3
    )


@pytest.mark.parametrize("use_resource", [False, True])
def test_folded_variables_follow_later_writes(use_resource):
    x, weights = (
        tf.placeholder(tf.float32, [1, 2]),
        tf.Variable(tf.ones([2, 1]), use_resource=use_resource),
    )
    y, feeds, session = x @ weights, {x: [[1, 2]]}, tf.Session()
    session.run(weights.initializer)
    assert kernels(y, feeds, session) == (3, ["_FusedDense"])
    for value in (2, 5):
        session.run(weights.assign([[value], [value]]))
        assert kernels(y, feeds, session)[0] == 3 * value
    assert "MatMul" in kernels(y, feeds, session)[1]
    assert [kernels(y, feeds, session) for _ in range(101)][-1] == (15, ["_FusedDense"])


def test_the_setting_turns_all_passes_off(monkeypatch):
    monkeypatch.setenv("TINYTF_PASSES", "off")
    x, feeds = fed(3, 4)
    assert kernels(tf.nn.relu(x @ sample(4, 5)), feeds, tf.Session())[1] == ["MatMul", "Relu"]


def test_results_do_not_depend_on_the_thread_count():
    x, feeds = fed(2, 40, 40, 24)
    y = tf.nn.relu(tf.nn.conv2d(x, sample(3, 3, 24, 48), 1, "SAME"))
    y = tf.nn.softmax(
        tf.reshape(tf.nn.depthwise_conv2d(y, sample(3, 3, 48, 1), [1] * 4, "SAME"), [-1, 48])
        @ sample(48, 70)
    )
    assert is_the_same_on_any_threads([y, tf.reduce_sum(y * y), tf.reduce_mean(y, 0)], feeds)


@pytest.mark.parametrize("residual_shape", [(2, 3, 1, 6), (1, 3, 1, 1), (2, 3, 4, 6)])
@pytest.mark.parametrize("op", ["_FusedDense", "_FusedConv"])
def test_a_residual_broadcasts_either_way(op, residual_shape):
    x, feeds = fed(2, 3, 1, 5, declared=[None, None, None, 5])
    residual, more = fed(*residual_shape, declared=[None] * 4)
    weights = sample(5, 6)
    sums = x @ weights if op == "_FusedDense" else tf.nn.conv2d(x, weights[None, None], 1, "SAME")
    assert optimised(tf.nn.relu(sums + sample(6) + residual), feeds | more) == [op]


@pytest.mark.parametrize(
    "shape", [(), (128,), (2, 0), (5, 7, 3), (3, 120, 40), (2, 3, 5000), (4, 2, 9, 200)], ids=str
)
def test_random_element_wise_programs_broadcast_as_their_ops_do(shape):
    generator = random.Random(str(shape))
    binary, unary = [tf.add, tf.subtract, tf.multiply, tf.maximum], [tf.tanh, tf.nn.relu6]
    fused = 0
    for _ in range(25):
        feeds = {}
        for seed in range(generator.randint(1, 4)):
            own = [
                generator.choice([1, size]) for size in shape[generator.randint(0, len(shape)) :]
            ]
            array = sample(*generator.choice([own, shape]), seed=seed)
            feeds[tf.placeholder(tf.float32, [None] * array.ndim)] = array
        # A computed input may be overwritten, which a fed one may not.
        values = [tf.sin(x) for x in feeds]
        for _ in range(generator.randint(2, 7)):
            op = generator.choice(binary + unary)
            operands = [values[-1], generator.choice(values)][: 1 + (op in binary)]
            values.append(op(*generator.sample(operands, len(operands))))
        fused += optimised([values[-1], generator.choice(values)], feeds).count("_FusedElementwise")
    assert fused >= 15


@pytest.mark.parametrize(
    ("weight", "x", "formula", "expected"),
    [
        (1, 1.7e9 + 128, lambda y: (y - 1.7e9) / 300, 128 / 300),
        (1, 1.7e9, lambda y: y - 1.7e9 + 0.5, 0.5),
        (1, 1.7e9 + 128, lambda y: (y - 1.7e9) * 1e-12, 128e-12),
        (1, 200 + 2**-16, lambda y: (y - 200) * 1e5, 1e5 * 2**-16),
        (1e-20, 1e30, lambda y: y * 1e-25, 1e-15),
        (1e20, 1e-30, lambda y: y / 1e-25, 1e15),
        (1e30, 1, lambda y: y * 1e-30 * 1e-30, 1e-30),
    ],
)
@pytest.mark.parametrize("convolves", [False, True])
def test_offsets_and_scales_cost_no_digits(weight, x, formula, expected, convolves):
    inputs, weights = tf.placeholder(tf.float32, [1] * 4), np.full([1] * 4, weight, np.float32)
    y = tf.nn.conv2d(inputs, weights, 1, "SAME") if convolves else inputs @ weights[0, 0]
    got = tf.Session().run(formula(y), {inputs: np.full([1] * 4, x)})
    np.testing.assert_allclose(got, expected, rtol=1e-5)


def test_batch_norm_subtracts_a_large_mean_first():
    x = tf.placeholder(tf.float32, [1, 1, 1, 1])
    y, *_ = tf.nn.fused_batch_norm(x, [1.0], [0.0], [1.7e9], [9e4], is_training=False)
    np.testing.assert_allclose(tf.Session().run(y, {x: [[[[1.7e9 + 128]]]]}), 128 / 300, rtol=1e-5)


@pytest.mark.parametrize("in_loop", [False, True])
@pytest.mark.parametrize(
    "fail",
    [
        lambda x: tf.check_numerics(x / 0, "no number"),
        lambda x: tf.gather(x, tf.cast(x[0] + 9, tf.int32), axis=1),
    ],
)
def test_a_folded_shape_hides_no_error(fail, in_loop):
    x, feeds = fed(2, 3)

    def last_size(_=None):
        return tf.shape(-fail(x))[-1]

    y = tf.while_loop(lambda size: size < 3, last_size, [0]) if in_loop else last_size()
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.Session().run(y, feeds)


def test_only_the_variable_that_changes_is_unfolded():
    (x, feeds), session = fed(2, 4), tf.Session()
    steady, changing = (tf.Variable(sample(4, 4, seed=seed)) for seed in (0, 1))
    y = x @ steady @ changing
    session.run(tf.global_variables_initializer())
    before = session.run(y, feeds)
    session.run(changing.assign(changing * 2))
    after, ops = kernels(y, feeds, session)
    np.testing.assert_allclose(after, 2 * before, rtol=1e-5, atol=1e-6)
    assert (ops.count("_FusedDense"), ops.count("MatMul")) == (1, 1)


def test_a_run_sees_what_its_dataset_writes():
    total = tf.Variable([0.0], use_resource=True)
    dataset = tf.data.Dataset.range(3).map(lambda _: total.assign_add([1.0]))
    with tf.control_dependencies([tf.data.make_one_shot_iterator(dataset).get_next()]):
        seen = total.read_value()
    session = tf.Session()
    session.run(total.initializer)
    assert [session.run(seen)[0] for _ in range(3)] == [1, 2, 3]


def test_nodes_of_two_devices_are_not_fused_and_are_traced_apart():
    x, feeds = fed(3, 4)
    with tf.device("/cpu:1"):
        product = x @ sample(4, 5)
    options, metadata = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE), tf.RunMetadata()
    session = tf.Session(config=tf.ConfigProto(device_count={"CPU": 2}))
    session.run(tf.nn.relu(product), feeds, options, metadata)
    steps = {
        stats.device[-5:]: [node.node_name for node in stats.node_stats]
        for stats in metadata.step_stats.dev_stats
    }
    assert steps == {"CPU:0": ["Relu"], "CPU:1": ["matmul"]}


def test_the_setting_explains_each_rule(monkeypatch, capfd):
    monkeypatch.setenv("TINYTF_PASSES", "explain, no-elementwise")
    x, feeds = fed(3, 4)
    ops = kernels(tf.tanh(x @ sample(4, 5) - 1e9), feeds, tf.Session())[1]
    text = capfd.readouterr().err
    assert ops == ["_FusedDense", "Sub", "Tanh"]
    assert 'linear: rewrote MatMul "matmul"' in text and "after linear:" in text
    assert 'linear: refused Sub "sub": so large an offset' in text
    monkeypatch.setenv("TINYTF_PASSES", "no-such")
    with pytest.raises(ValueError, match=r"no-such.*no-linear"):
        tf.Session()


@pytest.mark.parametrize("skipped", ["simplify", "variables", "loop_shapes", "canonical", "linear"])
def test_no_pass_needs_another(monkeypatch, skipped):
    monkeypatch.setenv("TINYTF_PASSES", f"verify,no-{skipped}")
    x, feeds = fed(2, 5, 3, declared=[2, 5, 3])
    tf.set_random_seed(1)
    states, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(4), x, dtype=tf.float32)
    assert optimised(tf.nn.relu(states @ sample(4, 2) * 2), feeds)
