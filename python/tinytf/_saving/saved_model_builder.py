"""Writing a session's graph and variables as a SavedModel."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Mapping
from typing import Any

from tinytf import dtypes, protos
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.operation import Operation
from tinytf._core.static_value import get_static_value
from tinytf._core.tensor import Tensor
from tinytf._models.names import ASSETS_KEY, DEFAULT_SIGNATURE, MAIN_OP_KEY
from tinytf._paths import local_path
from tinytf._saving.message_files import write_message
from tinytf._saving.saver import Saver
from tinytf._saving.signature_defs import predict_signature_def


def _check_signatures(signatures: Mapping[str, Any]) -> None:
    for name, signature in signatures.items():
        if name.startswith("__saved_model_"):
            raise KeyError(f"The signature name {name!r} is reserved")
        for key, info in [*signature.inputs.items(), *signature.outputs.items()]:
            if info.WhichOneof("encoding") is None:
                raise AssertionError(f"{key!r} of the signature {name!r} names no tensor")


def _asset_source(tensor: Any) -> str:
    is_text = isinstance(tensor, Tensor) and tensor.dtype == dtypes.string
    value = get_static_value(tensor) if is_text and tensor.op.type == "Const" else None
    if value is None:
        raise TypeError(f"An asset is a constant string that holds a path, not {tensor!r}")
    return os.fsdecode(value if isinstance(value, bytes) else value.item())


class SavedModelBuilder:
    """Writes meta graphs that share one set of variables to `export_dir`, which must be empty.

    The model's file comes last, so a folder that has one is complete.
    """

    def __init__(self, export_dir: Any) -> None:
        self._folder = local_path(export_dir)
        if os.path.isdir(self._folder) and os.listdir(self._folder):
            raise AssertionError(f"{self._folder} already exists and is not empty: choose another")
        os.makedirs(self._folder, exist_ok=True)
        self._model = protos.SavedModel(saved_model_schema_version=1)
        # The name in `assets/` of each file that was copied there.
        self._assets: dict[str, str] = {}

    def _copy_asset(self, source: str) -> str:
        source = os.path.abspath(local_path(source))
        if source not in self._assets:
            name, count = os.path.basename(source), 0
            while name in self._assets.values():
                count += 1
                name = f"{os.path.basename(source)}_{count}"
            os.makedirs(os.path.join(self._folder, "assets"), exist_ok=True)
            shutil.copyfile(source, os.path.join(self._folder, "assets", name))
            self._assets[source] = name
        return self._assets[source]

    def _add(
        self,
        meta: Any,
        tags: Iterable[str],
        signatures: Mapping[str, Any],
        assets: Iterable[Tensor] | None,
        main_op: Operation | None,
    ) -> None:
        meta.meta_info_def.tags.extend([tags] if isinstance(tags, str) else tags)
        for name, signature in signatures.items():
            meta.signature_def[name].ParseFromString(signature.SerializeToString())
        if assets:
            meta.collection_def[ASSETS_KEY].Clear()
        for tensor in assets or ():
            filename = self._copy_asset(_asset_source(tensor))
            asset = protos.AssetFileDef(filename=filename, tensor_info={"name": tensor.name})
            meta.collection_def[ASSETS_KEY].any_list.value.add(
                type_url="type.googleapis.com/tensorflow.AssetFileDef",
                value=asset.SerializeToString(),
            )
        if main_op is not None:
            if not isinstance(main_op, Operation):
                raise TypeError(f"main_op must be an Operation, not {main_op!r}")
            meta.collection_def[MAIN_OP_KEY].node_list.value[:] = [main_op.name]
        self._model.meta_graphs.append(meta)

    def add_meta_graph_and_variables(
        self,
        sess: Any,
        tags: Iterable[str],
        signature_def_map: Mapping[str, Any] | None = None,
        assets_collection: Iterable[Tensor] | None = None,
        legacy_init_op: Operation | None = None,
        clear_devices: bool = False,
        main_op: Operation | None = None,
        strip_default_attrs: bool = False,
        saver: Saver | None = None,
    ) -> None:
        """Add the session's graph under `tags`, and write its variables. This comes first, once."""
        if self._model.meta_graphs:
            raise AssertionError("The variables are saved already: use add_meta_graph")
        _check_signatures(signature_def_map or {})
        with sess.graph.as_default():
            saver = saver or Saver(sharded=True, allow_empty=True)
            meta = saver.export_meta_graph(
                clear_devices=clear_devices, strip_default_attrs=strip_default_attrs
            )
        os.makedirs(os.path.join(self._folder, "variables"), exist_ok=True)
        prefix = os.path.join(self._folder, "variables", "variables")
        saver.save(sess, prefix, write_meta_graph=False, write_state=False)
        self._add(meta, tags, signature_def_map or {}, assets_collection, main_op or legacy_init_op)

    def add_meta_graph(
        self,
        tags: Iterable[str],
        signature_def_map: Mapping[str, Any] | None = None,
        assets_collection: Iterable[Tensor] | None = None,
        legacy_init_op: Operation | None = None,
        clear_devices: bool = False,
        main_op: Operation | None = None,
        strip_default_attrs: bool = False,
        saver: Saver | None = None,
    ) -> None:
        """Add the default graph under `tags`, to be restored from the variables already saved."""
        if not self._model.meta_graphs:
            raise AssertionError("Call add_meta_graph_and_variables first")
        _check_signatures(signature_def_map or {})
        meta = (saver or Saver(sharded=True, allow_empty=True)).export_meta_graph(
            clear_devices=clear_devices, strip_default_attrs=strip_default_attrs
        )
        self._add(meta, tags, signature_def_map or {}, assets_collection, main_op or legacy_init_op)

    def save(self, as_text: bool = False) -> bytes:
        """Write `saved_model.pb`, or `saved_model.pbtxt`, and return its path."""
        path = os.path.join(self._folder, "saved_model.pbtxt" if as_text else "saved_model.pb")
        write_message(path, self._model, as_text)
        return os.fsencode(path)


def simple_save(
    session: Any,
    export_dir: Any,
    inputs: Mapping[str, Any],
    outputs: Mapping[str, Any],
    legacy_init_op: Operation | None = None,
) -> None:
    """Write a SavedModel with the tag `serve` and one signature, `serving_default`."""
    signatures = {DEFAULT_SIGNATURE: predict_signature_def(inputs, outputs)}
    assets = session.graph.get_collection(GraphKeys.ASSET_FILEPATHS)
    builder = SavedModelBuilder(export_dir)
    builder.add_meta_graph_and_variables(
        session, ["serve"], signatures, assets, legacy_init_op, clear_devices=True
    )
    builder.save()
