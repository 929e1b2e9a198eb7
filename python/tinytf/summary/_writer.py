"""Event files."""

from __future__ import annotations

import itertools
import os
import platform
import threading
import time
from collections.abc import Iterator
from typing import Any, ClassVar

from tinytf import protos
from tinytf._files.local import makedirs
from tinytf._files.records import TFRecordWriter, tf_record_iterator
from tinytf._forking import notify_after_fork
from tinytf._paths import Path, local_path

_file_numbers = itertools.count()


class FileWriter:
    """Appends events to a new file in `logdir`.

    Each event is flushed at once, so `max_queue` and `flush_secs` change nothing.
    """

    def __init__(
        self,
        logdir: Path,
        graph: Any = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        graph_def: Any = None,
        filename_suffix: str | None = None,
        session: Any = None,
    ) -> None:
        self._logdir = os.fsdecode(logdir)
        self._suffix = filename_suffix or ""
        self._lock = threading.RLock()
        self._writer: TFRecordWriter | None = None
        notify_after_fork(self)
        self.reopen()
        if graph is not None or graph_def is not None:
            self.add_graph(graph, graph_def=graph_def)

    def _after_fork(self) -> None:
        """A child writes a file of its own, so that two processes' records never mix."""
        self._lock, self._writer = threading.RLock(), None

    def get_logdir(self) -> str:
        """The folder of the event files."""
        return self._logdir

    def reopen(self) -> None:
        """Start a new file, if the writer is closed."""
        with self._lock:
            if self._writer is None:
                makedirs(self._logdir)
                origin = f"{platform.node()}.{os.getpid()}.{next(_file_numbers):04}"
                name = f"events.out.tfevents.{int(time.time())}.{origin}{self._suffix}"
                self._writer = TFRecordWriter(os.path.join(self._logdir, name))
                self._add(None, file_version="brain.Event:2")

    def add_event(self, event: Any) -> None:
        """Append an `Event`. After `close`, this starts a new file rather than lose it."""
        with self._lock:
            self.reopen()
            assert self._writer is not None
            self._writer.write(event.SerializeToString())
            self._writer.flush()

    def _add(self, step: Any, **content: Any) -> None:
        if hasattr(step, "graph") and not hasattr(step, "numpy"):
            raise TypeError(f"global_step must be a number: run {step!r} first")
        self.add_event(protos.Event(wall_time=time.time(), step=int(step or 0), **content))

    def add_summary(self, summary: Any, global_step: Any = None) -> None:
        """Append a `Summary`, or the bytes that a summary operation gave."""
        if not isinstance(summary, bytes) and not hasattr(summary, "SerializeToString"):
            raise TypeError(f"Expected what a run of a summary gives, not {summary!r:.100}")
        wire = summary if isinstance(summary, bytes) else summary.SerializeToString()
        self._add(global_step, summary=protos.Summary.FromString(wire))

    def add_graph(self, graph: Any, global_step: Any = None, graph_def: Any = None) -> None:
        """Append a `Graph` or `GraphDef`, for TensorBoard to draw."""
        if graph is not None and graph_def is not None:
            raise ValueError("Give either graph or graph_def, not both")
        given = graph_def if graph is None else graph
        message = given.as_graph_def(add_shapes=True) if hasattr(given, "as_graph_def") else given
        self._add(global_step, graph_def=message.SerializeToString())

    def add_run_metadata(self, run_metadata: Any, tag: str, global_step: Any = None) -> None:
        """Append the timings of a traced run."""
        self._add(
            global_step,
            tagged_run_metadata={"tag": tag, "run_metadata": run_metadata.SerializeToString()},
        )

    def flush(self) -> None:
        """Nothing is ever waiting."""

    def close(self) -> None:
        """Close the file."""
        with self._lock:
            writer, self._writer = self._writer, None
            if writer is not None:
                writer.close()

    def __enter__(self) -> FileWriter:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class FileWriterCache:
    """One `FileWriter` for each folder, since TensorBoard follows only a folder's newest file."""

    _writers: ClassVar[dict[str, FileWriter]] = {}
    _lock = threading.Lock()

    @classmethod
    def _after_fork(cls) -> None:
        cls._lock = threading.Lock()

    @classmethod
    def get(cls, logdir: Path) -> FileWriter:
        """The folder's writer."""
        folder = os.path.abspath(local_path(logdir))
        with cls._lock:
            if folder not in cls._writers:
                cls._writers[folder] = FileWriter(folder)
            return cls._writers[folder]

    @classmethod
    def clear(cls) -> None:
        """Close and forget the writers."""
        with cls._lock:
            while cls._writers:
                cls._writers.popitem()[1].close()


notify_after_fork(FileWriterCache)


def summary_iterator(path: Path) -> Iterator[Any]:
    """The `Event`s of an event file."""
    return map(protos.Event.FromString, tf_record_iterator(path))
