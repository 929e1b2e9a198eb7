# Written by scripts/write_stubs.py.
from tinytf._core.importer import import_graph_def
__all__ = ['import_graph_def']
