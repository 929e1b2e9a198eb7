"""`python networks.py FOLDER NAME`: writes one network in the formats of all runtimes."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Network = tuple[Any, tuple[int, ...]]


def image_network(name: str) -> Network:
    import keras

    shape = (1, 224, 224, 3)
    model = getattr(keras.applications, name)(weights=None, classifier_activation=None)
    # Without real statistics, random weights make the activations vanish or explode.
    for layer in model.layers:
        if hasattr(layer, "moving_mean"):
            layer.momentum = 0.0
    model(np.random.default_rng(0).random((4, *shape[1:]), "float32"), training=True)
    return model, shape


def encoder(tokens: int, width: int, blocks: int) -> Network:
    import keras
    from keras import layers, ops

    x = inputs = keras.Input((tokens, width))
    for _ in range(blocks):
        x = layers.LayerNormalization()(layers.MultiHeadAttention(width // 64, 64)(x, x) + x)
        wide = layers.Dense(4 * width)(x)
        # Keras's own GELU uses Erfc, which the ONNX converter lacks.
        wide = wide * (ops.erf(wide / 2**0.5) + 1) / 2
        x = layers.LayerNormalization()(layers.Dense(width)(wide) + x)
    return keras.Model(inputs, x), (1, tokens, width)


def stack(shape: tuple[int, ...], kind: str, widths: list[int], **options: Any) -> Network:
    import keras

    hidden = [getattr(keras.layers, kind)(width, **options) for width in widths]
    return keras.Sequential([keras.Input(shape[1:]), *hidden, keras.layers.Dense(10)]), shape


NETWORKS: dict[str, Callable[[], Network]] = {
    "ResNet-50": lambda: image_network("ResNet50"),
    "MobileNetV2": lambda: image_network("MobileNetV2"),
    "EfficientNet-B0": lambda: image_network("EfficientNetB0"),
    "Transformer": lambda: encoder(tokens=128, width=256, blocks=4),
    "LSTM": lambda: stack((1, 100, 40), "LSTM", [128, 128], return_sequences=True),
    "GRU": lambda: stack((1, 100, 40), "GRU", [128, 128], return_sequences=True),
    "MLP, batch 1": lambda: stack((1, 64), "Dense", [256, 128, 64], activation="relu"),
    "MLP, batch 256": lambda: stack((256, 64), "Dense", [256, 128, 64], activation="relu"),
}


def write(folder: Path, name: str) -> None:
    import keras
    import tensorflow as tf
    import tf2onnx
    from tensorflow.python.framework import convert_to_constants

    keras.utils.set_random_seed(0)
    model, shape = NETWORKS[name]()
    folder.mkdir(parents=True, exist_ok=True)
    model.save(folder / "model.keras")
    spec = tf.TensorSpec(shape, name="x")
    model.export(str(folder / "saved_model"), input_signature=[spec], verbose=False)
    traced = tf.function(lambda x: model(x, training=False)).get_concrete_function(spec)
    frozen = convert_to_constants.convert_variables_to_constants_v2(
        traced, lower_control_flow=False
    )
    graph_def = frozen.graph.as_graph_def()
    (folder / "frozen.pb").write_bytes(graph_def.SerializeToString())
    tf2onnx.convert.from_graph_def(
        graph_def,
        input_names=["x:0"],
        output_names=["Identity:0"],
        opset=17,
        output_path=str(folder / "model.onnx"),
    )
    x = np.random.default_rng(1).random(shape, "float32")
    np.savez(folder / "sample.npz", x=x, y=traced(tf.constant(x)).numpy())


if __name__ == "__main__":
    write(Path(sys.argv[1]), sys.argv[2])
