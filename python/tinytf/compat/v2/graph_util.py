"""Importing a `GraphDef`."""

from tinytf._names import export as _export

_NAMES = """
_core.importer: import_graph_def
"""
_export(globals(), _NAMES)
