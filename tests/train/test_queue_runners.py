"""Input pipelines of queues and threads."""

import threading

import numpy as np
import pytest

import tinytf as tf


def drained(fetches):
    """All values until the pipeline ends."""
    found = []
    with tf.train.MonitoredSession() as session:
        while not session.should_stop():
            found.append(session.run(fetches))
    return found


def test_lines_of_files_come_in_batches(tmp_path):
    for name, text in {"a": "1\n2\n3\n", "b": "4\n5"}.items():
        (tmp_path / name).write_text(text)
    files = tf.train.string_input_producer([str(tmp_path / it) for it in "ab"], 1, False)
    number = tf.string_to_number(tf.TextLineReader().read(files)[1], tf.int32)
    batch = tf.train.batch([number], 2, allow_smaller_final_batch=True)
    assert [it.tolist() for it in drained(batch)] == [[1, 2], [3, 4], [5]]


def test_shuffled_rows_stay_whole_over_epochs():
    row = tf.train.slice_input_producer([tf.range(6), tf.range(6) * 10], num_epochs=2)
    batches = drained(tf.train.shuffle_batch(row, 3, 8, 2, num_threads=2))
    numbers, tens = np.concatenate(batches, 1)
    assert sorted(numbers) == sorted([*range(6)] * 2) and (tens == numbers * 10).all()


def test_a_pipeline_runs_from_an_imported_meta_graph():
    tf.identity(tf.train.range_input_producer(3, 1, False).dequeue(), "next")
    meta = tf.train.export_meta_graph()
    with tf.Graph().as_default():
        tf.train.import_meta_graph(meta)
        assert drained("next:0") == [0, 1, 2]


def test_a_blocked_queue_obeys_a_time_out_and_loses_nothing():
    queue = tf.FIFOQueue(3, tf.int32, [[]])
    with tf.Session() as session:
        session.run(queue.enqueue(1))
        with pytest.raises(tf.errors.DeadlineExceededError):
            session.run(queue.dequeue_many(2), options=tf.RunOptions(timeout_in_ms=30))
        assert session.run(queue.dequeue()) == 1


@pytest.mark.parametrize("closes", ["queue", "session"])
def test_a_blocked_queue_obeys_close(closes):
    queue, session = tf.FIFOQueue(1, tf.int32), tf.Session()
    taken, closing = queue.dequeue(), queue.close()
    timer = threading.Timer(
        0.05, {"queue": lambda: session.run(closing), "session": session.close}[closes]
    )
    timer.start()
    with pytest.raises((tf.errors.OutOfRangeError, tf.errors.CancelledError)):
        session.run(taken)
    timer.join()


def test_a_supervisor_starts_queues_and_resumes_from_its_checkpoint(tmp_path):
    totals = []
    for _ in range(2):
        with tf.Graph().as_default():
            add = tf.Variable(0).assign_add(
                tf.train.range_input_producer(4, shuffle=False).dequeue()
            )
            supervisor = tf.train.Supervisor(logdir=str(tmp_path), save_model_secs=0)
            with supervisor.managed_session() as session:
                totals.append([session.run(add) for _ in range(4)][-1])
                supervisor.saver.save(session, supervisor.save_path)
    assert totals == [6, 12]
