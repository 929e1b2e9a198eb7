"""Training and saving."""

import typing as _typing

from tinytf import protos as _protos
from tinytf._saving.checkpoint_reader import (
    NewCheckpointReader,
    list_variables,
    load_checkpoint,
    load_variable,
)
from tinytf._saving.checkpoint_state import (
    checkpoint_exists,
    generate_checkpoint_state_proto,
    get_checkpoint_state,
    latest_checkpoint,
    remove_checkpoint,
    update_checkpoint_state,
)
from tinytf._saving.message_files import write_graph
from tinytf._saving.meta_graph import export_meta_graph
from tinytf._saving.object_checkpoint import Checkpoint
from tinytf._saving.saver import Saver, import_meta_graph
from tinytf._saving.warm_start import init_from_checkpoint

__all__ = [
    "Checkpoint",
    "NewCheckpointReader",
    "Saver",
    "checkpoint_exists",
    "export_meta_graph",
    "generate_checkpoint_state_proto",
    "get_checkpoint_state",
    "import_meta_graph",
    "init_from_checkpoint",
    "latest_checkpoint",
    "list_variables",
    "load_checkpoint",
    "load_variable",
    "remove_checkpoint",
    "update_checkpoint_state",
    "write_graph",
]

# Looked up on first use, since they import protobuf.
_MESSAGES = (
    *("BytesList", "Example", "Feature", "FeatureList", "FeatureLists", "Features", "FloatList"),
    *("Int64List", "SaverDef", "SequenceExample"),
)


def __getattr__(name: str) -> _typing.Any:
    if name in _MESSAGES:
        return getattr(_protos, name)
    raise AttributeError(f"module 'tinytf.train' has no attribute {name!r}")
