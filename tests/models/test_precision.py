"""`precision=` stays near float32, for every kind of layer, and says what it really uses."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

import tinytf as tf

BOUNDS = {"bfloat16": 0.008, "int8": 0.03}
ONES = [1, 1, 1, 1]


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype("float32")


def weights(*shape):
    return noise(*shape, seed=sum(shape)) / np.float32(np.prod(shape[:-1]) ** 0.5)


def dense(x, columns=100):
    return tf.nn.bias_add(tf.matmul(x, weights(int(x.shape[-1]), columns)), weights(columns))


def conv(x, taps, columns, stride=1):
    kernel = weights(taps, taps, int(x.shape[-1]), columns)
    return tf.nn.relu6(tf.nn.bias_add(tf.nn.conv2d(x, kernel, stride, "SAME"), weights(columns)))


def bottleneck(x):
    y = tf.nn.depthwise_conv2d(conv(x, 1, 256), weights(3, 3, 256, 1), ONES, "SAME")
    return x + conv(tf.nn.relu(y), 1, 128)


def lstm(x):
    cell = tf.nn.rnn_cell.LSTMCell(144, initializer=tf.glorot_uniform_initializer(seed=1))
    return tf.nn.dynamic_rnn(cell, x, dtype=tf.float32)[0]


LAYERS = {
    "dense": (dense, (7, 131)),
    "deep": (lambda x: tf.nn.relu(dense(x, 49)), (2, 5203)),
    "wide": (lambda x: tf.tanh(dense(x, 2100)), (300, 128)),
    "residual": (lambda x: x + dense(x, 256), (5, 256)),
    "transposed": (lambda x: tf.matmul(x, weights(200, 70).T, transpose_b=True), (3, 200)),
    "einsum": (lambda x: tf.einsum("bdt,dc->btc", x, tf.constant(weights(130, 64))), (2, 130, 5)),
    "pointwise": (lambda x: conv(x, 1, 72, 2), (2, 9, 7, 130)),
    "patches": (lambda x: conv(x, 3, 50, 2), (3, 41, 17, 20)),
    "chain": (bottleneck, (2, 48, 40, 128)),
    "lstm": (lstm, (3, 9, 130)),
}


def saved(folder, build, shape):
    x = tf.placeholder(tf.float32, [None, *shape[1:]], "x")
    tf.identity(build(x), "y")
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        frozen = tf.graph_util.convert_variables_to_constants(session, session.graph_def, ["y"])
    (folder / "model.pb").write_bytes(frozen.SerializeToString())
    return folder / "model.pb"


def error(got, exact):
    return np.linalg.norm(got - exact) / np.linalg.norm(exact)


@pytest.mark.parametrize("precision", BOUNDS)
@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_is_near_float32_whatever_the_threads_and_the_other_rows(
    tmp_path, layer, precision
):
    build, shape = LAYERS[layer]
    path, x = saved(tmp_path, build, shape), noise(*shape)
    x[1:, ..., 3] *= 30
    exact = tf.load(path, outputs="y")(x)["y"]
    models = [tf.load(path, outputs="y", precision=precision, threads=n) for n in (1, 3)]
    alone, shared = (model(x)["y"] for model in models)
    assert alone.tobytes() == shared.tobytes()
    if models[0].precision == "float32":
        assert alone.tobytes() == exact.tobytes()
        return
    assert 1e-5 < error(alone[0], exact[0]) < BOUNDS[precision]
    assert error(alone, exact) < 4 * BOUNDS[precision]
    x[1:] = np.nan
    spoiled = models[0](x)["y"]
    assert spoiled[0].tobytes() == alone[0].tobytes() and np.isnan(spoiled[1:]).any()


@pytest.mark.parametrize("precision", BOUNDS)
def test_a_few_huge_channels_cost_the_others_nothing(tmp_path, precision):
    path, x = saved(tmp_path, dense, (4, 256)), noise(4, 256)
    steady = np.zeros(256, "float32")
    steady[[5, 100, 255]] = 300, -90, 20
    exact, rounded = (tf.load(path, precision=name) for name in ("float32", precision))
    signal = np.linalg.norm(exact(x)["y"])
    assert np.linalg.norm(rounded(x + steady)["y"] - exact(x + steady)["y"]) < 0.03 * signal


@pytest.mark.parametrize("precision", BOUNDS)
@pytest.mark.parametrize("scale", [0.0, 1e-25, 1e25])
def test_rows_of_any_scale(tmp_path, precision, scale):
    path = saved(tmp_path, lambda x: x @ weights(128, 64), (2, 128))
    x = noise(2, 128) * np.float32(scale)
    exact, got = (tf.load(path, precision=name)(x)["y"] for name in ("float32", precision))
    np.testing.assert_allclose(got, exact, atol=0.1 * scale)


def test_small_layers_stay_in_float32(tmp_path):
    path, x = saved(tmp_path, lambda x: dense(dense(x, 200), 10), (2, 20)), noise(2, 20)
    assert tf.load(path, precision="int8")(x)["y"].tobytes() == tf.load(path)(x)["y"].tobytes()


def test_a_pickle_keeps_the_precision(tmp_path):
    model = tf.load(saved(tmp_path, dense, (2, 128)), precision="int8")
    copy, x = pickle.loads(pickle.dumps(model)), noise(2, 128)
    assert copy.precision == model.precision
    assert copy(x)["y"].tobytes() == model(x)["y"].tobytes()


def test_an_unknown_precision_is_refused():
    with pytest.raises(ValueError, match="float32, bfloat16, int8, not 'fp16'"):
        tf.load("absent.pb", precision="fp16")


def profiled(path, **environment):
    command = [sys.executable, "-m", "tinytf", "profile", path, "--precision", "int8"]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=True
    )


def test_the_profiler_compares_with_float32_or_says_why_not(tmp_path):
    path = saved(tmp_path, dense, (2, 128))
    plain = profiled(path, TINYTF_ISA="scalar")
    assert "computing in float32" in plain.stderr and "same top" not in plain.stdout
    if tf.load(path, precision="int8").precision == "int8":
        *_, speed, _, row = profiled(path).stdout.splitlines()
        assert "times as fast as float32" in speed and 0 < float(row.split()[0]) < 0.03


@pytest.mark.parametrize("precision", BOUNDS)
def test_the_roundings_of_a_filter_s_taps_cancel_on_a_smooth_image(tmp_path, precision):
    kernel = weights(5, 5, 32, 64)
    path = saved(tmp_path, lambda x: tf.nn.conv2d(x, kernel, 1, "VALID"), (1, 5, 5, 32))
    # Ones and zeros are exact in either precision.
    flat = np.tile(noise(8, 1, 1, 32) > 0, [1, 5, 5, 1]).astype("float32")
    rough = (noise(8, 5, 5, 32) > 0.5).astype("float32")
    exact, rounded = (tf.load(path, precision=name) for name in ("float32", precision))
    errors = [error(rounded(x)["y"], exact(x)["y"]) for x in (flat, rough)]
    assert errors[0] <= errors[1] / 2
