"""The older spellings of `tinytf.config`'s names."""

from tinytf._names import export as _export

_NAMES = """
_client.devices: get_device_details get_memory_growth get_visible_devices list_logical_devices
    list_physical_devices set_memory_growth set_visible_devices
"""
_export(globals(), _NAMES)
