"""The process's devices, and the settings of sessions that get no `ConfigProto`."""

from tinytf._names import export as _export

_NAMES = """
modules: experimental threading
_client.devices: LogicalDevice PhysicalDevice get_soft_device_placement get_visible_devices
    list_logical_devices list_physical_devices set_soft_device_placement set_visible_devices
"""
_export(globals(), _NAMES)
