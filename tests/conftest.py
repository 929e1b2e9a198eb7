import itertools
import os
import signal

import pytest

import tinytf as tf
from oracle import Recording
from tinytf import _modes
from tinytf._core.defaults import stacks
from tinytf._core.eager_context import EAGER

os.environ.setdefault("TINYTF_PASSES", "verify")


def pytest_configure():
    # A shell's background job inherits an ignored SIGINT, which the tests of Ctrl-C need.
    signal.signal(signal.SIGINT, signal.default_int_handler)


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


def checker(request, recording, subject, eagerly):
    calls = itertools.count()

    def check(compute):
        call = next(calls)
        key = request.node.name.removeprefix("test_") + (f" #{call}" if call else "")
        if request.config.getoption("--record"):
            recording.record(key, compute, eagerly)
        recording.check(key, compute, subject, eagerly)

    return check


@pytest.fixture
def like_tensorflow(request, recording):
    """Asserts that `compute(tf)` gives with tinytf what it gave with TensorFlow."""
    return checker(request, recording, tf, False)


@pytest.fixture
def like_tensorflow2(request, recording, tf2):
    """`like_tensorflow` for version 2, eagerly. Record such tests in a run of their own."""
    return checker(request, recording, tf2, True)


@pytest.fixture
def tf2(fresh_graph, monkeypatch):
    """`tinytf.compat.v2` with version 2's behaviour, in place of the graph that other tests get."""
    for mode in ("eager", "resource_variables", "tensor_equality", "v2_tensorshape"):
        monkeypatch.setattr(_modes, mode, True)
    monkeypatch.setattr(_modes, "allow_soft_placement", True)
    monkeypatch.setattr(stacks, "contexts", [])
    monkeypatch.setattr(EAGER, "seed", None)
    return tf.compat.v2
