"""Test cases, and what this build can run on."""

from tinytf._names import export as _export

_NAMES = """
_client.devices: gpu_device_name is_built_with_cuda is_built_with_gpu_support is_built_with_rocm
    is_built_with_xla is_gpu_available
_testing.case: TestCase get_temp_dir main
"""
_export(globals(), _NAMES)
