"""Small models that any Keras builds. As a script: `keras_models.py PACKAGE FOLDER [NAME...]`.

The script saves each model in each format, with its inputs and outputs.
"""

import functools
import importlib
import re
import sys
import zlib
from pathlib import Path

import numpy as np

from keras_structures import STRUCTURES, TOKENS, floats, is_keras3

FORMATS = {"keras": ["h5", "keras", "weights.h5"], "tf_keras": ["h5", "keras", "weights.h5", "tf"]}
LINES = (
    (Path(__file__).parent / "keras_runtime" / "layers.txt")
    .read_text(encoding="utf-8")
    .splitlines()
)
INPUTS = {
    "F": lambda *shape: floats(*shape, seed=sum(shape)),
    "IDS": TOKENS,
    "PADDED": floats(3, 5, 2) * (TOKENS > 0)[..., None],
    "WORDS": np.array([["a cat"], ["b"], ["A dog, a CAT!"]], object),
}


def label(line):
    first = re.search(r"L\.(\w+)", line)[1]
    return f"{first}-{zlib.crc32(line.encode()):08x}"


LAYER_CASES = {label(line): line for line in LINES if line and line[0] != "#"}


def names_for(package):
    other = "2" if package == "keras" else "3"
    return [*STRUCTURES, *(name for name, line in LAYER_CASES.items() if line[0] != other)]


def chain(*layers):
    return lambda x: functools.reduce(lambda value, layer: layer(value), layers, x)


def _around_layer(line, keras):
    inputs, layer = line.lstrip("23 ").split(" | ")
    inputs = eval(inputs, dict(INPUTS))

    def declare(array):
        return keras.Input(
            array.shape[1:], dtype="string" if array.dtype == object else array.dtype.name
        )

    symbols = [*map(declare, inputs)] if isinstance(inputs, list) else declare(inputs)
    return keras.Model(symbols, eval(layer, {"L": keras.layers, "chain": chain})(symbols)), inputs


def build(name, keras, tf):
    """A model with seeded weights, none of them at its default, and its inputs."""
    line = LAYER_CASES.get(name)
    model, inputs = _around_layer(line, keras) if line else STRUCTURES[name](keras, tf)
    if name != "preprocessing" and "L.Normalization" not in (line or ""):
        for weight in model.weights:
            if "float" in str(weight.dtype):
                values = floats(*weight.shape, seed=1) / 3
                weight.assign(abs(values) + 0.1 if "variance" in weight.name else values)
    return model, inputs


def predicted(model, inputs, tf):
    inputs = tf.nest.map_structure(lambda it: tf.constant(it) if it.dtype == object else it, inputs)
    return [np.asarray(it) for it in tf.nest.flatten(model.predict(inputs, verbose=0))]


def save(name, keras, tf, folder):
    model, inputs = build(name, keras, tf)
    np.savez(folder / f"{name}.npz", *predicted(model, inputs, tf))
    for suffix in FORMATS[keras.__name__]:
        path = folder / f"{name}.{suffix}"
        try:
            if suffix == "weights.h5":
                model.save_weights(str(path))
            else:
                model.save(str(path), **{} if is_keras3(keras) else {"save_format": suffix})
        except (NotImplementedError, TypeError, ValueError) as refusal:
            path.with_name(f"{path.name}.refused").write_text(str(refusal))


if __name__ == "__main__":
    package, folder, *names = sys.argv[1:]
    modules = importlib.import_module(package), importlib.import_module("tensorflow")
    for name in names or names_for(package):
        save(name, *modules, Path(folder))
