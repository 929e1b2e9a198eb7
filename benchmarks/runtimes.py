"""How each runtime loads a network, and a process that times one of them on request."""

import os
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

Predict = Callable[[np.ndarray], Any]

THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
SECONDS_PER_TURN = 0.1


def _session(tf: Any, folder: Path) -> Predict:
    session = tf.Session(
        graph=tf.Graph(), config=tf.ConfigProto(intra_op_parallelism_threads=THREADS)
    )
    with session.graph.as_default():
        tf.import_graph_def(tf.GraphDef.FromString((folder / "frozen.pb").read_bytes()), name="")
    return lambda x: session.run("Identity:0", {"x:0": x})


def tinytf_frozen(folder: Path) -> Predict:
    import tinytf

    return _session(tinytf, folder)


def tinytf_saved_model(folder: Path) -> Predict:
    import tinytf

    model = tinytf.load(folder / "saved_model", threads=THREADS)
    return lambda x: model(x=x)["output_0"]


def tinytf_keras_file(folder: Path) -> Predict:
    import tinytf

    signature = tinytf.load(folder / "model.keras", threads=THREADS).signatures["serving_default"]
    [feed], [fetch] = signature.inputs, signature.outputs
    return lambda x: signature({feed: x})[fetch]


def _predict(keras: Any, folder: Path) -> Predict:
    model = keras.models.load_model(folder / "model.keras")
    return lambda x: model.predict(x, batch_size=len(x), verbose=0)


def tinytf_predict(folder: Path) -> Predict:
    import tinytf

    return _predict(tinytf.keras, folder)


def keras_predict(folder: Path) -> Predict:
    import keras

    return _predict(keras, folder)


def tensorflow(folder: Path) -> Predict:
    import tensorflow.compat.v1 as tf

    return _session(tf, folder)


def onnx_runtime(folder: Path) -> Predict:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    return lambda x: session.run(None, {"x:0": x})[0]


def open_vino(folder: Path) -> Predict:
    import openvino

    settings = {"INFERENCE_NUM_THREADS": THREADS, "INFERENCE_PRECISION_HINT": "f32"}
    model = openvino.compile_model(folder / "frozen.pb", "CPU", settings)
    return lambda x: model(x)[0]


PEERS = {"TensorFlow": tensorflow, "ONNX Runtime": onnx_runtime, "OpenVINO": open_vino}
GRAPHS = {"tinytf": tinytf_frozen, "tinytf, SavedModel": tinytf_saved_model, **PEERS}
KERAS_FILES = {
    "tinytf.load": tinytf_keras_file,
    "tinytf's predict": tinytf_predict,
    "Keras's predict": keras_predict,
}
RUNTIMES = GRAPHS | KERAS_FILES


def time_on_request(runtime: str, folder: Path, pipe: Connection) -> None:
    """Checks the answer, then sends the seconds per call each time that it is asked."""
    predict, sample = RUNTIMES[runtime](folder), np.load(folder / "sample.npz")
    x, expected = sample["x"], sample["y"]
    np.testing.assert_allclose(predict(x), expected, atol=1e-3 * abs(expected).max())
    while pipe.recv():
        calls, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < SECONDS_PER_TURN:
            predict(x)
            calls += 1
        pipe.send(elapsed / calls)
