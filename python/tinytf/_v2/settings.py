"""Settings of TensorFlow's compilers and GPUs, which programs set as they start.

tinytf has neither, and its results never depend on threads or timing, so these change no answer.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from tinytf._client.devices import _check_known

_optimizer_options: dict[str, Any] = {}


class LogicalDeviceConfiguration(NamedTuple):
    """A share of a GPU."""

    memory_limit: float | None = None
    experimental_priority: int | None = None
    experimental_device_ordinal: int | None = None


def set_logical_device_configuration(device: Any, logical_devices: Any) -> None:
    """Raise ValueError: only a GPU can be split."""
    _check_known(device)
    raise ValueError(f"Cannot split {device.name}, which is no GPU: see ConfigProto.device_count")


def get_logical_device_configuration(device: Any) -> None:
    """None: no device is split."""
    _check_known(device)


def enable_op_determinism() -> None:
    """Accepted: ops always give the same results for the same inputs and seeds."""


def enable_tensor_float_32_execution(enabled: bool) -> None:
    """Accepted: only GPUs have that format."""


def tensor_float_32_execution_enabled() -> bool:
    """False: products use all of float32's digits."""
    return False


def set_jit(enabled: bool | str) -> None:
    """Accepted: tinytf fuses ops whatever this says."""


def get_jit() -> str:
    """Empty, since there is no XLA."""
    return ""


def set_experimental_options(options: Mapping[str, Any]) -> None:
    """Accepts Grappler's options. `TINYTF_PASSES` controls tinytf's passes."""
    _optimizer_options.update(options)


def get_experimental_options() -> dict[str, Any]:
    """The options that were set."""
    return dict(_optimizer_options)


def set_verbosity(level: int, alsologtostdout: bool = False) -> None:
    """Accepted: there is no AutoGraph that could log."""


def do_not_convert(func: Callable[..., Any] | None = None) -> Callable[..., Any]:
    """A decorator that leaves a function as it is, as tinytf always does."""
    return do_not_convert if func is None else func


def disable_traceback_filtering() -> None:
    """Accepted: tracebacks are always whole."""


def get_build_info() -> dict[str, bool]:
    """The accelerators that this build has."""
    return dict.fromkeys(["is_cuda_build", "is_rocm_build", "is_tensorrt_build"], False)
