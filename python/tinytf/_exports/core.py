"""Graphs and sessions."""

from tinytf._alias import alias_as_tensorflow
from tinytf._client.conversions import register_session_run_conversion_functions
from tinytf._client.session import InteractiveSession, Session
from tinytf._framework.composite import (
    IndexedSlices,
    IndexedSlicesValue,
    SparseTensor,
    SparseTensorValue,
)
from tinytf._framework.conversion import (
    constant,
    convert_to_tensor,
    register_tensor_conversion_function,
)
from tinytf._framework.defaults import get_default_session
from tinytf._framework.graph import Graph
from tinytf._framework.graph_keys import GraphKeys
from tinytf._framework.importer import import_graph_def
from tinytf._framework.operation import Operation
from tinytf._framework.scopes import (
    add_to_collection,
    add_to_collections,
    colocate_with,
    container,
    control_dependencies,
    device,
    disable_eager_execution,
    enable_eager_execution,
    executing_eagerly,
    get_collection,
    get_collection_ref,
    get_default_graph,
    init_scope,
    name_scope,
    reset_default_graph,
)
from tinytf._framework.specs import SparseTensorSpec, TensorSpec
from tinytf._framework.tensor import Tensor
from tinytf._ops.placeholders import placeholder, placeholder_with_default, sparse_placeholder

__all__ = [
    "Graph",
    "GraphKeys",
    "IndexedSlices",
    "IndexedSlicesValue",
    "InteractiveSession",
    "Operation",
    "Session",
    "SparseTensor",
    "SparseTensorSpec",
    "SparseTensorValue",
    "Tensor",
    "TensorSpec",
    "add_to_collection",
    "add_to_collections",
    "alias_as_tensorflow",
    "colocate_with",
    "constant",
    "container",
    "control_dependencies",
    "convert_to_tensor",
    "device",
    "disable_eager_execution",
    "enable_eager_execution",
    "executing_eagerly",
    "get_collection",
    "get_collection_ref",
    "get_default_graph",
    "get_default_session",
    "import_graph_def",
    "init_scope",
    "name_scope",
    "placeholder",
    "placeholder_with_default",
    "register_session_run_conversion_functions",
    "register_tensor_conversion_function",
    "reset_default_graph",
    "sparse_placeholder",
]
