"""Queues of tensors."""

from tinytf._names import export as _export

_NAMES = """
_queues.queues: FIFOQueue PaddingFIFOQueue PriorityQueue QueueBase RandomShuffleQueue
"""
_export(globals(), _NAMES)
