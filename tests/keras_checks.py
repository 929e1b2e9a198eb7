"""Comparing a file of `keras_models` with the outputs that were saved beside it."""

import numpy as np

import keras_models
from keras_structures import custom_objects
from tinytf._keras.utils import dialects


def check_file(tf, folder, name, suffix):
    path, keras = folder / f"{name}.{suffix}", tf.keras
    with dialects.speaking(3 if folder.name == "keras" else 2):
        model, inputs = keras_models.build(name, keras, tf)
    if suffix == "weights.h5":
        model.set_weights(
            [np.zeros_like(it) if it.dtype.kind == "f" else it for it in model.get_weights()]
        )
        model.load_weights(path)
    else:
        objects = custom_objects(keras, tf)
        model = keras.models.load_model(path, objects | {"cube": objects["cubed"]})
    expected = np.load(folder / f"{name}.npz").values()
    for ours, theirs in zip(keras_models.predicted(model, inputs, tf), expected, strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)
