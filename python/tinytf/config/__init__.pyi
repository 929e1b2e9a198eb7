# Written by scripts/write_stubs.py.
from tinytf.config import experimental, threading
from tinytf._client.devices import LogicalDevice, PhysicalDevice, get_soft_device_placement, get_visible_devices, list_logical_devices, list_physical_devices, set_soft_device_placement, set_visible_devices
__all__ = ['experimental', 'threading', 'LogicalDevice', 'PhysicalDevice', 'get_soft_device_placement', 'get_visible_devices', 'list_logical_devices', 'list_physical_devices', 'set_soft_device_placement', 'set_visible_devices']
