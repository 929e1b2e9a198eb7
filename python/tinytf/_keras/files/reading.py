"""Telling the formats apart, by content and never by name."""

from __future__ import annotations

import os
import stat
from typing import Any

from tinytf import errors
from tinytf._keras.files import eras, opening
from tinytf._keras.files.by_attribute import ByAttribute
from tinytf._keras.files.by_order import ByOrder, is_by_order
from tinytf._keras.files.opening import BadFile, MissingFile
from tinytf._keras.files.stored import Stored
from tinytf._models.paths import model_path
from tinytf._names import find


def _checkpoint(kind: str, name: str, *arguments: str) -> Stored:
    """These formats need protobuf, which is slow to import."""
    try:
        return find("tinytf._keras.files.checkpoints", kind)(*arguments)
    except errors.OpError as error:
        raise BadFile(f"{name} is damaged or incomplete: {error.message}") from None


def _from_hdf5(file: Any, name: str, size: int) -> Stored:
    with opening.opened_hdf5(file, name, size) as opened:
        if is_by_order(opened):
            return ByOrder(opened)
        if not any("vars" in path for path in [*opened.datasets, *opened.root]):
            raise BadFile(
                f"{name} is HDF5, but Keras did not write it: it has {[*opened.root][:9]}"
            )
        stored = ByAttribute(name)
        stored.add_weights(opened)
        return stored


def _from_members(members: dict[str, bytes], name: str) -> Stored:
    if "config.json" not in members:
        raise BadFile(
            f"{name} is a zip archive, but no .keras file: unpack it. It has {[*members][:9]}"
        )
    if "model.weights.h5" not in members:
        raise BadFile(
            f"{name} has an architecture, but no weights in model.weights.h5: give its "
            "config.json to keras.models.model_from_json"
        )
    stored, text = ByAttribute(name), members["config.json"]
    metadata = opening.parsed(members.get("metadata.json", "{}"), name)
    stored.config = opening.parsed(text, name)
    version = metadata.get("keras_version") if isinstance(metadata, dict) else None
    stored.dialect = eras.dialect_of(version, text.decode(errors="replace"))
    with opening.in_memory(members["model.weights.h5"], name) as opened:
        stored.add_weights(opened)
    stored.add_assets(members)
    return stored


def _from_shards(index: Any, path: str) -> Stored:
    """The files that a `.weights.json` lists, which lie beside it."""
    stored, listed = ByAttribute(path), index["weight_map"].values()
    for name in dict.fromkeys(
        name for it in listed for name in ([it] if isinstance(it, str) else it)
    ):
        shard = os.path.join(os.path.dirname(path), os.path.basename(name))
        with (
            open(shard, "rb") as file,
            opening.opened_hdf5(file, shard, opening.size_of(file)) as opened,
        ):
            stored.add_weights(opened)
    return stored


def _from_file(file: Any, name: str) -> Stored:
    size = opening.size_of(file)
    file.seek(0)
    head = file.read(4096)
    if head.startswith(opening.ZIP_MAGIC):
        return _from_members(opening.members_of(file, name), name)
    if head.startswith(opening.HDF5_MAGIC):
        return _from_hdf5(file, name, size)
    if b'"weight_map"' in head:
        file.seek(0)
        return _from_shards(opening.parsed(file.read(), name), name)
    raise opening.refuse_other(name, head)


def read(source: Any) -> Stored:
    """The content of a path, a binary file or an open HDF5 file."""
    if hasattr(source, "read"):
        return _from_file(source, str(getattr(source, "name", "The file")))
    if hasattr(source, "attrs"):
        return _from_hdf5(source, source.file.filename, source.file.id.get_filesize())
    path = model_path(source)
    if os.path.basename(path) == "saved_model.pb":
        path = os.path.dirname(path) or "."
    if os.path.isfile(os.path.join(path, "saved_model.pb")):
        if not os.path.isfile(os.path.join(path, "variables", "variables.index")):
            raise BadFile(f"{path} is a SavedModel without variables/variables.index")
        return _checkpoint("SavedModel", path, path)
    if os.path.isfile(os.path.join(path, "config.json")):
        return _from_members(opening.members_in_folder(path), path)
    if os.path.isfile(f"{path}.index"):
        return _checkpoint("Checkpoint", path, path, path)
    if not os.path.exists(path):
        raise MissingFile(f"No such file or folder: {path}")
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise BadFile(
            f"{path} is no file, nor a folder with a SavedModel or an unzipped .keras file"
        )
    if path.endswith(".index"):
        return _checkpoint("Checkpoint", path, path.removesuffix(".index"), path)
    with open(path, "rb") as file:
        return _from_file(file, path)
