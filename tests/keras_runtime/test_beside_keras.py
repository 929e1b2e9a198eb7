"""Each standard layer and structure, saved by Keras 3 and tf-keras in each format."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

import keras_models
from keras_checks import check_file

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("tf_keras"), reason="needs TensorFlow and tf-keras"
)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    if kept := os.environ.get("TINYTF_KERAS_FILES"):
        return Path(kept)
    root, environment = tmp_path_factory.mktemp("saved"), os.environ | {"TF_USE_LEGACY_KERAS": "0"}
    for package in keras_models.FORMATS:
        (root / package).mkdir()
        command = [sys.executable, keras_models.__file__, package, root / package]
        subprocess.run(command, check=True, env=environment)
    return root


@pytest.mark.parametrize(
    ("package", "name", "suffix"),
    [
        (package, name, suffix)
        for package, suffixes in keras_models.FORMATS.items()
        for name in keras_models.names_for(package)
        for suffix in suffixes
    ],
)
def test_a_file_gives_what_its_keras_gave(tf2, saved, package, name, suffix):
    if (refusal := saved / package / f"{name}.{suffix}.refused").exists():
        pytest.skip(f"{package} cannot save it: {refusal.read_text()[:80]}")
    if (package, name, suffix) == ("keras", "preprocessing", "h5"):
        with pytest.raises(ValueError, match="vocabulary"):  # Keras 3 leaves them out of the file.
            check_file(tf2, saved / package, name, suffix)
        return
    check_file(tf2, saved / package, name, suffix)
