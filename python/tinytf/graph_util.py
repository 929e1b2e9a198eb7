"""Rewriting a `GraphDef`."""

from tinytf._names import export as _export

_NAMES = """
_core.importer: import_graph_def
_saving.freezing: convert_variables_to_constants
_saving.subgraphs: extract_sub_graph remove_training_nodes
"""
_export(globals(), _NAMES)
