"""Device names in parts, and how nested device scopes combine."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

from tinytf import _native, _pickles

CPU = "/job:localhost/replica:0/task:0/device:CPU:0"
_FIELDS: dict[str, Callable[[Any], Any]] = {
    "job": str,
    "replica": int,
    "task": int,
    "device_type": lambda kind: kind.upper() if kind in ("cpu", "gpu") else str(kind),
    "device_index": int,
}


class DeviceSpec:
    """The parts of a name such as `/job:worker/device:CPU:0`. Any part may be None."""

    __slots__ = tuple(_FIELDS)

    def __init__(
        self,
        job: str | None = None,
        replica: int | None = None,
        task: int | None = None,
        device_type: str | None = None,
        device_index: int | None = None,
    ) -> None:
        self.job, self.replica, self.task = job, replica, task
        self.device_type, self.device_index = device_type, device_index

    def __setattr__(self, name: str, value: Any) -> None:
        is_part = value is not None and name in _FIELDS
        super().__setattr__(name, _FIELDS[name](value) if is_part else value)

    def _parts(self) -> Any:
        return self.job, self.replica, self.task, self.device_type, self.device_index

    @classmethod
    def from_string(cls, spec: str | None) -> DeviceSpec:
        """The spec of a full, partial or legacy name."""
        return cls(*_native.parse_device_name(spec or ""))

    def parse_from_string(self, spec: str | None) -> DeviceSpec:
        """Replace every part by those of a name, and return this spec."""
        for field, value in zip(_FIELDS, _native.parse_device_name(spec or ""), strict=True):
            setattr(self, field, value)
        return self

    def to_string(self) -> str:
        """The canonical name."""
        return _native.format_device_name(self._parts())

    def merge_from(self, dev: DeviceSpec) -> None:
        """Take every part that `dev` has."""
        for field in _FIELDS:
            if getattr(dev, field) is not None:
                setattr(self, field, getattr(dev, field))

    def make_merged_spec(self, dev: DeviceSpec) -> DeviceSpec:
        """A spec with the parts of `dev`, and this one's where it has none."""
        merged = self.replace()
        merged.merge_from(dev)
        return merged

    def replace(self, **kwargs: Any) -> DeviceSpec:
        """A copy with some parts changed."""
        return type(self)(**dict(zip(_FIELDS, self._parts(), strict=True)) | kwargs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DeviceSpec) and self.to_string() == other.to_string()

    def __hash__(self) -> int:
        return hash(self.to_string())

    def __reduce__(self) -> tuple[Any, ...]:
        return _pickles.restore, ("DeviceSpec", *self._parts())

    def __repr__(self) -> str:
        parts = ", ".join(f"{field}={getattr(self, field)}" for field in _FIELDS)
        return f"<DeviceSpec({parts})>"


def scope_entry(device: Any) -> Any:
    """What a device scope keeps of its argument: None, a function or a canonical name."""
    if device is None or callable(device):
        return device
    if isinstance(device, DeviceSpec):
        return device.to_string()
    if not isinstance(device, str):
        raise TypeError(
            f"A device is a name, a DeviceSpec, a function or None, not a {type(device).__name__}: "
            "for a listed device, pass its `name`"
        )
    return merge_names(device, "")


@functools.lru_cache(256)
def merge_names(outer: str, inner: str) -> str:
    """The name with the parts of `inner`, and those of `outer` where it has none."""
    return DeviceSpec.from_string(outer).make_merged_spec(DeviceSpec.from_string(inner)).to_string()


@dataclasses.dataclass(frozen=True, repr=False)
class DeviceAttributes:
    """One device of a session. `incarnation` is random, and new for each session."""

    name: str
    device_type: str
    memory_limit_bytes: int
    incarnation: int

    def __repr__(self) -> str:
        return f"_DeviceAttributes({', '.join(map(str, dataclasses.astuple(self)))})"
