"""The process's devices, and the settings of sessions that get no `ConfigProto`."""

from tinytf._names import export as _export

_NAMES = """
modules: experimental optimizer threading
_client.devices: LogicalDevice PhysicalDevice get_soft_device_placement get_visible_devices
    list_logical_devices list_physical_devices set_soft_device_placement set_visible_devices
_function.traced: experimental_functions_run_eagerly=functions_run_eagerly
    experimental_run_functions_eagerly=run_functions_eagerly functions_run_eagerly
    run_functions_eagerly
_v2.settings: LogicalDeviceConfiguration get_logical_device_configuration
    set_logical_device_configuration
"""
_export(globals(), _NAMES)
