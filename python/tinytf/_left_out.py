"""The parts of TensorFlow that tinytf does not have, and what to do instead."""

_EXPORT = "export the model as a SavedModel with TensorFlow, and run it with tinytf.load"
_QUEUES = "queue runners are left out: use tf.data"
_ONE_PROCESS = "distribution is left out: give each worker process a tinytf.load of the model"
_ADVICE = {
    "keras": f"Keras is left out: use tf.layers, or {_EXPORT}",
    "estimator": f"Estimator is left out: train with tf.Session, or {_EXPORT}",
    "feature_column": f"feature columns are left out with Estimator: {_EXPORT}",
    "function": f"tf.function is left out: build a graph, or {_EXPORT}",
    "enable_v2_behavior": "TensorFlow 2's behaviour is left out: see tf.enable_eager_execution",
    "py_function": "py_function is left out: use tf.py_func, whose function takes numpy arrays",
    "contrib": "the few contrib names that tinytf has need tinytf.alias_as_tensorflow()",
    "Supervisor": "Supervisor is left out: use tf.train.MonitoredTrainingSession",
    "python": "TensorFlow's internal modules are left out: use the public names",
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
    **dict.fromkeys(
        [
            "queue",
            "FIFOQueue",
            "PaddingFIFOQueue",
            "RandomShuffleQueue",
            "TFRecordReader",
            "TextLineReader",
            "WholeFileReader",
            "FixedLengthRecordReader",
            "QueueRunner",
            "queue_runner",
            "add_queue_runner",
            "start_queue_runners",
            "batch",
            "batch_join",
            "shuffle_batch",
            "shuffle_batch_join",
            "input_producer",
            "string_input_producer",
            "slice_input_producer",
        ],
        _QUEUES,
    ),
}


def missing_attribute(module: str, name: str) -> AttributeError:
    """The error for a name that a module lacks."""
    advice = f"; {_ADVICE[name]}" if name in _ADVICE else ""
    return AttributeError(f"module {module!r} has no attribute {name!r}{advice}")
