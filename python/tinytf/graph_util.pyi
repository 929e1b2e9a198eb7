# Written by scripts/write_stubs.py.
from tinytf._core.importer import import_graph_def
from tinytf._saving.freezing import convert_variables_to_constants
from tinytf._saving.subgraphs import extract_sub_graph, remove_training_nodes
__all__ = ['import_graph_def', 'convert_variables_to_constants', 'extract_sub_graph', 'remove_training_nodes']
