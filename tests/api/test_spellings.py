"""The common names that other tests reach only by another spelling, or through a table."""

import numpy as np

import tinytf
from oracle import run, sample
from samples import ROOT


def test_elementwise(like_tensorflow):
    def compute(tf):
        x, y = sample(5, low=0.5), np.float32([0.5, 1, 1, 2, 3])
        unary = [tf.log, tf.nn.tanh, tf.nn.sigmoid, tf.nn.softplus]
        binary = [tf.mod, tf.subtract, tf.squared_difference, tf.greater, tf.greater_equal, tf.less]
        return run(tf, [[f(x) for f in unary], [[f(x, y), f(y, y)] for f in binary]])

    like_tensorflow(compute)


def test_random_values_and_initializers(like_tensorflow):
    def compute(tf):
        makers = [
            tf.zeros_initializer(),
            tf.truncated_normal_initializer(1, 0.5, seed=1),
            tf.random_uniform_initializer(-2, 3, seed=2),
        ]
        draws = [tf.random.normal([3], 1, 2, seed=3), tf.random.truncated_normal([3], seed=4)]
        return run(tf, [draws, [make([2, 2]) for make in makers]])

    like_tensorflow(compute)


def test_dtypes(like_tensorflow):
    def compute(tf):
        numbers = [tf.bfloat16, tf.complex128, tf.uint16, tf.uint32]
        others = [tf.qint16, tf.qint32, tf.quint16, tf.resource, tf.variant]
        facts = [(t.name, t.as_datatype_enum, t.is_quantized) for t in numbers + others]
        return facts, run(tf, [tf.cast([3.25, 300.0], dtype) for dtype in numbers])

    like_tensorflow(compute)


def test_collections_hold_a_layers_variables_and_updates(like_tensorflow):
    def compute(tf):
        tf.layers.batch_normalization(tf.constant(sample(4, 2)), training=True, name="norm")
        keys = [tf.GraphKeys.TRAINABLE_VARIABLES, tf.GraphKeys.GLOBAL_VARIABLES]
        session = tf.Session()
        session.run(tf.global_variables_initializer())
        session.run(tf.get_collection(tf.GraphKeys.UPDATE_OPS))
        return [session.run({v.name: v for v in tf.get_collection(key)}) for key in keys]

    like_tensorflow(compute)


def test_scatters_and_optimizers_under_a_decaying_rate(like_tensorflow):
    def compute(tf):
        w, step = tf.Variable([1.0, 2.0]), tf.train.get_or_create_global_step()
        rate = tf.train.polynomial_decay(0.5, step, 4, 0.1, power=2.0)
        kinds = [tf.train.RMSPropOptimizer, tf.train.AdadeltaOptimizer, tf.train.AdagradOptimizer]
        updates = [kind(rate).minimize(w * w) for kind in kinds]
        updates += [tf.scatter_add(w, [0, 0], [1.0, 2.0]), tf.scatter_sub(w, [1], [0.5])]
        session, seen = tf.Session(), []
        session.run(tf.global_variables_initializer())
        for update in updates:
            session.run(update)
            session.run(step.assign_add(1))
            seen.append(session.run([w, rate]))
        return seen

    like_tensorflow(compute)


def test_metrics_add_up_over_runs(like_tensorflow):
    def compute(tf):
        guess = tf.placeholder(tf.int32, [3])
        metrics = [tf.metrics.accuracy([1, 2, 3], guess), tf.metrics.mean(guess)]
        session = tf.Session(config=tf.ConfigProto(gpu_options=tf.GPUOptions(allow_growth=True)))
        session.run(tf.local_variables_initializer())
        for values in ([1, 2, 0], [9, 9, 3]):
            session.run([update for _, update in metrics], {guess: values})
        return session.run([value for value, _ in metrics])

    like_tensorflow(compute)


def test_nest(like_tensorflow):
    layout = {"b": (1, 2), "a": [3]}
    like_tensorflow(lambda tf: tf.nest.map_structure(str, layout))
    like_tensorflow(lambda tf: tf.nest.pack_sequence_as(layout, ["x", "y", "z"]))
    like_tensorflow(lambda tf: tf.nest.assert_same_structure(layout, {"b": (1,), "a": [3]}))


def test_signatures_and_their_constants(like_tensorflow):
    def compute(tf):
        x = tf.placeholder(tf.float32, [None, 2], "x")
        info = tf.saved_model.utils.build_tensor_info(x)
        built = tf.saved_model.signature_def_utils.build_signature_def(
            {"in": info}, {"out": info}, tf.saved_model.signature_constants.PREDICT_METHOD_NAME
        )
        short = tf.saved_model.signature_def_utils.predict_signature_def({"in": x}, {"out": x})
        return [
            [message.SerializeToString(deterministic=True) for message in (built, short)],
            tf.saved_model.tag_constants.SERVING,
            tf.saved_model.signature_constants.DEFAULT_SERVING_SIGNATURE_DEF_KEY,
        ]

    like_tensorflow(compute)


def test_events_are_read_back(like_tensorflow, tmp_path):
    def compute(tf):
        with tf.summary.FileWriter(str(tmp_path / tf.__name__)) as writer:
            writer.add_summary(run(tf, tf.summary.scalar("loss", 0.5)), 7)
        (path,) = (tmp_path / tf.__name__).iterdir()
        events = tf.train.summary_iterator(str(path))
        return [(e.step, v.tag, v.simple_value) for e in events for v in e.summary.value]

    like_tensorflow(compute)


def test_the_version_is_the_packages():
    tf = tinytf
    cargo = (ROOT / "Cargo.toml").read_text()
    assert f'version = "{tf.__version__}"' in cargo


def test_a_text_summary(like_tensorflow):
    def compute(tf):
        tf.summary.text("notes", tf.constant(["a", "é"]))
        (value,) = tf.Summary.FromString(run(tf, tf.summary.merge_all())).value
        return value.tag, value.metadata.plugin_data.plugin_name, tf.make_ndarray(value.tensor)

    like_tensorflow(compute)


def test_a_users_cell_owns_the_variables_that_it_makes(like_tensorflow):
    def compute(tf):
        class Cell(tf.nn.rnn_cell.RNNCell):
            state_size = output_size = 2

            def call(self, inputs, state):
                output = tf.layers.dense(inputs, 2) + tf.get_variable("c", [], trainable=False)
                return output, output

        cell = Cell()
        placed = tf.nn.rnn_cell.DeviceWrapper(cell, "/cpu:0")
        outputs, _ = tf.nn.static_rnn(placed, [tf.ones([1, 3])] * 2, dtype=tf.float32)
        kinds = cell.trainable_variables, cell.non_trainable_variables
        return [[v.name for v in kind] for kind in kinds], outputs[0].device

    like_tensorflow(compute)


def test_adam_shows_subclasses_its_tensors(like_tensorflow):
    def compute(tf):
        optimizer = tf.train.AdamOptimizer(0.5, 0.25)
        optimizer.minimize(tf.square(tf.Variable(1.0)))
        return run(
            tf, [optimizer._lr_t, optimizer._beta1_t, optimizer._beta2_t, optimizer._epsilon_t]
        )

    like_tensorflow(compute)


def test_logging_counts_the_calls_of_each_line(caplog):
    logging = tinytf.logging
    for step in range(5):
        logging.log_every_n(logging.ERROR, "every %d", 3, step)
        logging.log_first_n(logging.ERROR, "first %d", 1, step)
    assert caplog.messages == ["every 0", "first 0", "every 3"]
    assert tinytf.get_logger().name == caplog.records[0].name


def test_a_module_finds_and_saves_its_variables(like_tensorflow, tmp_path):
    def compute(tf):
        class ScaledUnit(tf.Module):
            def __init__(self, inner=None):
                super().__init__()
                with self.name_scope:
                    self.weights = {"w": tf.Variable(2.0, name="w"), "n": tf.Variable(1, False)}
                self.inner = inner

            @tf.Module.with_name_scope
            def __call__(self, x):
                return x * self.weights["w"]

        model = ScaledUnit([ScaledUnit()])
        kinds = model.variables, model.trainable_variables, model.non_trainable_variables
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            prefix = tf.train.Checkpoint(model=model).save(str(tmp_path / tf.__name__))
        names = [[part.name for part in kind] for kind in (*kinds, model.submodules)]
        return names, model(tf.constant(1.0)).name, tf.train.list_variables(prefix)

    like_tensorflow(compute)
