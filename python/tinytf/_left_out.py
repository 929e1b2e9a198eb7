"""The parts of TensorFlow that tinytf does not have, and what to do instead."""

from __future__ import annotations

from typing import NoReturn

_EXPORT = "export the model as a SavedModel with TensorFlow, and run it with tinytf.load"
_ONE_PROCESS = "distribution is left out: give each worker process a tinytf.load of the model"
_ADVICE = {
    "estimator": f"Estimator is left out: train with tf.Session, or {_EXPORT}",
    "feature_column": f"feature columns are left out with Estimator: {_EXPORT}",
    "contrib": "contrib needs `tinytf exec --tf1`, or tinytf.alias_as_tensorflow(version=1)",
    "python": "TensorFlow's internal paths need `tinytf exec`, or tinytf.alias_as_tensorflow()",
    "profiler": "the profiler is left out: use `tinytf profile`",
    "save": "saving objects is left out: save them with TensorFlow, or use tf.train.Checkpoint",
    "TFLiteConverter": "the converter is left out: convert the model with TensorFlow",
    "datasets": "Keras's datasets are left out: download the file, and read it with numpy",
    "keras": "tinytf's Keras only infers: do this with TensorFlow, and load the saved model",
    "applications": "the architectures are left out: save the model with Keras, and load its file",
    "vectorized_map": "vectorized_map is left out: use tf.map_fn",
    **dict.fromkeys(
        [
            "fixed_size_partitioner",
            "min_max_variable_partitioner",
            "variable_axis_size_partitioner",
        ],
        "partitioned variables are left out: drop the partitioner; its checkpoints restore whole",
    ),
    **dict.fromkeys(
        ["distribute", "tpu", "Server", "ClusterSpec", "replica_device_setter"], _ONE_PROCESS
    ),
}


def missing_attribute(module: str, name: str, advice: str | None = None) -> AttributeError:
    """The error for a name that a module lacks. `advice` serves if none is known."""
    advice = _ADVICE.get(name, advice)
    return AttributeError(
        f"module {module!r} has no attribute {name!r}" + (f"; {advice}" if advice else "")
    )


class _StandIn(type):
    """Each public attribute of such a class is another one."""

    _advice: str

    def __getattr__(cls, name: str) -> type:
        if name.startswith("_") or "_advice" not in vars(cls):
            raise AttributeError(f"{cls.__qualname__} has no attribute {name!r}; {cls._advice}")
        setattr(cls, name, stand_in(f"{cls.__qualname__}.{name}", cls._advice))
        return vars(cls)[name]

    def __call__(cls, *args: object, **kwargs: object) -> NoReturn:
        raise NotImplementedError(f"Cannot use {cls.__qualname__}: {cls._advice}")


def stand_in(name: str, advice: str | None = None) -> type:
    """What can be imported, named and derived from under a dotted name, but not called."""
    last = name.rpartition(".")[2]
    advice = advice or next(_ADVICE[it] for it in reversed(name.split(".")) if it in _ADVICE)
    return _StandIn(last, (), {"_advice": advice, "__doc__": advice, "__qualname__": name})
