import numpy as np
import pytest

import tinytf


def test_summaries_go_to_the_default_writer(tf2, tmp_path):
    summary = tf2.summary
    assert not summary.scalar("unwritten", 1, step=0)
    with summary.create_file_writer(tmp_path).as_default(step=tf2.Variable(7)):
        with tf2.name_scope("train"):
            assert summary.scalar("loss", tf2.constant(0.5), step=3)
        with summary.record_if(lambda: False):
            assert not summary.scalar("skipped", 1)
        summary.text("note", "né")
        summary.histogram("sizes", [0, 1, 4], buckets=2)
        summary.image("pictures", np.full((5, 2, 3, 1), 2.0), max_outputs=1)
    [path] = tmp_path.iterdir()
    written = {
        value.tag: (event.step, value.metadata.plugin_data.plugin_name, value.tensor)
        for event in tinytf.train.summary_iterator(path)
        for value in event.summary.value
    }
    assert {tag: entry[:2] for tag, entry in written.items()} == {
        "train/loss": (3, "scalars"),
        "note": (7, "text"),
        "sizes": (7, "histograms"),
        "pictures": (7, "images"),
    }
    loss, note, sizes, pictures = (
        tf2.make_ndarray(entry[2]).tolist() for entry in written.values()
    )
    assert (loss, note, sizes) == (0.5, "né".encode(), [[0, 2, 2], [2, 4, 1]])
    assert pictures[:2] == [b"3", b"2"]
    assert tf2.io.decode_png(pictures[2]).numpy().tolist() == [[[255]] * 3] * 2


def test_a_summary_needs_a_step(tf2, tmp_path):
    writer = tf2.summary.create_file_writer(tmp_path)
    with writer.as_default(), pytest.raises(ValueError, match="needs a step"):
        tf2.summary.scalar("loss", 1)
