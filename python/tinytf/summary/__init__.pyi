# Written by scripts/write_stubs.py.
from tinytf.protos import Event, Summary
from tinytf.summary._ops import histogram, image, merge, merge_all, scalar, text
from tinytf.summary._writer import FileWriter, FileWriterCache
__all__ = ['Event', 'Summary', 'histogram', 'image', 'merge', 'merge_all', 'scalar', 'text', 'FileWriter', 'FileWriterCache']
