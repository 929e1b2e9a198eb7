import logging
import os
import threading

import pytest

import tinytf


def training(tf, batches=100):
    x = tf.to_float(tf.data.Dataset.range(1, batches + 1).make_one_shot_iterator().get_next())
    w, step = tf.Variable(0.0, name="w"), tf.train.get_or_create_global_step()
    loss = tf.square(w - x, "loss")
    tf.summary.scalar("x", x)
    return tf.train.GradientDescentOptimizer(0.25).minimize(loss, step), loss


def count_runs(session, train_op):
    runs = 0
    with session:
        while not session.should_stop():
            session.run(train_op)
            runs += 1
    return runs


def test_training_saves_and_resumes(like_tensorflow, tmp_path):
    def compute(tf):
        folder, seen = str(tmp_path / tf.__name__), []
        for stop in ({"last_step": 7}, {"num_steps": 4}):
            with tf.Graph().as_default():
                train_op, _ = training(tf)
                session = tf.train.MonitoredTrainingSession(
                    checkpoint_dir=folder,
                    hooks=[tf.train.StopAtStepHook(**stop)],
                    save_checkpoint_steps=3,
                    save_summaries_steps=2,
                    log_step_count_steps=5,
                )
                seen += [count_runs(session, train_op), tf.train.load_variable(folder, "w")]
        files = sorted(os.listdir(folder))
        tf.summary.FileWriterCache.clear()
        events = tf.train.summary_iterator(os.path.join(folder, files[1]))
        tags = [(event.step, value.tag) for event in events for value in event.summary.value]
        return seen, [name for name in files if "events" not in name], tags

    like_tensorflow(compute)


def test_hooks_are_called_in_order_until_the_input_ends(like_tensorflow):
    def compute(tf):
        train_op, loss = training(tf, batches=2)
        calls, scale = [], tf.placeholder(tf.float32)
        scaled = loss * scale

        class Hook(tf.train.SessionRunHook):
            def begin(self):
                calls.append(["begin", tf.get_default_graph().finalized])

            def after_create_session(self, session, coord):
                calls.append(["created", session.graph.finalized, coord.should_stop()])

            def before_run(self, run_context):
                calls.append(["before", run_context.original_args.fetches is train_op])
                return tf.train.SessionRunArgs({"scaled": scaled})

            def after_run(self, run_context, run_values):
                calls.append(run_values.results)

            def end(self, session):
                calls.append("end")

        final = tf.train.FinalOpsHook(tf.global_variables())
        hooks = [Hook(), tf.train.FeedFnHook(lambda: {scale: 2}), final]
        runs = count_runs(tf.train.MonitoredSession(hooks=hooks), train_op)
        return runs, calls, final.final_ops_values

    like_tensorflow(compute)


def test_a_scaffold_and_a_listener(like_tensorflow, tmp_path):
    def compute(tf):
        train_op, _ = training(tf)
        start, steps = tf.placeholder(tf.float32, []), []
        other = tf.Variable(start)
        w = tf.global_variables()[0]
        base = tf.train.Scaffold(init_fn=lambda _, session: w.load(9, session))
        scaffold = tf.train.Scaffold(init_feed_dict={start: 4}, copy_from_scaffold=base)

        class Listener(tf.train.CheckpointSaverListener):
            def after_save(self, session, global_step_value):
                steps.append([int(global_step_value), *session.run([w, other])])
                return global_step_value >= 4

        folder = str(tmp_path / tf.__name__)
        saving = tf.train.CheckpointSaverHook(folder, save_steps=2, listeners=[Listener()])
        return count_runs(tf.train.SingularMonitoredSession([saving], scaffold), train_op), steps

    like_tensorflow(compute)


@pytest.mark.parametrize("mistake", ["no step", "nan", "fed twice", "after stop", "not set"])
def test_mistakes(like_tensorflow, mistake):
    def compute(tf):
        x = tf.placeholder_with_default(0.0, [])
        nan, scaffold = x / x, None
        if mistake != "no step":
            tf.train.create_global_step()
        if mistake == "not set":
            scaffold = tf.train.Scaffold(tf.no_op())
        hook = {
            "nan": tf.train.NanTensorHook(nan),
            "fed twice": tf.train.FeedFnHook(lambda: {x: 1}),
        }.get(mistake, tf.train.StopAtStepHook(last_step=0))
        with tf.train.MonitoredTrainingSession(scaffold=scaffold, hooks=[hook]) as session:
            return [session.run(x, {x: 0}) for _ in range(1 + (mistake == "after stop"))]

    like_tensorflow(compute)


def test_tensors_are_logged(caplog):
    tf = tinytf
    train_op, loss = training(tf, batches=3)
    hooks = [
        tf.train.LoggingTensorHook({"error": loss}, every_n_iter=2),
        tf.train.LoggingTensorHook(["global_step"], at_end=True),
    ]
    with caplog.at_level(logging.INFO, "tensorflow"):
        count_runs(tf.train.MonitoredSession(hooks=hooks), train_op)
    assert caplog.messages == ["error = 1.0", "error = 3.0625", "global_step = 3"]


@pytest.mark.parametrize("is_failure", [False, True])
def test_a_coordinator_stops_threads_and_raises_their_error(like_tensorflow, is_failure):
    def compute(tf):
        coordinator = tf.train.Coordinator()

        def work():
            with coordinator.stop_on_exception():
                raise KeyError("k") if is_failure else tf.errors.OutOfRangeError(None, None, "")

        threads = [threading.Thread(target=task) for task in (coordinator.wait_for_stop, work)]
        for thread in threads:
            thread.start()
        coordinator.join(threads)
        return coordinator.should_stop(), coordinator.joined, [t.is_alive() for t in threads]

    like_tensorflow(compute)
