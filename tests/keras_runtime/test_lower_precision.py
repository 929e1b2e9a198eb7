"""`load_model(precision=)`."""

import pickle

import numpy as np
import pytest

import tinytf
from tinytf import keras

h5py = pytest.importorskip("h5py")


@pytest.fixture
def path(tmp_path):
    model = keras.Sequential([keras.Input((200,)), keras.layers.Dense(64, name="dense")])
    with h5py.File(tmp_path / "model.h5", "w") as file:
        file.attrs.update(model_config=model.to_json(), keras_version="2.15.0")
        weights = file.create_group("model_weights")
        weights.attrs["layer_names"] = ["dense"]
        layer = weights.create_group("dense")
        layer.attrs["weight_names"] = ["kernel", "bias"]
        layer["kernel"] = np.random.default_rng(0).standard_normal((200, 64), "float32")
        layer["bias"] = np.ones(64, "float32")
    return tmp_path / "model.h5"


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8"])
def test_predict_computes_as_tinytf_load_does(path, precision):
    x = np.random.default_rng(1).standard_normal((3, 200), "float32")
    model, plain = keras.models.load_model(path, precision=precision), tinytf.load(path)
    frozen = tinytf.load(path, precision=precision)
    [expected], [exact] = frozen(x).values(), plain(x).values()
    assert model.precision == frozen.precision
    assert np.array_equal(expected, exact) == (model.precision == "float32")
    np.testing.assert_array_equal(model.predict(x, verbose=0), expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(x, verbose=0), expected)


def test_an_unknown_precision_is_refused(path):
    with pytest.raises(ValueError, match="precision must be one of"):
        keras.models.load_model(path, precision="half")
