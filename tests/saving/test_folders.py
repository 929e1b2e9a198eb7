"""Checkpoint folders that are copied, moved, shared, or named by a URL."""

import os
import pathlib
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tinytf as tf


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def v():
    variable = tf.Variable(1.0, name="v")
    with tf.Session():
        variable.initializer.run()
        yield variable


def kept(folder):
    return sorted(path.stem for path in pathlib.Path(folder).glob("*.index"))


def test_a_manager_in_a_copy_deletes_only_there(v):
    checkpoint = tf.train.Checkpoint(v=v)
    tf.train.CheckpointManager(checkpoint, os.path.abspath("run"), 1).save()
    shutil.copytree("run", "copy")
    tf.train.CheckpointManager(checkpoint, os.path.abspath("copy"), 1).save()
    assert (kept("run"), kept("copy")) == (["ckpt-1"], ["ckpt-2"])


def test_a_manager_spares_what_others_wrote_and_what_lies_elsewhere(v):
    checkpoint = tf.train.Checkpoint(v=v)
    by_hand = checkpoint.save("run/best")
    manager = tf.train.CheckpointManager(checkpoint, "run", 1)
    assert manager.latest_checkpoint == by_hand
    manager.save()
    outside = os.path.abspath(checkpoint.write("other/ckpt-9"))
    tf.train.update_checkpoint_state("run", outside, [outside], None, [9e9], 1.0)
    tf.train.CheckpointManager(checkpoint, "run", 1).save()
    assert (kept("run"), kept("other")) == (["best-1", "ckpt-2", "ckpt-3"], ["ckpt-9"])


def test_a_manager_spares_one_checkpoint_in_each_period(v, monkeypatch):
    now = [1e9]
    monkeypatch.setattr("time.time", lambda: now[0])
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(v=v), "run", 1, 1)
    for _ in range(5):
        now[0] += 1800
        manager.save()
    assert kept("run") == ["ckpt-2", "ckpt-4", "ckpt-5"]


@pytest.mark.parametrize("transfer", [shutil.copytree, shutil.move])
def test_training_resumes_in_a_folder_with_absolute_paths(transfer):
    def train(folder):
        with tf.Graph().as_default():
            step = tf.train.get_or_create_global_step().assign_add(1)
            scaffold = tf.train.Scaffold(saver=tf.train.Saver(max_to_keep=1))
            options = dict(checkpoint_dir=os.path.abspath(folder), scaffold=scaffold)
            with tf.train.MonitoredTrainingSession(**options) as session:
                return session.run(step)

    train("run")
    transfer("run", "next")
    assert tf.train.latest_checkpoint("next") == os.path.join("next", "model.ckpt-1")
    assert (train("next"), kept("next")) == (2, ["model.ckpt-2"])
    assert kept("run") == (["model.ckpt-1"] if transfer is shutil.copytree else [])


def test_saves_to_one_prefix_take_turns():
    v = tf.Variable(np.zeros(1000), name="v")
    saver, sessions = tf.train.Saver(), [tf.Session() for _ in range(3)]
    for number, session in enumerate(sessions):
        v.load(np.full(1000, number), session)
    with ThreadPoolExecutor(3) as threads:
        for _ in range(25):
            list(threads.map(lambda s: saver.save(s, "m", write_meta_graph=False), sessions))
            assert np.ptp(tf.train.load_variable("m", "v")) == 0


WRITERS = {
    "saver": lambda v, path: tf.train.Saver().save(tf.get_default_session(), f"{path}/m"),
    "checkpoint": lambda v, path: tf.train.Checkpoint(v=v).save(f"{path}/m"),
    "manager": lambda v, path: tf.train.CheckpointManager(tf.train.Checkpoint(v=v), path, 1).save(),
    "graph": lambda v, path: tf.train.write_graph(v.graph, path, "g"),
    "meta graph": lambda v, path: tf.train.export_meta_graph(f"{path}/m.meta"),
    "model": lambda v, path: tf.saved_model.simple_save(
        tf.get_default_session(), path, {"v": v.value()}, {"v": v.value()}
    ),
    "events": lambda v, path: tf.summary.FileWriterCache.get(path).close(),
    "op": lambda v, path: tf.write_file(f"{path}/f", "text").run(),
}


@pytest.mark.parametrize("name", WRITERS)
def test_only_file_urls_are_written(v, tmp_path, name):
    for url in "gs://bucket/run", pathlib.PurePosixPath("s3://bucket/run"), "file://host/run":
        with pytest.raises(tf.errors.OpError, match=r"local paths|names a host"):
            WRITERS[name](v, url)
    WRITERS[name](v, f"file://{tmp_path}/run")
    assert os.listdir() == ["run"] and os.listdir("run")


def test_file_urls_are_read(v, tmp_path):
    folder, saver = f"file://{tmp_path}/run", tf.train.Saver(max_to_keep=1)
    prefix = [saver.save(tf.get_default_session(), f"{folder}/m", step) for step in (1, 2)][-1]
    assert kept("run") == ["m-2"] and tf.train.checkpoint_exists(prefix)
    assert tf.train.load_variable(folder, "v") == 1
    assert tf.read_file(f"{folder}/checkpoint").eval().startswith(b"model_checkpoint_path")
    with tf.Graph().as_default(), tf.Session() as session:
        tf.train.import_meta_graph(f"{prefix}.meta").restore(
            session, tf.train.latest_checkpoint(folder)
        )
        assert session.run("v:0") == 1
