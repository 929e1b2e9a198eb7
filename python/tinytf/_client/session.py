"""Running a graph."""

from __future__ import annotations

import contextlib
import contextvars
import functools
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tinytf import _native, errors
from tinytf._client import feed_keys, placement
from tinytf._client.conversions import conversion_for
from tinytf._client.feeds import FeedConverter
from tinytf._client.fetch_mappers import Fetches, NotNative
from tinytf._framework import defaults
from tinytf._framework.device_spec import CPU
from tinytf._framework.graph import Graph
from tinytf._framework.scopes import get_default_graph
from tinytf._framework.tensor import Tensor


class _Call:
    """Fetches and fed tensors, planned once."""

    def __init__(self, native: _native.Session, fetches: Fetches, fed: Iterable[Tensor]) -> None:
        self.fetches = fetches
        positions = {tensor: position for position, tensor in enumerate(fed)}
        self.converters = [
            FeedConverter(tensor.name, tensor.dtype, tensor._sizes()) for tensor in positions
        ]
        # A fed string tensor comes back as it was given, str or bytes.
        self.echoes = [
            (result, positions[tensor])
            for tensor, result in fetches.tensors.items()
            if tensor in positions and tensor.dtype.name == "string"
        ]
        self.plan = native.prepare(
            [tensor._endpoint for tensor in positions],
            self.converters,
            [tensor._endpoint for tensor in fetches.tensors],
            [operation._id for operation in fetches.operations],
        )

    def run(
        self, native: _native.Session, values: Sequence[Any], options: Any, run_metadata: Any
    ) -> Any:
        timeout_ms = 0 if options is None else options.timeout_in_ms
        is_traced = run_metadata is not None and options is not None and options.trace_level > 0
        results, timings = native.run(self.plan, values, timeout_ms, is_traced)
        for result, feed in self.echoes:
            results[result] = self.converters[feed](values[feed])[0]
        if is_traced:
            _record_timings(run_metadata, timings)
        return self.fetches.mapper.build(results)


def _record_timings(run_metadata: Any, timings: list[Any]) -> None:
    run_metadata.Clear()
    device = run_metadata.step_stats.dev_stats.add(device=CPU)
    for name, op_type, start, duration, *_ in timings:
        device.node_stats.add(
            node_name=name,
            all_start_micros=round(start * 1e6),
            op_end_rel_micros=round(duration * 1e6),
            all_end_rel_micros=round(duration * 1e6),
            timeline_label=f"{name} = {op_type}()",
        )


def _wants_passes(config: Any) -> bool:
    options = config.graph_options
    is_level_zero = options.optimizer_options.opt_level == options.optimizer_options.L0
    return not (is_level_zero or options.rewrite_options.disable_meta_optimizer)


_running: contextvars.ContextVar[Session] = contextvars.ContextVar("running_session")
# The session whose `PyFunc` called the current Python function.
running_session = _running.get


def _call_python(owner: Any, token: str, arrays: list[Any]) -> list[_native.Value]:
    """`owner` is weak: the collector cannot see a cycle through the native session."""
    function = owner().graph._python_functions.get(token)
    if function is None:
        message = f"The graph has no Python function '{token}': a GraphDef does not store it"
        raise errors.NotFoundError(None, None, message)
    outer = _running.set(owner())
    try:
        return function(arrays)
    finally:
        _running.reset(outer)


class _Closed:
    """Stands in for the native session after `close`, so that its memory is freed."""

    def __getattr__(self, name: str) -> Any:
        raise RuntimeError("Attempted to use a closed Session.")


class Session:
    """Runs `graph`, by default the default one, and holds the values of its variables.

    Any number of threads may run one session at once. `config` is a `ConfigProto`.
    """

    def __init__(
        self, target: str | bytes = "", graph: Graph | None = None, config: Any = None
    ) -> None:
        if not isinstance(target, (str, bytes, type(None))):
            raise TypeError(
                f"target must be a string, not a {type(target).__name__}: use graph= or config="
            )
        if target:
            raise errors.UnimplementedError(
                None, None, f"tinytf runs in one process, so it cannot use target {target!r}"
            )
        if not isinstance(graph, (Graph, type(None))):
            raise TypeError(f"graph must be a tf.Graph, not a {type(graph).__name__}")
        if config is not None and type(config).__name__ != "ConfigProto":
            raise TypeError(f"config must be a tf.ConfigProto, not a {type(config).__name__}")
        self._graph = get_default_graph() if graph is None else graph
        self._config = config
        self._placement = placement.Placement(self._graph, config)
        self._entered: list[contextlib.ExitStack] = []
        # Where each dataset iterator is, by its string handle.
        self._iterator_positions: dict[bytes, Any] = {}
        self._native: Any = _native.Session(
            self._graph._native,
            threads=max((config or placement.defaults).intra_op_parallelism_threads, 0),
            optimize=config is None or _wants_passes(config),
            timeout_ms=0 if config is None else config.operation_timeout_in_ms,
            host=functools.partial(_call_python, weakref.ref(self)),
        )

    @property
    def graph(self) -> Graph:
        """The graph that this session runs."""
        return self._graph

    @property
    def graph_def(self) -> Any:
        """The graph as a `GraphDef`."""
        add_shapes = self._config is not None and self._config.graph_options.infer_shapes
        return self._graph.as_graph_def(add_shapes=add_shapes)

    @property
    def sess_str(self) -> bytes:
        """The target, which is always this process."""
        return b""

    @property
    def _closed(self) -> bool:
        return isinstance(self._native, _Closed)

    def run(
        self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None
    ) -> Any:
        """Compute `fetches`, and return their values in the same structure.

        A fetch is a tensor, an operation (which gives None), a name, a variable, a sparse tensor,
        or any nesting of them. `feed_dict` gives values to tensors. `options` is a `RunOptions`.
        """
        try:
            if options is None:
                result = self._native.run_remembered(fetches, feed_dict)
                if result is not NotImplemented:
                    return result
            return self._plan_and_run(fetches, feed_dict, options, run_metadata)
        except errors.OpError as error:
            self._attach_operation(error)
            raise

    def _attach_operation(self, error: errors.OpError) -> None:
        id = self._graph._native.find(error._node_name or "")
        if id is not None and error.op is None:
            error.op = self._graph._operation(id)

    def _plan(self, fetches: Any, fed: Iterable[Tensor]) -> _Call:
        native, found = self._native, Fetches(self._graph, fetches)
        self._placement.place(found, fed)
        return _Call(native, found, fed)

    def _plan_and_run(self, fetches: Any, feed_dict: Any, options: Any, run_metadata: Any) -> Any:
        if self._graph.version == 0:
            raise RuntimeError(
                "The Session graph is empty. Add operations to the graph before calling run()."
            )
        values = feed_keys.flatten(self._graph, {} if feed_dict is None else feed_dict)
        call = self._plan(fetches, values)
        if feed_dict is None or (type(feed_dict) is dict and len(feed_dict) == len(values)):
            keys = feed_dict or ()
            if not call.echoes and not any(
                isinstance(key, tuple) or conversion_for(key) for key in keys
            ):
                with contextlib.suppress(NotNative):
                    self._native.remember(
                        fetches, feed_dict, call.plan, call.fetches.mapper.template()
                    )
        return call.run(self._native, list(values.values()), options, run_metadata)

    def make_callable(
        self, fetches: Any, feed_list: Sequence[Any] | None = None, accept_options: bool = False
    ) -> Callable[..., Any]:
        """A function that runs `fetches`, with one argument for each item of `feed_list`.

        With `accept_options`, it also takes the keywords `options` and `run_metadata`.
        """
        if not isinstance(feed_list, (list, tuple, type(None))):
            raise TypeError("feed_list must be a list or tuple")
        keys = list(feed_list or ())
        Fetches(self._graph, fetches)

        def run_with_options(*values: Any, options: Any = None, run_metadata: Any = None) -> Any:
            if len(values) != len(keys):
                raise TypeError(f"Expected {len(keys)} feed values, but got {len(values)}")
            return self.run(fetches, dict(zip(keys, values, strict=True)), options, run_metadata)

        return run_with_options if accept_options else lambda *values: run_with_options(*values)

    def list_devices(self) -> list[Any]:
        """The devices, each with `name`, `device_type`, `memory_limit_bytes` and `incarnation`."""
        if self._closed:
            raise RuntimeError("Attempted to use a closed Session.")
        return self._placement.devices()

    def as_default(self) -> contextlib.AbstractContextManager[Session]:
        """A context in which `Tensor.eval` and `Operation.run` use this session."""
        return defaults.pushed(defaults.stacks.sessions, self)

    def close(self) -> None:
        """Free the variables and plans, and cancel runs in progress."""
        native, self._native = self._native, _Closed()
        if not isinstance(native, _Closed):
            native.close()
            self._iterator_positions.clear()

    def __enter__(self) -> Session:
        contexts = contextlib.ExitStack()
        contexts.enter_context(self._graph.as_default())
        contexts.enter_context(self.as_default())
        self._entered.append(contexts)
        return self

    def __exit__(self, *exception: object) -> None:
        self._entered.pop().close()
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError("A Session cannot be pickled: send its Graph, or a Model from tinytf.load")


class InteractiveSession(Session):
    """A session that is the default from its creation until `close`."""

    def __init__(
        self, target: str | bytes = "", graph: Graph | None = None, config: Any = None
    ) -> None:
        super().__init__(target, graph, config)
        # A mistyped device in one line should not spoil the graph for good.
        self._placement.prunes = True
        self._defaults = contextlib.ExitStack()
        self._defaults.enter_context(self.as_default())
        if graph is not None:
            self._defaults.enter_context(graph.as_default())

    def close(self) -> None:
        """Close the session, and stop being the default."""
        super().close()
        self._defaults.close()
