"""A wrong or damaged file is named for what it is, by both loaders."""

import random
import shutil

import pytest

import tinytf as tf
from model_files import ROWS, WEIGHTS, export, freeze, frozen_linear, linear, new_session

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
INDEX, SHARD = "variables/variables.index", "variables/variables.data-00000-of-00001"


def into_session(path, tags=("serve",)):
    with new_session() as session:
        tf.saved_model.loader.load(session, tags, path)


@pytest.fixture(params=[tf.load, into_session])
def message(request, tmp_path):
    def of(path, **arguments):
        with pytest.raises((OSError, RuntimeError, ValueError, tf.errors.OpError)) as caught:
            request.param(path, **arguments)
        return str(caught.value).replace(str(tmp_path), "")

    return of


@pytest.fixture
def folder(tmp_path):
    return export(tmp_path / "m", linear)


@pytest.mark.parametrize("name", ["saved_model.pb", INDEX, SHARD])
@pytest.mark.parametrize(
    ("damage", "diagnosis"),
    [
        (lambda _: POINTER, "Git LFS"),
        (lambda _: b"", "is empty"),
        (lambda _: b"\n<!DOCTYPE html><html>", "web page"),
        (lambda content: content[: len(content) // 2], "cut off"),
    ],
)
def test_a_failed_download(message, folder, name, damage, diagnosis):
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    assert diagnosis in message(folder) and name in message(folder)


@pytest.mark.parametrize("name", [INDEX, SHARD])
def test_a_flipped_bit(message, folder, name):
    content = bytearray((folder / name).read_bytes())
    content[9] ^= 1
    (folder / name).write_bytes(content)
    assert "checksum" in message(folder)


def test_missing_weights(message, folder):
    (folder / SHARD).unlink()
    assert SHARD in message(folder)
    shutil.rmtree(folder / "variables")
    assert "/m/variables, which is missing" in message(folder)
    assert "SavedModel is no frozen graph" in message(
        (folder / "saved_model.pb").rename(folder / "f.pb")
    )


def test_a_v1_checkpoint(message, folder):
    (folder / INDEX).rename(folder / "variables/variables")
    assert "V1 checkpoint" in message(folder)


def test_a_frozen_graph_as_a_saved_model(message, tmp_path):
    path = freeze(tmp_path / "saved_model.pb", frozen_linear)
    assert "frozen GraphDef" in message(tmp_path)
    assert "frozen GraphDef" in message(path, tags=["serve"])


def test_wrong_tags(message, folder):
    assert "tags=['serve']" in message(folder, tags=["train"])


def test_the_folder_above_the_model(message, folder):
    assert "one of the folders that do, /m" in message(folder.parent)


@pytest.mark.parametrize(
    "name", ["", "c", "c.meta", "c.index", "c.data-00000-of-00001", "checkpoint"]
)
def test_a_training_checkpoint(message, tmp_path, name):
    with new_session() as session:
        linear(tf)
        session.run(tf.global_variables_initializer())
        tf.train.Saver().save(session, tmp_path / "c")
    assert "training checkpoint" in message(tmp_path / name)


@pytest.mark.parametrize(
    ("content", "diagnosis"),
    [
        (b"\x89HDF\r\n\x1a\n", "Keras"),
        (b"PK\x03\x04", "zip"),
        (b"\x1c\0\0\0TFL3", "Lite"),
        ("node {}".encode("utf-16"), "UTF-16"),
        (b"node { nme: 'x' }", "nme"),
        (b"node { attr { value { func {" * 5000, "nest deeper"),
    ],
    ids=range(6),
)
def test_other_files(message, tmp_path, content, diagnosis):
    (tmp_path / "model").write_bytes(content)
    assert diagnosis in message(tmp_path / "model")


def test_text_as_an_editor_saves_it(tmp_path):
    path = export(tmp_path, linear, as_text=True) / "saved_model.pbtxt"
    path.write_bytes(b"\xef\xbb\xbf# {{ it's\r\n" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert tf.load(tmp_path)(ROWS)["y"].tolist() == (ROWS @ WEIGHTS).tolist()
    into_session(tmp_path)


def test_random_damage_is_an_ordinary_error(folder):
    path, generator, refused = folder / "saved_model.pb", random.Random(0), 0
    original = path.read_bytes()
    for _ in range(300):
        content = bytearray(original)
        content[generator.randrange(len(content))] = generator.randrange(256)
        path.write_bytes(content)
        try:
            tf.load(folder, memory_limit=1 << 20)(features=ROWS)
        except (OSError, RuntimeError, ValueError, TypeError, tf.errors.OpError):
            refused += 1
    assert refused > 100
