"""Loading a SavedModel into a session."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from tinytf import _native, protos
from tinytf._models.paths import model_path
from tinytf._models.tags import meta_graph_index
from tinytf._paths import local_path
from tinytf._saving.meta_graph import add_to_default_graph
from tinytf._saving.saver import Saver


def maybe_saved_model_directory(export_dir: Any) -> bool:
    """Whether the folder has a `saved_model.pb` or `saved_model.pbtxt`."""
    stem = os.path.join(local_path(export_dir), "saved_model")
    return os.path.isfile(f"{stem}.pb") or os.path.isfile(f"{stem}.pbtxt")


def load(
    sess: Any,
    tags: Iterable[str],
    export_dir: Any,
    import_scope: str | None = None,
    clear_devices: bool = False,
    input_map: Any = None,
) -> Any:
    """Add the meta graph with `tags` to the session's graph, restore it, and run its init op.

    Returns the `MetaGraphDef`. Unlike `tinytf.load`, this puts no limits on what the model does.
    """
    path = model_path(export_dir)
    file = _native.ModelFile(path)
    tag_sets = file.tag_sets()
    if tag_sets is None:
        raise OSError(f"{path} is a frozen GraphDef, not a SavedModel: use tinytf.load")
    index = meta_graph_index(tag_sets, tags)
    restore, assets, init_op = file.startup(index)
    meta = protos.MetaGraphDef.FromString(file.meta_graph(index))
    with sess.graph.as_default():
        scope = add_to_default_graph(meta, clear_devices, import_scope, input_map, Saver.from_proto)
    feeds = {scope + tensor: os.fsencode(asset) for tensor, asset in assets}
    if restore is not None:
        tensor, restore_op, prefix = restore
        sess.run(scope + restore_op, {**feeds, scope + tensor: os.fsencode(prefix)})
    if init_op is not None:
        sess.run(scope + init_op, feeds)
    return meta
