"""The thread counts of sessions that get no `ConfigProto`."""

from tinytf._names import export as _export

_NAMES = """
_client.devices: get_inter_op_parallelism_threads get_intra_op_parallelism_threads
    set_inter_op_parallelism_threads set_intra_op_parallelism_threads
"""
_export(globals(), _NAMES)
