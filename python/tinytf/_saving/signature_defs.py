"""Describing a graph's inputs and outputs in `SignatureDef` messages."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tinytf import dtypes, protos
from tinytf._core.composite import SparseTensor
from tinytf._core.graph import Graph
from tinytf._core.scopes import get_default_graph, scope_prefix
from tinytf._core.static_value import get_static_value
from tinytf._models.names import SPARSE_PARTS
from tinytf._state.variables import ResourceVariable
from tinytf._values.tensor_util import make_tensor_proto

_CLASSIFY, _PREDICT, _REGRESS = (
    f"tensorflow/serving/{m}" for m in ("classify", "predict", "regress")
)


def build_tensor_info(tensor: Any) -> Any:
    """The `TensorInfo` of a tensor, variable or sparse tensor."""
    if not hasattr(tensor, "graph") or not hasattr(tensor, "dtype"):
        raise TypeError(f"A signature is made of a graph's tensors, not of {tensor!r:.80}")
    info = protos.TensorInfo(dtype=tensor.dtype.as_datatype_enum)
    info.tensor_shape.ParseFromString(tensor.shape.as_proto().SerializeToString())
    if isinstance(tensor, SparseTensor):
        for part in SPARSE_PARTS:
            setattr(info.coo_sparse, f"{part}_tensor_name", getattr(tensor, part).name)
    else:
        # A handle cannot be fetched.
        info.name = (tensor._snapshot if isinstance(tensor, ResourceVariable) else tensor).name
    return info


def get_tensor_from_tensor_info(
    tensor_info: Any, graph: Graph | None = None, import_scope: str | None = None
) -> Any:
    """The tensor or sparse tensor that a `TensorInfo` names."""
    graph, prefix = graph or get_default_graph(), scope_prefix(import_scope)
    encoding = tensor_info.WhichOneof("encoding")
    if encoding == "name":
        return graph.get_tensor_by_name(prefix + tensor_info.name)
    if encoding != "coo_sparse":
        raise ValueError(f"Expected a dense or sparse TensorInfo, not {encoding}")
    names = (getattr(tensor_info.coo_sparse, f"{part}_tensor_name") for part in SPARSE_PARTS)
    return SparseTensor(*(graph.get_tensor_by_name(prefix + name) for name in names))


def build_signature_def(
    inputs: Mapping[str, Any] | None = None,
    outputs: Mapping[str, Any] | None = None,
    method_name: str | None = None,
    defaults: Mapping[str, Any] | None = None,
) -> Any:
    """A `SignatureDef` from `TensorInfo` messages by key. `defaults` holds constant tensors."""
    signature = protos.SignatureDef(method_name=method_name)
    for infos, given in ((signature.inputs, inputs), (signature.outputs, outputs)):
        for key, info in (given or {}).items():
            if not hasattr(info, "SerializeToString"):
                raise TypeError(f"{key!r} must be a TensorInfo: use build_tensor_info")
            infos[key].ParseFromString(info.SerializeToString())
    for key, default in (defaults or {}).items():
        value = get_static_value(default)
        if value is None:
            raise ValueError(f"The default for {key!r} must be a constant")
        signature.defaults[key].ParseFromString(make_tensor_proto(value).SerializeToString())
    return signature


def _from_tensors(inputs: Mapping[str, Any], outputs: Mapping[str, Any], method: str) -> Any:
    if not inputs or not outputs:
        raise ValueError("A signature needs at least one input and one output")
    input_infos, output_infos = (
        {key: build_tensor_info(tensor) for key, tensor in tensors.items()}
        for tensors in (inputs, outputs)
    )
    signature = build_signature_def(input_infos, output_infos, method)
    if not is_valid_signature(signature):
        raise ValueError(
            f"{method} takes string examples, and gives float32 scores or string classes"
        )
    return signature


def predict_signature_def(inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> Any:
    """The signature of a prediction, from tensors by key."""
    return _from_tensors(inputs, outputs, _PREDICT)


def regression_signature_def(examples: Any, predictions: Any) -> Any:
    """The signature from serialised examples to float32 predictions."""
    return _from_tensors({"inputs": examples}, {"outputs": predictions}, _REGRESS)


def classification_signature_def(examples: Any, classes: Any, scores: Any) -> Any:
    """The signature from serialised examples to string classes, float32 scores or both."""
    outputs = {"classes": classes, "scores": scores}
    given = {key: tensor for key, tensor in outputs.items() if tensor is not None}
    return _from_tensors({"inputs": examples}, given, _CLASSIFY)


def is_valid_signature(signature_def: Any) -> bool:
    """Whether TensorFlow Serving can serve the signature."""
    if signature_def is None or not signature_def.inputs or not signature_def.outputs:
        return False
    inputs, outputs = (
        {key: info.dtype for key, info in infos.items()}
        for infos in (signature_def.inputs, signature_def.outputs)
    )
    string, float32 = dtypes.string.as_datatype_enum, dtypes.float32.as_datatype_enum
    allowed = {_CLASSIFY: {"classes": string, "scores": float32}, _REGRESS: {"outputs": float32}}
    if signature_def.method_name not in allowed:
        return bool(signature_def.method_name == _PREDICT)
    fits = outputs.items() <= allowed[signature_def.method_name].items()
    return fits and inputs == {"inputs": string}
