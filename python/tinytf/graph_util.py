"""Rewriting a `GraphDef`."""

from tinytf._framework.importer import import_graph_def
from tinytf._saving.freezing import convert_variables_to_constants
from tinytf._saving.subgraphs import extract_sub_graph, remove_training_nodes

__all__ = [
    "convert_variables_to_constants",
    "extract_sub_graph",
    "import_graph_def",
    "remove_training_nodes",
]
