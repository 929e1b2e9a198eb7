"""Models that real TensorFlow exports now give its answers. Needs TensorFlow, and a few minutes."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tinytf


@pytest.mark.skipif(not importlib.util.find_spec("tensorflow"), reason="needs TensorFlow")
def test_fresh_exports_agree_with_tensorflow(tmp_path, subtests):
    # In a process of its own, since other tests switch TensorFlow 2 behaviour off.
    subprocess.run(
        [sys.executable, Path(__file__).with_name("export_models.py"), tmp_path], check=True
    )
    folders = sorted(tmp_path.iterdir())
    assert folders
    for folder in folders:
        with subtests.test(folder.name):
            data, model = np.load(folder / "data.npz"), tinytf.load(folder / "model")
            (name,) = model.signatures["serving_default"].inputs
            (got,), expected = model({name: data["x"]}).values(), data["y"]
            assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
            np.testing.assert_allclose(got, expected, rtol=1e-3, atol=1e-4 * abs(expected).max())
