# Written by scripts/write_stubs.py.
from tinytf.config import experimental, optimizer, threading
from tinytf._client.devices import LogicalDevice, PhysicalDevice, get_soft_device_placement, get_visible_devices, list_logical_devices, list_physical_devices, set_soft_device_placement, set_visible_devices
from tinytf._function.traced import functions_run_eagerly as experimental_functions_run_eagerly, run_functions_eagerly as experimental_run_functions_eagerly, functions_run_eagerly, run_functions_eagerly
from tinytf._v2.settings import LogicalDeviceConfiguration, get_logical_device_configuration, set_logical_device_configuration
__all__ = ['experimental', 'optimizer', 'threading', 'LogicalDevice', 'PhysicalDevice', 'get_soft_device_placement', 'get_visible_devices', 'list_logical_devices', 'list_physical_devices', 'set_soft_device_placement', 'set_visible_devices', 'experimental_functions_run_eagerly', 'experimental_run_functions_eagerly', 'functions_run_eagerly', 'run_functions_eagerly', 'LogicalDeviceConfiguration', 'get_logical_device_configuration', 'set_logical_device_configuration']
