"""Summaries that go straight to the thread's default writer."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tinytf import dtypes, protos
from tinytf._core.scopes import current_context, refuse_in_function
from tinytf._image.codecs import encode_png
from tinytf._image.color import convert_image_dtype
from tinytf._ops.arguments import Name
from tinytf._paths import Path
from tinytf._values.tensor_util import make_tensor_proto
from tinytf.summary._writer import FileWriter

_DEFAULT_BUCKETS = 30


class _Defaults(threading.local):
    writer: SummaryWriter | None = None
    step: Any = None
    condition: Any = True


_defaults = _Defaults()


@contextlib.contextmanager
def _with_defaults(**values: object) -> Iterator[None]:
    outer = {name: getattr(_defaults, name) for name in values}
    vars(_defaults).update(values)
    try:
        yield
    finally:
        vars(_defaults).update(outer)


class SummaryWriter:
    """Where summaries go: an event file, or nowhere."""

    def __init__(self, events: FileWriter | None) -> None:
        self._events = events

    @contextlib.contextmanager
    def as_default(self, step: Any = None) -> Iterator[SummaryWriter]:
        """A context whose summaries come here; at `step`, unless they give their own."""
        with _with_defaults(writer=self, step=_defaults.step if step is None else step):
            yield self

    def set_as_default(self, step: Any = None) -> None:
        """Send this thread's summaries here from now on."""
        _defaults.writer, _defaults.step = self, _defaults.step if step is None else step

    def flush(self) -> None:
        """Nothing is ever waiting."""

    def close(self) -> None:
        """Close the file."""
        if self._events:
            self._events.close()


def create_file_writer(
    logdir: Path,
    max_queue: int | None = None,
    flush_millis: int | None = None,
    filename_suffix: str | None = None,
    name: Name = None,
) -> SummaryWriter:
    """A writer of a new event file in `logdir`. Each event is flushed at once."""
    return SummaryWriter(FileWriter(logdir, filename_suffix=filename_suffix or ".v2"))


def create_noop_writer() -> SummaryWriter:
    """A writer that drops all."""
    return SummaryWriter(None)


def flush(writer: SummaryWriter | None = None, name: Name = None) -> None:
    """Nothing is ever waiting."""


def record_if(condition: Any) -> contextlib.AbstractContextManager[None]:
    """A context whose summaries are written only if a bool, or a function of nothing, says so."""
    return _with_defaults(condition=condition)


def should_record_summaries() -> bool:
    """Whether a summary would be written now."""
    condition = _defaults.condition
    return bool(_defaults.writer and (condition() if callable(condition) else condition))


def _write(name: str, plugin: str, value: Callable[[], Any], step: Any, description: Name) -> bool:
    refuse_in_function("write a summary")
    events = _defaults.writer and _defaults.writer._events
    if not (events and should_record_summaries()):
        return False
    step = _defaults.step if step is None else step
    if step is None:
        raise ValueError(f"The summary {name!r} needs a step: pass `step` to it, or to as_default")
    entry = protos.Summary.Value(
        tag=current_context()._state.prefix + name,
        metadata={"plugin_data": {"plugin_name": plugin}, "summary_description": description},
        tensor=make_tensor_proto(value()),
    )
    events.add_summary(protos.Summary(value=[entry]), int(np.asarray(step)))
    return True


def scalar(name: str, data: Any, step: Any = None, description: Name = None) -> bool:
    """Write one number. Returns whether there was a writer."""
    return _write(
        name, "scalars", lambda: np.asarray(data, np.float32).reshape(()), step, description
    )


def text(name: str, data: Any, step: Any = None, description: Name = None) -> bool:
    """Write strings, which TensorBoard shows as Markdown."""
    return _write(name, "text", lambda: np.asarray(data, object), step, description)


def histogram(
    name: str, data: Any, step: Any = None, buckets: int | None = None, description: Name = None
) -> bool:
    """Write the counts of `data` in equal buckets."""

    def rows() -> np.ndarray:
        counts, edges = np.histogram(np.asarray(data, float), buckets or _DEFAULT_BUCKETS)
        return np.stack([edges[:-1], edges[1:], counts], 1)

    return _write(name, "histograms", rows, step, description)


def image(
    name: str, data: Any, step: Any = None, max_outputs: int = 3, description: Name = None
) -> bool:
    """Write the first images of a batch. Floats are clipped to [0, 1]."""

    def files() -> np.ndarray:
        pixels: np.ndarray = np.asarray(
            convert_image_dtype(data[:max_outputs], dtypes.uint8, saturate=True)
        )
        _, height, width, _ = pixels.shape
        encoded = [np.asarray(encode_png(picture)).item() for picture in pixels]
        return np.array([b"%d" % width, b"%d" % height, *encoded], object)

    return _write(name, "images", files, step, description)
