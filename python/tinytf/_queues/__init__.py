"""Queues, readers, and the threads that fill them."""
