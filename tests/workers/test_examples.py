import importlib.util
import multiprocessing
import runpy
import shutil
import subprocess
import sys

import numpy as np
import pytest

from samples import ROOT

EXAMPLES = ROOT / "examples"


def check(script, *arguments):
    """The example must get as many shapes right as TensorFlow did."""
    _, labels = runpy.run_path(str(EXAMPLES / "shapes.py"))["draw"](256, seed=0)
    right = (np.load(EXAMPLES / "shapes_answers.npy").argmax(1) == labels).sum()
    command = [sys.executable, EXAMPLES / script, *arguments]
    printed = subprocess.check_output(command, text=True, timeout=600)
    assert f"{right} of 256 shapes right" in printed


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_multiprocessing(method):
    check("batch_multiprocessing.py", method)


@pytest.mark.skipif(not importlib.util.find_spec("distributed"), reason="needs dask[distributed]")
def test_dask():
    check("batch_dask.py")


@pytest.mark.skipif(
    not (importlib.util.find_spec("pyspark") and shutil.which("java")),
    reason="needs pyspark and Java",
)
def test_spark():
    check("batch_spark.py")
