import os
from pathlib import Path

import numpy as np
import pytest

import tinytf as tf
from model_files import WEIGHTS, new_session


def start(tf, session):
    session.run(tf.global_variables_initializer())


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def prefix(tmp_path):
    with new_session() as session:
        with tf.variable_scope("old"):
            tf.get_variable("w", initializer=WEIGHTS)
            tf.get_variable("name", initializer="seven", use_resource=True)
        start(tf, session)
        return tf.train.Saver().save(session, tmp_path / "odd [x]" / "c")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_to_keep": 2},
        {"max_to_keep": None},
        {"pad_step_number": True, "save_relative_paths": True},
    ],
    ids=["default", "two", "all", "padded"],
)
@pytest.mark.parametrize("is_absolute", [False, True])
def test_files_and_state(like_tensorflow, tmp_path_factory, monkeypatch, options, is_absolute):
    def compute(tf):
        monkeypatch.chdir(root := tmp_path_factory.mktemp("run"))
        folder = root / "out" if is_absolute else Path("out")
        folder.mkdir()
        step = tf.Variable(3, name="step")
        saver = tf.train.Saver(**options)
        with tf.Session() as session:
            start(tf, session)
            paths = [saver.save(session, str(folder / "m"), n) for n in (1, 2, 1, step)]
        state = tf.train.get_checkpoint_state(str(folder))
        paths += [*saver.last_checkpoints, *state.all_model_checkpoint_paths]
        texts = [
            *paths,
            tf.train.latest_checkpoint(str(folder)),
            (folder / "checkpoint").read_text(),
        ]
        return [text.replace(str(root), "") for text in texts], names_in(folder)

    like_tensorflow(compute)


def test_the_names_of_the_operations(like_tensorflow):
    def compute(tf):
        tf.Variable(1.0)
        # Old versions of protobuf print a whole float with ".0".
        return [str(tf.train.Saver().saver_def).replace(".0\n", "\n") for _ in range(2)]

    like_tensorflow(compute)


@pytest.mark.parametrize(
    "var_list",
    [lambda v: [], lambda v: [v + 1], lambda v: {"a": v, "b": v}, lambda v: {1: v}, lambda v: v],
    ids=["empty", "tensor", "twice", "key", "bare"],
)
def test_bad_var_lists(like_tensorflow, var_list):
    like_tensorflow(lambda tf: tf.train.Saver(var_list(tf.Variable(1.0))))


def test_restoring_under_other_names_and_shapes(prefix):
    flat, name = tf.Variable(tf.zeros([6])), tf.Variable("")
    with tf.Session() as session:
        tf.train.Saver({"old/w": flat, "old/name": name}, reshape=True).restore(
            session, Path(prefix)
        )
        assert (flat.eval().tolist(), name.eval()) == (WEIGHTS.ravel().tolist(), b"seven")


@pytest.mark.parametrize("use_resource", [False, True])
def test_a_checkpoint_that_does_not_fit(prefix, use_resource):
    flat = tf.Variable(tf.zeros([6]), name="flat", use_resource=use_resource)
    with tf.Session() as session:
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"\[3, 2\] to flat"):
            tf.train.Saver({"old/w": flat}).restore(session, prefix)
        with pytest.raises(tf.errors.NotFoundError, match="Key flat not found"):
            tf.train.Saver().restore(session, prefix)


@pytest.mark.parametrize(
    ("wrong", "hint"),
    [
        (lambda p: None, "None"),
        (lambda p: p + ".index", "prefix"),
        (os.path.dirname, "latest_checkpoint"),
    ],
)
def test_a_wrong_path(prefix, wrong, hint):
    tf.Variable(1.0)
    with tf.Session() as session, pytest.raises(ValueError, match=hint):
        tf.train.Saver().restore(session, wrong(prefix))


def test_old_checkpoints_can_be_recovered_and_preserved(tmp_path):
    tf.Variable(1.0)
    first, second = tf.train.Saver(), tf.train.Saver(max_to_keep=1)
    hourly = tf.train.Saver(max_to_keep=1, keep_checkpoint_every_n_hours=0)
    with tf.Session() as session:
        start(tf, session)
        second.recover_last_checkpoints([first.save(session, tmp_path / "[a]", 1)])
        second.save(session, tmp_path / "[a]", 2)
        for step in (3, 4):
            hourly.save(session, tmp_path / "[a]", step)
    assert [path.stem for path in sorted(tmp_path.glob("*.index"))] == ["[a]-2", "[a]-3", "[a]-4"]


def test_reading_without_a_graph(prefix):
    folder = Path(prefix).parent
    assert tf.train.list_variables(folder) == [("old/name", []), ("old/w", [3, 2])]
    assert tf.train.load_variable(prefix, "old/name:0") == b"seven"
    reader = tf.train.NewCheckpointReader(prefix)
    assert reader.get_variable_to_dtype_map() == {"old/name": tf.string, "old/w": tf.float32}
    assert reader.debug_string() == b"old/name (DT_STRING) []\nold/w (DT_FLOAT) [3,2]\n"
    (folder / "checkpoint").unlink()
    with pytest.raises(ValueError, match="pass a prefix"):
        tf.train.load_checkpoint(folder)


def test_the_state_file_as_an_editor_saves_it(prefix):
    folder = Path(prefix).parent
    (folder / "checkpoint").write_bytes(b'\xef\xbb\xbfmodel_checkpoint_path: "c"\r\n')
    assert tf.train.latest_checkpoint(folder) == prefix
    (folder / "checkpoint").write_text('model_checkpoint_path: "gone"')
    with pytest.warns(UserWarning, match="gone"):
        assert tf.train.latest_checkpoint(folder) is None
    (folder / "checkpoint").write_text("model_check")
    with pytest.raises(ValueError, match="no checkpoint state"):
        tf.train.latest_checkpoint(folder)
    assert tf.train.latest_checkpoint(folder / "absent") is None


@pytest.mark.parametrize(
    "entry", [("old/", "new/"), ("old/w", "new/w"), ("old/w", None), ("old/", "new/w2")]
)
def test_init_from_checkpoint(prefix, entry):
    with tf.variable_scope("new"):
        w = tf.get_variable("w", [3, 2])
    other = tf.Variable(5)
    tf.train.init_from_checkpoint(prefix, {entry[0]: entry[1] or w})
    with tf.Session() as session:
        start(tf, session)
        assert np.array_equal(w.eval(), WEIGHTS) and other.eval() == 5


@pytest.mark.parametrize(
    ("entry", "hint"),
    [
        (("/", "/"), "not in the checkpoint"),
        (("old/w", "v"), "does not fit"),
        (("old/", "x/"), "no variable"),
    ],
)
def test_init_from_a_checkpoint_that_does_not_fit(prefix, entry, hint):
    tf.get_variable("v", [2])
    with pytest.raises(ValueError, match=hint):
        tf.train.init_from_checkpoint(prefix, [entry])
