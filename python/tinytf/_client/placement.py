"""A session's devices, and the check that every node has one."""

from __future__ import annotations

from collections.abc import Iterable

from tinytf import _modes, _native, protos
from tinytf._core.graph import Graph
from tinytf._core.operation import Operation
from tinytf._core.tensor import Tensor
from tinytf._values.device_spec import DeviceAttributes


class Placement:
    """Places each node of a graph once, before the first run after it was added."""

    def __init__(self, graph: Graph, config: protos.ConfigProto | None) -> None:
        settings = _modes if config is None else config
        self._graph = graph
        self._is_soft = settings.allow_soft_placement
        self._logs = settings.log_device_placement
        cpu_count = 1 if config is None else config.device_count.get("CPU", 1)
        self.registry = _native.DeviceRegistry(max(cpu_count, 0))
        # Whether nodes that no run needs are left alone.
        self.prunes = config is not None and config.graph_options.place_pruned_graph
        self._placed_count = 0
        self._placed: set[int] = set()

    def devices(self) -> list[DeviceAttributes]:
        """The session's devices."""
        return [DeviceAttributes(*device) for device in self.registry.devices()]

    def place(
        self, fetched: Iterable[Tensor], targets: Iterable[Operation], fed: Iterable[Tensor]
    ) -> None:
        """Raise InvalidArgumentError if a node asks for a device that the session lacks."""
        graph, count = self._graph._native, self._graph.version
        if count == self._placed_count:
            return
        if self.prunes:
            feeds = {tensor._endpoint for tensor in fed}
            roots = [tensor.op._id for tensor in fetched if tensor._endpoint not in feeds]
            roots += [operation._id for operation in targets]
            ids = [
                id for id in _native.needed_nodes(graph, roots, [*feeds]) if id not in self._placed
            ]
        else:
            ids = list(range(self._placed_count, count))
        for line in self.registry.place(graph, ids, self._is_soft, self._logs):
            print(line)
        if self.prunes:
            self._placed.update(ids)
        else:
            self._placed_count = count
