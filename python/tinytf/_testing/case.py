"""A test case with a fresh graph, seeds and sessions."""

from __future__ import annotations

import atexit
import contextlib
import functools
import random
import shutil
import tempfile
import unittest
from collections.abc import Iterator
from typing import Any

import numpy as np

from tinytf import app, nest, protos
from tinytf._client.session import Session
from tinytf._core import composite, defaults
from tinytf._core.graph import Graph
from tinytf._core.scopes import executing_eagerly, get_default_graph, reset_default_graph
from tinytf._ops.random_ops import set_random_seed
from tinytf._testing.assertions import Assertions
from tinytf._values.operand import Operand

# TensorFlow's, so that its tests draw the numbers that they were written for.
_SEED = 87654321


@functools.cache
def get_temp_dir() -> str:
    """A folder that lasts as long as the process."""
    folder = tempfile.mkdtemp(prefix="tinytf-test-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def main(argv: list[str] | None = None) -> None:
    """Parse the defined flags, run the tests of the main module, and exit."""
    app.run(lambda words: unittest.main(argv=words), argv)


def _eager_value(value: Any) -> Any:
    if isinstance(value, composite.SparseTensor):
        parts = value.indices, value.values, value.dense_shape
        return composite.SparseTensorValue(*map(_eager_value, parts))
    if isinstance(value, composite.IndexedSlices):
        parts = value.values, value.indices, value.dense_shape
        return composite.IndexedSlicesValue(*map(_eager_value, parts))
    return value.numpy() if hasattr(value, "numpy") else value() if callable(value) else value


class TestCase(Assertions):
    """Each test starts with an empty default graph, and with all random numbers seeded."""

    _cached: tuple[Session, object] | None = None
    _folder: str | None = None

    def setUp(self) -> None:
        super().setUp()
        if not defaults.stacks.contexts:
            reset_default_graph()
        random.seed(_SEED)
        np.random.seed(_SEED)
        set_random_seed(_SEED)

    def get_temp_dir(self) -> str:
        """A folder of this test's own."""
        self._folder = self._folder or tempfile.mkdtemp(dir=get_temp_dir())
        return self._folder

    def evaluate(self, tensors: Any) -> Any:
        """The values of tensors: eagerly, or from the default or the cached session."""
        if executing_eagerly():
            return nest.map_structure(_eager_value, tensors)
        if (session := defaults.get_default_session()) is not None:
            return session.run(tensors)
        with self.cached_session() as session:
            return session.run(tensors)

    def _evaluated(self, value: Any) -> Any:
        leaves = nest.flatten(value)
        tensors = {at: leaf for at, leaf in enumerate(leaves) if isinstance(leaf, Operand)}
        if not tensors:
            return value
        values = self.evaluate(tensors)
        return nest.pack_sequence_as(value, [values.get(at, x) for at, x in enumerate(leaves)])

    def _new_session(
        self, graph: Graph | None, config: protos.ConfigProto | None, force_gpu: bool
    ) -> Session:
        if force_gpu:
            raise ValueError("tinytf has no GPU kernels, so force_gpu must be false")
        return Session(graph=graph, config=config or protos.ConfigProto(allow_soft_placement=True))

    @contextlib.contextmanager
    def session(
        self,
        graph: Graph | None = None,
        config: protos.ConfigProto | None = None,
        use_gpu: bool = True,
        force_gpu: bool = False,
    ) -> Iterator[Any]:
        """A context with a new default session. Eagerly, a stand-in whose `run` evaluates."""
        if executing_eagerly() and graph is None:
            yield _EagerSession(self)
            return
        with self._new_session(graph, config, force_gpu) as session:
            yield session

    @contextlib.contextmanager
    def cached_session(
        self,
        graph: Graph | None = None,
        config: protos.ConfigProto | None = None,
        use_gpu: bool = True,
        force_gpu: bool = False,
    ) -> Iterator[Any]:
        """`session`, but the same one throughout the test, so that variables keep their values."""
        if executing_eagerly() and graph is None:
            yield _EagerSession(self)
            return
        graph = graph or get_default_graph()
        if self._cached is None or self._cached[0].graph is not graph:
            self._cached = self._new_session(graph, config, force_gpu), config
            self.addCleanup(self._cached[0].close)
        session, first_config = self._cached
        if config is not None and config != first_config:
            raise ValueError("The cached session has another config: use self.session(config=)")
        with graph.as_default(), session.as_default():
            yield session

    def test_session(
        self,
        graph: Graph | None = None,
        config: protos.ConfigProto | None = None,
        use_gpu: bool = True,
        force_gpu: bool = False,
    ) -> contextlib.AbstractContextManager[Any]:
        """The old name: `session` if a graph is given, or else `cached_session`."""
        if self._testMethodName == "test_session":
            self.skipTest("This is no test, in spite of its name")
        open_session = self.cached_session if graph is None else self.session
        return open_session(graph, config, use_gpu, force_gpu)


class _EagerSession:
    def __init__(self, case: TestCase) -> None:
        self._case = case

    def run(self, fetches: Any, feed_dict: object = None) -> Any:
        if feed_dict:
            raise RuntimeError("Nothing can be fed with eager execution: use a tf.Graph")
        return self._case.evaluate(fetches)
