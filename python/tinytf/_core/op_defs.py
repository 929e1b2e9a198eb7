"""A row of the op table as an `OpDef`, and the attributes that follow from an op's inputs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tinytf import protos
from tinytf._core.signature import Argument, Attribute, Signature

_FIELDS = {"int": "i", "float": "f", "bool": "b", "string": "s", "type": "type"}


def _port(argument: Argument) -> dict[str, object]:
    return {
        "name": argument.name,
        "type": argument.dtype,
        "type_attr": argument.type_attr,
        "number_attr": argument.count_attr,
        "type_list_attr": argument.type_list_attr,
        "is_ref": argument.is_ref,
    }


def _message(tagged: tuple[str, Any], kind: str) -> protos.AttrValue:
    tag, value = tagged
    if tag == "message":
        return protos.AttrValue.FromString(value)
    if tag != "list":
        return protos.AttrValue(**{_FIELDS[kind]: value})
    message = protos.AttrValue(list={})
    for item in (_message(item, kind) for item in value):
        field = item.WhichOneof("value")
        getattr(message.list, field).append(getattr(item, field))
    return message


def _attribute(attr: Attribute) -> dict[str, object]:
    kind = attr.kind.replace("function", "func")
    return {
        "name": attr.name,
        "type": f"list({kind})" if attr.is_list else kind,
        "default_value": attr.default and _message(attr.default, kind),
        "allowed_values": _message(("list", attr.allowed), kind) if attr.allowed else None,
    }


def op_def(op_type: str, signature: Signature) -> protos.OpDef:
    """The op's inputs, outputs and attributes."""
    return protos.OpDef(
        name=op_type,
        input_arg=[*map(_port, signature.inputs)],
        output_arg=[*map(_port, signature.outputs)],
        attr=[*map(_attribute, signature.attrs.values())],
        is_stateful=signature.is_stateful,
    )


def inferred_attrs(signature: Signature, input_types: Sequence[int]) -> dict[str, object]:
    """The types and lengths that a flat list of inputs fixes, unless it holds several lists."""
    lists = sum(bool(port.count_attr or port.type_list_attr) for port in signature.inputs)
    length = len(input_types) - len(signature.inputs) + 1
    attrs: dict[str, object] = {}
    remaining = list(input_types) if lists < 2 else []
    for port in signature.inputs:
        count = length if port.count_attr or port.type_list_attr else 1
        types, remaining = remaining[:count], remaining[count:]
        if not types:
            break
        inferred = {port.type_attr: types[0], port.count_attr: count, port.type_list_attr: types}
        attrs = {name: value for name, value in inferred.items() if name} | attrs
    return attrs
