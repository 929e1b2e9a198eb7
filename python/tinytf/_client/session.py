"""Running a graph."""

from __future__ import annotations

import contextlib
import contextvars
import functools
import weakref
from collections.abc import Callable, Collection, Sequence
from typing import Any, NoReturn, cast

import numpy as np

from tinytf import _modes, _names, _native, dtypes, errors, protos
from tinytf._client import feed_keys, placement, queue_room
from tinytf._client.conversions import conversion_for
from tinytf._client.fetch_mappers import Fetches, NotNative
from tinytf._core import defaults
from tinytf._core.graph import Graph
from tinytf._core.operation import Operation
from tinytf._core.scopes import get_default_graph
from tinytf._core.tensor import Tensor
from tinytf._core.tracing import converter_for
from tinytf._values.device_spec import CPU, DeviceAttributes
from tinytf._values.likes import Feeds


def _record_timings(metadata: protos.RunMetadata, rows: list[_native._ProfileRow]) -> None:
    metadata.Clear()
    add = functools.cache(lambda device: metadata.step_stats.dev_stats.add(device=device))
    add(min((row[-1] for row in rows), default=CPU))
    for name, op_type, start, duration, _, _, device in rows:
        add(device).node_stats.add(
            node_name=name,
            all_start_micros=round(start * 1e6),
            op_end_rel_micros=round(duration * 1e6),
            all_end_rel_micros=round(duration * 1e6),
            timeline_label=f"{name} = {op_type}()",
        )


def _wants_passes(config: protos.ConfigProto) -> bool:
    options = config.graph_options
    is_level_zero = options.optimizer_options.opt_level == options.optimizer_options.L0
    return not (is_level_zero or options.rewrite_options.disable_meta_optimizer)


_running: contextvars.ContextVar[Session] = contextvars.ContextVar("running_session")
# The session whose `PyFunc` called the current Python function.
running_session = _running.get


def _call_python(owner: Any, token: str, arrays: list[np.ndarray]) -> list[_native.Value]:
    """`owner` is weak: the collector cannot see a cycle through the native session."""
    if token.startswith("queue:"):
        serve: Any = _names.find("tinytf._queues.host", "serve")
        return serve(token, arrays, owner())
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
        self,
        target: str | bytes = "",
        graph: Graph | None = None,
        config: protos.ConfigProto | None = None,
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
        # The functions that datasets have called.
        self._functions: dict[object, _native.Function] = {}
        # What higher layers keep for the session, such as its queues. Each has a `close`.
        self._host_state: dict[str, Any] = {}
        self._native = _native.Session(
            self._graph._native,
            self._placement.registry,
            threads=max((config or _modes).intra_op_parallelism_threads, 0),
            optimize=config is None or _wants_passes(config),
            timeout_ms=0 if config is None else config.operation_timeout_in_ms,
            host=functools.partial(_call_python, weakref.ref(self)),
        )

    @property
    def graph(self) -> Graph:
        """The graph that this session runs."""
        return self._graph

    @property
    def graph_def(self) -> protos.GraphDef:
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
        self,
        fetches: object,
        feed_dict: Feeds = None,
        options: protos.RunOptions | None = None,
        run_metadata: protos.RunMetadata | None = None,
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

    def _function(
        self,
        parameters: Collection[Tensor],
        results: Collection[Tensor],
        effects: Collection[Operation] = (),
    ) -> _native.Function:
        """The part of the graph that computes `results` from `parameters`."""
        native = self._native
        self._placement.place(results, effects, parameters)
        return native.function(
            [tensor._endpoint for tensor in parameters],
            [*map(converter_for, parameters)],
            [tensor._endpoint for tensor in results],
            [operation._id for operation in effects],
        )

    def _plan_and_run(
        self,
        fetches: object,
        feed_dict: Feeds,
        options: protos.RunOptions | None,
        metadata: protos.RunMetadata | None,
    ) -> Any:
        native = self._native
        if self._graph.version == 0:
            raise RuntimeError(
                "The Session graph is empty. Add operations to the graph before calling run()."
            )
        values = feed_keys.flatten(self._graph, {} if feed_dict is None else feed_dict)
        found = Fetches(self._graph, fetches)
        function = self._function(values, found.tensors, found.operations)
        # A fed string tensor comes back as it was given, str or bytes.
        echoes = [
            tensor for tensor in found.tensors if tensor in values and tensor.dtype is dtypes.string
        ]
        room = None
        if self._host_state and found.operations:
            targets = [*found.operations, *(tensor.op for tensor in found.tensors)]
            room = queue_room.room_freed_by(targets, values)
        if feed_dict is None or (type(feed_dict) is dict and len(feed_dict) == len(values)):
            keys = feed_dict or ()
            if not (echoes or room) and not any(
                isinstance(key, tuple) or conversion_for(key) for key in keys
            ):
                with contextlib.suppress(NotNative):
                    native.remember(fetches, feed_dict, function, found.mapper.template())
        timeout_ms, level = (
            (0, 0) if options is None else (options.timeout_in_ms, options.trace_level)
        )
        outer_room = queue_room.extra_room.set(room or {})
        try:
            results, rows = function.run(
                [*values.values()], timeout_ms, level > 0 and metadata is not None
            )
        finally:
            queue_room.extra_room.reset(outer_room)
        for tensor in echoes:
            results[found.tensors[tensor]] = converter_for(tensor)(values[tensor])[0]
        if level > 0 and metadata is not None:
            _record_timings(metadata, rows)
        return found.mapper.build(results)

    def make_callable(
        self,
        fetches: object,
        feed_list: Sequence[object] | None = None,
        accept_options: bool = False,
    ) -> Callable[..., Any]:
        """A function that runs `fetches`, with one argument for each item of `feed_list`.

        With `accept_options`, it also takes the keywords `options` and `run_metadata`.
        """
        if not isinstance(feed_list, (list, tuple, type(None))):
            raise TypeError("feed_list must be a list or tuple")
        keys = list(feed_list or ())
        Fetches(self._graph, fetches)

        def run_with_options(*values: object, options: Any = None, run_metadata: Any = None) -> Any:
            if len(values) != len(keys):
                raise TypeError(f"Expected {len(keys)} feed values, but got {len(values)}")
            return self.run(fetches, dict(zip(keys, values, strict=True)), options, run_metadata)

        return run_with_options if accept_options else lambda *values: run_with_options(*values)

    def list_devices(self) -> list[DeviceAttributes]:
        """The devices, each with `name`, `device_type`, `memory_limit_bytes` and `incarnation`."""
        if self._closed:
            raise RuntimeError("Attempted to use a closed Session.")
        return self._placement.devices()

    def as_default(self) -> contextlib.AbstractContextManager[Session]:
        """A context in which `Tensor.eval` and `Operation.run` use this session."""
        return defaults.pushed(defaults.stacks.sessions, self)

    def close(self) -> None:
        """Free the variables and plans, and cancel runs in progress."""
        native, self._native = self._native, cast(_native.Session, _Closed())
        if not isinstance(native, _Closed):
            native.close()
            while self._host_state:
                self._host_state.popitem()[1].close()
            self._iterator_positions.clear()
            self._functions.clear()

    def __enter__(self) -> Session:
        contexts = contextlib.ExitStack()
        contexts.enter_context(self._graph.as_default())
        contexts.enter_context(self.as_default())
        self._entered.append(contexts)
        return self

    def __exit__(self, *exception: object) -> None:
        self._entered.pop().close()
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("A Session cannot be pickled: send its Graph, or a Model from tinytf.load")


class InteractiveSession(Session):
    """A session that is the default from its creation until `close`."""

    def __init__(
        self,
        target: str | bytes = "",
        graph: Graph | None = None,
        config: protos.ConfigProto | None = None,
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
