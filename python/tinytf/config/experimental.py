"""The older spellings of `tinytf.config`'s names, and the settings of GPUs."""

from tinytf._names import export as _export

_NAMES = """
_client.devices: get_device_details get_memory_growth get_visible_devices list_logical_devices
    list_physical_devices set_memory_growth set_visible_devices
_v2.settings: VirtualDeviceConfiguration=LogicalDeviceConfiguration enable_op_determinism
    enable_tensor_float_32_execution
    get_virtual_device_configuration=get_logical_device_configuration
    set_virtual_device_configuration=set_logical_device_configuration
    tensor_float_32_execution_enabled
"""
_export(globals(), _NAMES)
