import numpy as np
import pytest

import tinytf
from oracle import sample

OPTIMIZERS = {
    "descent": lambda train: train.GradientDescentOptimizer(0.1),
    "momentum": lambda train: train.MomentumOptimizer(0.1, 0.8),
    "nesterov": lambda train: train.MomentumOptimizer(lambda: 0.1, 0.8, use_nesterov=True),
    "adagrad": lambda train: train.AdagradOptimizer(0.3, 0.2),
    "adadelta": lambda train: train.AdadeltaOptimizer(2.0, 0.9, 1e-3),
    "rmsprop": lambda train: train.RMSPropOptimizer(0.05, momentum=0.5),
    "centered": lambda train: train.RMSPropOptimizer(0.05, 0.8, 0.3, 1e-3, centered=True),
    "adam": lambda train: train.AdamOptimizer(0.05, epsilon=1e-4),
    "ftrl": lambda train: train.FtrlOptimizer(0.3, -0.6, 0.2, 0.01, 0.02),
}


def trained(tf, fetches, step, count=3):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for _ in range(count):
            session.run(step)
        return session.run(fetches)


def all_variables(tf):
    return {variable.op.name: variable for variable in tf.global_variables()}


@pytest.mark.parametrize("use_resource", [False, True])
@pytest.mark.parametrize("name", OPTIMIZERS)
def test_dense_and_sparse_updates_and_slot_names(like_tensorflow, name, use_resource):
    def compute(tf):
        table = tf.Variable(sample(4, 2), name="table", use_resource=use_resource)
        with tf.variable_scope("layer"):
            w = tf.Variable(sample(2, dtype="float64"), name="w", use_resource=use_resource)
        loss = tf.reduce_sum(tf.sin(tf.gather(table, [3, 0, 3]) * tf.cast(w, tf.float32)))
        step = OPTIMIZERS[name](tf.train).minimize(loss, tf.train.get_or_create_global_step())
        values = {key: tf.cast(value, tf.float32) for key, value in all_variables(tf).items()}
        return step.name, trained(tf, values, step)

    like_tensorflow(compute)


def test_a_large_variable_is_updated_in_every_chunk(like_tensorflow):
    def compute(tf):
        w = tf.Variable(sample(300, 257))
        return trained(tf, w, tf.train.AdamOptimizer(0.1).minimize(tf.nn.l2_loss(w - 5)))

    like_tensorflow(compute)


def test_constraints_and_slots(like_tensorflow):
    def compute(tf):
        w = tf.Variable([1.0, -1.0], constraint=lambda value: tf.maximum(value, -1.05))
        optimizer = tf.train.MomentumOptimizer(0.1, 0.5)
        step = optimizer.minimize(tf.reduce_sum(w))
        names = optimizer.get_slot_names(), [slot.name for slot in optimizer.variables()]
        assert tf.get_collection(tf.GraphKeys.TRAIN_OP) == [step]
        return names, trained(tf, [w, optimizer.get_slot(w, "momentum")], step)

    like_tensorflow(compute)


def test_a_subclass_defines_its_own_update(like_tensorflow):
    def compute(tf):
        class Signs(tf.train.Optimizer):
            def _create_slots(self, var_list):
                for variable in var_list:
                    self._zeros_slot(variable, "votes", self._name)

            def _apply_dense(self, grad, var):
                votes = tf.assign_add(self.get_slot(var, "votes"), tf.sign(grad))
                return tf.assign_sub(var, 0.25 * votes)

        w = tf.Variable([1.0, -3.0], name="w")
        step = Signs(False, "Signs").minimize(tf.nn.l2_loss(w))
        return trained(tf, all_variables(tf), step)

    like_tensorflow(compute)


@pytest.mark.parametrize("use_resource", [False, True])
def test_the_fetched_loss_is_from_before_the_update(use_resource):
    w = tinytf.Variable(3.0, use_resource=use_resource)
    step = tinytf.train.GradientDescentOptimizer(1.0).minimize(2 * w)
    loss = 2 * w
    with tinytf.Session() as session:
        session.run(w.initializer)
        assert [session.run([step, loss])[1] for _ in range(3)] == [6, 2, -2]


def test_a_loss_without_gradients_names_the_variables():
    tinytf.Variable(1.0, name="lonely")
    with pytest.raises(ValueError, match="lonely"):
        tinytf.train.AdamOptimizer().minimize(tinytf.constant(1.0))


SCHEDULES = [
    ("exponential_decay", (10, 0.5)),
    ("exponential_decay", (10, 0.5, True)),
    ("natural_exp_decay", (10, 0.5)),
    ("inverse_time_decay", (10, 0.5, True)),
    ("polynomial_decay", (20, 0.01, 2.0)),
    ("polynomial_decay", (20, 0.01, 1.0, True)),
    ("cosine_decay", (30, 0.1)),
    ("cosine_decay_restarts", (8, 2.0, 0.7, 0.1)),
    ("cosine_decay_restarts", (8, 1.0)),
]


def at_steps(tf, make):
    step = tf.placeholder(tf.int64, [])
    rate, session = make(step), tf.Session()
    return np.array([session.run(rate, {step: value}) for value in (0, 5, 10, 23, 50)])


@pytest.mark.parametrize(("name", "arguments"), SCHEDULES)
def test_schedule(like_tensorflow, name, arguments):
    like_tensorflow(
        lambda tf: at_steps(tf, lambda step: getattr(tf.train, name)(0.3, step, *arguments))
    )


def test_piecewise_constant(like_tensorflow):
    like_tensorflow(
        lambda tf: at_steps(
            tf, lambda step: tf.train.piecewise_constant(step, [5, 20], [1.0, 0.5, 0.1])
        )
    )


@pytest.mark.parametrize("zero_debias", [False, True])
def test_moving_averages(like_tensorflow, zero_debias):
    def compute(tf):
        w, count = tf.Variable([1.0, 2.0], name="w"), tf.Variable(4, trainable=False, name="n")
        doubled = tf.multiply(w, 2.0, name="doubled")
        averages = tf.train.ExponentialMovingAverage(0.9, count, zero_debias)
        update = averages.apply([w, doubled])
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            for _ in range(3):
                session.run(w.assign_add([1.0, -1.0]))
                session.run(update)
            values = session.run([averages.average(w), averages.average(doubled)])
        restored = {
            name: variable.op.name for name, variable in averages.variables_to_restore().items()
        }
        return values, sorted(restored.items()), len(tf.moving_average_variables())

    like_tensorflow(compute)


def test_the_global_step_is_found_again(like_tensorflow):
    def compute(tf):
        before, step = tf.train.get_global_step(), tf.train.get_or_create_global_step()
        with tf.Session() as session:
            session.run(step.assign(7))
            return (
                before,
                step.name,
                tf.train.get_global_step() is step,
                tf.train.global_step(session, step),
            )

    like_tensorflow(compute)


def test_updates_and_slots_go_to_the_variables_device(like_tensorflow):
    def compute(tf):
        with tf.device("/cpu:1"):
            w = tf.Variable(1.0)
        with tf.device("/cpu:0"):
            added = tf.assign_add(w, 1.0)
            tf.train.AdamOptimizer().minimize(w * w)
        return [item.device for item in (w.assign(2.0), added, *tf.global_variables())]

    like_tensorflow(compute)
