"""A session's devices, and the check that every node has one."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from tinytf import _native

if TYPE_CHECKING:
    from tinytf._client.fetch_mappers import Fetches
    from tinytf._framework.graph import Graph
    from tinytf._framework.tensor import Tensor


@dataclasses.dataclass
class _Defaults:
    """What `tf.config` has set, for sessions that get no `ConfigProto`."""

    allow_soft_placement: bool = False
    log_device_placement: bool = False
    intra_op_parallelism_threads: int = 0
    inter_op_parallelism_threads: int = 0


defaults = _Defaults()


@dataclasses.dataclass(frozen=True, repr=False)
class _DeviceAttributes:
    """One device of a session. `incarnation` is random, and new for each session."""

    name: str
    device_type: str
    memory_limit_bytes: int
    incarnation: int

    def __repr__(self) -> str:
        return f"_DeviceAttributes({', '.join(map(str, dataclasses.astuple(self)))})"


class Placement:
    """Places each node of a graph once, before the first run after it was added."""

    def __init__(self, graph: Graph, config: Any) -> None:
        settings = defaults if config is None else config
        self._graph = graph
        self._is_soft = settings.allow_soft_placement
        self._logs = settings.log_device_placement
        cpu_count = 1 if config is None else config.device_count.get("CPU", 1)
        self._registry = _native.DeviceRegistry(max(cpu_count, 0))
        # Whether nodes that no run needs are left alone.
        self.prunes = config is not None and config.graph_options.place_pruned_graph
        self._placed_count = 0
        self._placed: set[int] = set()

    def devices(self) -> list[_DeviceAttributes]:
        """The session's devices."""
        return [_DeviceAttributes(*device) for device in self._registry.devices()]

    def place(self, fetches: Fetches, fed: Iterable[Tensor]) -> None:
        """Raise InvalidArgumentError if a node asks for a device that the session lacks."""
        graph, count = self._graph._native, self._graph.version
        if count == self._placed_count:
            return
        if self.prunes:
            feeds = {tensor._endpoint for tensor in fed}
            roots = [tensor.op._id for tensor in fetches.tensors if tensor._endpoint not in feeds]
            roots += [operation._id for operation in fetches.operations]
            ids = [
                id for id in _native.needed_nodes(graph, roots, [*feeds]) if id not in self._placed
            ]
        else:
            ids = list(range(self._placed_count, count))
        for line in self._registry.place(graph, ids, self._is_soft, self._logs):
            print(line)
        if self.prunes:
            self._placed.update(ids)
        else:
            self._placed_count = count
