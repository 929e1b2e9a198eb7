"""Threads that fill queues."""

from tinytf._names import export as _export

_NAMES = """
_queues.runners: QueueRunner add_queue_runner start_queue_runners
"""
_export(globals(), _NAMES)
