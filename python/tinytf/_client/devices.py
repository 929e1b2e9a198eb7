"""The process's devices and default settings, as `tf.config` and `tf.test` offer them."""

from __future__ import annotations

import operator
from typing import Any, NamedTuple, NoReturn

from tinytf import _modes, _native
from tinytf._values.device_spec import DeviceSpec


class PhysicalDevice(NamedTuple):
    """A piece of hardware."""

    name: str
    device_type: str


class LogicalDevice(NamedTuple):
    """A device that `tf.device` can name."""

    name: str
    device_type: str


def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    """The devices that run ops; only those of `device_type`, if given."""
    return [
        LogicalDevice(f"/device:{kind}:{DeviceSpec.from_string(name).device_index}", kind)
        for name, kind, *_ in _native.DeviceRegistry(1).devices()
        if device_type in (None, kind)
    ]


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The hardware that tinytf can use; only that of `device_type`, if given."""
    return [
        PhysicalDevice(name.replace("/device", "/physical_device"), kind)
        for name, kind in list_logical_devices(device_type)
    ]


def get_visible_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The same as `list_physical_devices`, since the CPU cannot be hidden."""
    return list_physical_devices(device_type)


def _check_known(device: object) -> None:
    if device not in list_physical_devices():
        raise ValueError(f"Unrecognized device {device!r}: see tf.config.list_physical_devices()")


def set_visible_devices(
    devices: PhysicalDevice | list[PhysicalDevice], device_type: str | None = None
) -> None:
    """Choose the devices to use. Hiding GPUs is allowed; hiding the CPU is not."""
    devices = devices if isinstance(devices, list) else [devices]
    for device in devices:
        _check_known(device)
    if not devices and device_type in (None, "CPU"):
        raise ValueError("The CPU runs every op, so it cannot be hidden: pass device_type='GPU'")


def get_device_details(device: PhysicalDevice) -> dict[str, Any]:
    """More about a device. For a CPU there is nothing."""
    _check_known(device)
    return {}


def get_memory_growth(device: PhysicalDevice) -> None:
    """None: only a GPU has this setting."""
    _check_known(device)


def set_memory_growth(device: PhysicalDevice, enable: bool) -> NoReturn:
    """Raise ValueError: only a GPU has this setting."""
    _check_known(device)
    raise ValueError(f"Cannot set memory growth on {device.name}, which is no GPU")


def get_soft_device_placement() -> bool:
    """Whether sessions without a config run a node elsewhere if its device is absent."""
    return _modes.allow_soft_placement


def set_soft_device_placement(enabled: bool) -> None:
    """Set `allow_soft_placement` for later sessions without a config."""
    _modes.allow_soft_placement = bool(enabled)


def get_log_device_placement() -> bool:
    """Whether sessions without a config print each node's device."""
    return _modes.log_device_placement


def set_log_device_placement(enabled: bool) -> None:
    """Set `log_device_placement` for later sessions without a config."""
    _modes.log_device_placement = bool(enabled)


def get_intra_op_parallelism_threads() -> int:
    """The threads that one op may use in sessions without a config; 0 for all."""
    return _modes.intra_op_parallelism_threads


def set_intra_op_parallelism_threads(num_threads: int) -> None:
    """Limit the threads that one op may use in later sessions without a config."""
    _modes.intra_op_parallelism_threads = operator.index(num_threads)


def get_inter_op_parallelism_threads() -> int:
    """The most ops that one run may execute at once; 0 for no limit."""
    return _modes.inter_op_parallelism_threads


def set_inter_op_parallelism_threads(num_threads: int) -> None:
    """Limit the ops that one run executes at once. It executes one, which meets any limit."""
    _modes.inter_op_parallelism_threads = operator.index(num_threads)


def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: object = None) -> bool:
    """Whether a GPU can run ops."""
    return bool(list_logical_devices("GPU"))


def gpu_device_name() -> str:
    """The name of the first GPU, or an empty string."""
    return next((device.name for device in list_logical_devices("GPU")), "")


def is_built_with_gpu_support() -> bool:
    """False: tinytf's kernels are for CPUs."""
    return False


def is_built_with_xla() -> bool:
    """False: tinytf has passes of its own."""
    return False


is_built_with_cuda = is_built_with_rocm = is_built_with_gpu_support
