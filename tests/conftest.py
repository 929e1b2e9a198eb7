import itertools
import os

import pytest

import tinytf as tf
from oracle import Recording

os.environ.setdefault("TINYTF_PASSES", "verify")


def pytest_addoption(parser):
    parser.addoption("--record", action="store_true", help="record real TensorFlow's answers")


@pytest.fixture(autouse=True)
def fresh_graph():
    with tf.Graph().as_default() as graph:
        yield graph


@pytest.fixture(scope="module")
def recording(request):
    recording = Recording(request.path)
    yield recording
    if request.config.getoption("--record"):
        recording.save()


@pytest.fixture
def like_tensorflow(request, recording):
    """Asserts that `compute(tf)` gives with tinytf what it gave with TensorFlow."""
    calls = itertools.count()

    def check(compute):
        call = next(calls)
        key = request.node.name.removeprefix("test_") + (f" #{call}" if call else "")
        if request.config.getoption("--record"):
            recording.record(key, compute)
        recording.check(key, compute, tf)

    return check
