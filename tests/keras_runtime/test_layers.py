"""Models that a program builds give Keras 3's recorded answers, and stored files their Keras's."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import keras_models
import tinytf as tf
from keras_checks import check_file
from keras_structures import floats

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("name", keras_models.names_for("keras"))
def test_model(like_tensorflow2, name):
    like_tensorflow2(lambda tf: keras_models.predicted(*keras_models.build(name, tf.keras, tf), tf))


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(STORED.glob("*/*")) if path.suffix != ".npz"],
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_stored_file(tf2, path):
    """`keras_models.py` wrote them."""
    check_file(tf2, path.parent, *path.name.split(".", 1))


@pytest.mark.parametrize("name", ["masked", "operators", "shared_and_nested", "preprocessing"])
def test_a_model_survives_json_and_pickling(tf2, name):
    model, inputs = keras_models.build(name, tf2.keras, tf2)
    rebuilt = tf2.keras.models.model_from_json(model.to_json())
    rebuilt.set_weights(model.get_weights())
    expected = keras_models.predicted(model, inputs, tf2)
    for copy in (rebuilt, pickle.loads(pickle.dumps(model))):
        np.testing.assert_equal(keras_models.predicted(copy, inputs, tf2), expected)


def test_a_stateful_layer_goes_on_until_it_is_reset(tf2):
    keras, x = tf2.keras, floats(2, 4, 3)
    model = keras.Sequential([keras.Input((None, 3), 2), keras.layers.LSTM(2, stateful=True)])
    whole = model.predict(x)
    model.reset_states()
    model.predict(x[:, :3])
    np.testing.assert_allclose(model.predict(x[:, 3:]), whole, atol=1e-6)


def test_predict_sees_new_weights(tf2):
    model = tf2.keras.Sequential([tf2.keras.Input((1,)), tf2.keras.layers.Dense(1)])
    for weight in (2.0, 3.0):
        model.layers[0].set_weights([np.float32([[weight]]), np.float32([1])])
        assert model.predict(np.ones((70, 1))).tolist() == [[weight + 1]] * 70


def test_layers_take_the_tensors_of_a_version_1_graph():
    x, layer = tf.placeholder("float32", [None, 3]), tf.keras.layers.Dense(2, "relu")
    y = layer(x)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        got, kernel = session.run([y, layer.kernel], {x: floats(2, 3)})
    np.testing.assert_allclose(got, np.maximum(floats(2, 3) @ kernel, 0), atol=1e-6)


def test_training_says_that_it_is_left_out(tf2):
    model = tf2.keras.Sequential([tf2.keras.layers.Dense(1)])
    model.compile(tf2.keras.optimizers.Adam(0.1), tf2.keras.losses.Huber(), metrics=["mae"])
    with pytest.raises(NotImplementedError, match="Train with TensorFlow"):
        model.fit(floats(2, 1), floats(2, 1))
