# Written by scripts/write_stubs.py.
from tinytf._client.devices import gpu_device_name, is_built_with_cuda, is_built_with_gpu_support, is_built_with_rocm, is_built_with_xla, is_gpu_available
from tinytf._testing.case import TestCase, get_temp_dir, main
__all__ = ['gpu_device_name', 'is_built_with_cuda', 'is_built_with_gpu_support', 'is_built_with_rocm', 'is_built_with_xla', 'is_gpu_available', 'TestCase', 'get_temp_dir', 'main']
