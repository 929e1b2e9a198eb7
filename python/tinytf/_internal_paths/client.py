"""`timeline` and `device_lib`."""

from __future__ import annotations

import dataclasses
import json
import re

from tinytf import protos
from tinytf._client.session import Session
from tinytf._core.graph import Graph


class Timeline:
    """The timings of a traced run, from `RunMetadata.step_stats`."""

    def __init__(self, step_stats: protos.StepStats, graph: Graph | None = None) -> None:
        self._step_stats = step_stats

    def generate_chrome_trace_format(
        self, show_dataflow: bool = True, show_memory: bool = False, op_time: str = "schedule"
    ) -> str:
        """JSON for a trace viewer, with a process for each device and an event for each kernel.

        A trace holds times only, so there are no arrows and no memory to show.
        """
        events: list[dict[str, object]] = []
        for process, device in enumerate(self._step_stats.dev_stats):
            title = {"name": f"{device.device} Compute"}
            events.append({"ph": "M", "name": "process_name", "pid": process, "args": title})
            for node in device.node_stats:
                label = re.search(r" = (\w+)\(", node.timeline_label)
                op_type = label[1] if label else node.node_name
                times = {"ts": node.all_start_micros, "dur": node.all_end_rel_micros}
                place = {"ph": "X", "cat": "Op", "pid": process, "tid": 0}
                details = {"name": node.node_name, "op": op_type}
                events.append({**place, "name": op_type, **times, "args": details})
        return json.dumps({"traceEvents": events}, indent=1)


def list_local_devices(session_config: protos.ConfigProto | None = None) -> list[object]:
    """The devices that a session with this config has, by their short names."""
    with Session(graph=Graph(), config=session_config) as session:
        return [
            dataclasses.replace(device, name=device.name[device.name.index("/device:") :])
            for device in session.list_devices()
        ]
