import numpy as np
import pytest

import tinytf
from oracle import run, sample


def merged(tf):
    with tf.name_scope("train"):
        tf.summary.scalar("the loss", 0.25)
        tf.summary.histogram("w", sample(40), family="weights")
    tf.summary.image("digits", np.where(sample(2, 3, 2, 3) > 1.5, np.nan, sample(2, 3, 2, 3)))
    return tf.summary.merge_all()


def test_summaries_hold_what_tensorflow_s_do(like_tensorflow):
    def compute(tf):
        scalar, histogram, *images = values = tf.Summary.FromString(run(tf, merged(tf))).value
        pixels = run(
            tf, [tf.image.decode_png(value.image.encoded_image_string) for value in images]
        )
        counts = histogram.histo
        numbers = (
            np.array(counts.bucket_limit[:-1]),
            np.array(counts.bucket),
            np.array([counts.min, counts.max, counts.sum_squares]),
        )
        return [value.tag for value in values], scalar.simple_value, numbers, pixels

    like_tensorflow(compute)
    like_tensorflow(lambda tf: run(tf, tf.summary.histogram("bad", [np.nan])))
    like_tensorflow(lambda tf: run(tf, tf.summary.merge([tf.summary.scalar("twice", 1)] * 2)))


def write_events(tf, folder):
    with tf.Graph().as_default() as graph, tf.summary.FileWriter(str(folder)) as writer:
        writer.add_summary(run(tf, merged(tf)), 7)
        writer.add_summary(
            tf.Summary(value=[tf.Summary.Value(tag="by hand", simple_value=2)]), np.int64(8)
        )
        writer.add_graph(graph)


@pytest.mark.parametrize("writer", ["tinytf", "tensorflow.compat.v1"])
def test_events_are_read_back(tmp_path, writer):
    write_events(pytest.importorskip(writer), tmp_path)
    (path,) = tmp_path.iterdir()
    events = [event for event in tinytf.train.summary_iterator(path) if event.HasField("summary")]
    assert [(event.step, event.summary.value[0].simple_value) for event in events] == [
        (7, 0.25),
        (8, 2),
    ]


def test_tensorboard_reads_the_events(tmp_path):
    module = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    write_events(tinytf, tmp_path)
    events = module.EventAccumulator(str(tmp_path)).Reload()
    assert [(point.step, point.value) for point in events.Scalars("train/the_loss")] == [(7, 0.25)]
    assert events.Histograms("weights/train/weights/w")[0].histogram_value.num == 40
    assert len(events.Tags()["images"]) == 2 and events.Graph().node
