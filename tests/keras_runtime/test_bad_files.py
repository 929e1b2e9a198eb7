"""No file runs code, reaches another file or unpacks without end; each is named for what it is."""

import json
import shutil
import sys
import zipfile
from pathlib import Path

import h5py
import pytest

import tinytf

STORED = Path(__file__).with_name("stored") / "keras"
LOADERS = [tinytf.load, lambda path: tinytf.keras.models.load_model(path)]
pytestmark = pytest.mark.parametrize("load", LOADERS, ids=["load", "load_model"])


@pytest.fixture
def h5(tmp_path):
    return Path(shutil.copy(STORED / "sequential.h5", tmp_path))


def with_layers(path, *entries):
    with h5py.File(path, "r+") as file:
        config = json.loads(file.attrs["model_config"])
        config["config"]["layers"] += entries
        file.attrs["model_config"] = json.dumps(config)
    return path


def test_all_stored_code_is_named_and_no_module_imported(load, h5):
    code = {"class_name": "Lambda", "config": {"name": "one", "function": ["4wAA", None, None]}}
    foreign = {"class_name": "geohash", "module": "antigravity", "config": {"name": "two"}}
    with pytest.raises(ValueError, match=r"'one'.*'two'.*custom_objects"):
        load(with_layers(h5, code, foreign))
    assert "antigravity" not in sys.modules


@pytest.mark.parametrize("function", ["io.write_file", "raw_ops.ReadFile", "py_function"])
def test_an_op_layer_reaches_no_file_or_python(load, h5, function):
    entry = {"class_name": "TFOpLambda", "config": {"name": "op", "function": function}}
    with pytest.raises(ValueError, match=function):
        load(with_layers(h5, entry))


def test_external_links_are_refused(load, h5):
    with h5py.File(h5, "r+") as file:
        file["model_weights/other"] = h5py.ExternalLink(STORED / "sequential.h5", "/")
    with pytest.raises(ValueError, match="link"):
        load(h5)


def test_external_storage_is_refused(load, h5):
    with h5py.File(h5, "r+") as file:
        file.create_dataset("model_weights/other", (4,), "u1", external=[(str(h5), 0, 4)])
    with pytest.raises(ValueError, match="external storage"):
        load(h5)


def test_an_archive_that_grows_past_the_limit_is_refused(load, tmp_path):
    path = shutil.copy(STORED / "sequential.keras", tmp_path)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("assets/zeros", bytes(90 * 2**20))
    with pytest.raises(ValueError, match="past the limit"):
        load(path)


@pytest.mark.parametrize("suffix", ["h5", "keras"])
def test_a_cut_off_file_is_named(load, tmp_path, suffix):
    path = tmp_path / f"model.{suffix}"
    path.write_bytes((STORED / f"sequential.{suffix}").read_bytes()[:3000])
    with pytest.raises((ValueError, OSError), match=f"model.{suffix}.*cut off"):
        load(path)


def test_weights_or_an_architecture_alone_are_named(load, tmp_path):
    with pytest.raises(ValueError, match="load_weights"):
        load(STORED / "sequential.weights.h5")
    with zipfile.ZipFile(STORED / "sequential.keras") as archive:
        path = archive.extract("config.json", tmp_path)
    with pytest.raises((ValueError, OSError), match="model_from_json"):
        load(path)
