# Written by scripts/write_stubs.py.
from tinytf._queues.runners import QueueRunner, add_queue_runner, start_queue_runners
__all__ = ['QueueRunner', 'add_queue_runner', 'start_queue_runners']
