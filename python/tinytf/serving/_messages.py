"""The parts of TensorFlow Serving's wire format that the client uses."""

import functools
from typing import Any

from tinytf import protos

# Each field is (number, name, type), and then "repeated" if it is. A map travels as a list of
# entries, and a wrapper or `Any` as a plain message, so all are declared that way.
_FIELDS: dict[str, list[tuple[Any, ...]]] = {
    "Version": [(1, "value", "int64")],
    "ModelSpec": [
        (1, "name", "string"),
        (2, "version", "Version"),
        (3, "signature_name", "string"),
        (4, "version_label", "string"),
    ],
    "NamedTensor": [(1, "key", "string"), (2, "value", "TensorProto")],
    "PredictRequest": [
        (1, "model_spec", "ModelSpec"),
        (2, "inputs", "NamedTensor", "repeated"),
        (3, "output_filter", "string", "repeated"),
    ],
    "PredictResponse": [(1, "outputs", "NamedTensor", "repeated")],
    "GetModelMetadataRequest": [
        (1, "model_spec", "ModelSpec"),
        (2, "metadata_field", "string", "repeated"),
    ],
    "Packed": [(2, "value", "bytes")],
    "NamedPacked": [(1, "key", "string"), (2, "value", "Packed")],
    "GetModelMetadataResponse": [
        (1, "model_spec", "ModelSpec"),
        (2, "metadata", "NamedPacked", "repeated"),
    ],
    "NamedSignature": [(1, "key", "string"), (2, "value", "SignatureDef")],
    "SignatureDefMap": [(1, "signature_def", "NamedSignature", "repeated")],
}


@functools.cache
def classes() -> dict[str, Any]:
    """The message classes by name, added to the private pool of `protos`."""
    from google.protobuf import descriptor_pb2

    files = [protos.TensorProto.DESCRIPTOR.file, protos.SignatureDef.DESCRIPTOR.file]
    file = descriptor_pb2.FileDescriptorProto(
        name="serving.proto",
        package="tensorflow.serving",
        syntax="proto3",
        dependency=[file.name for file in files],
    )
    for name, fields in _FIELDS.items():
        message = file.message_type.add(name=name)
        for number, field_name, kind, *repeated in fields:
            field = message.field.add(name=field_name, number=number)
            field.label = field.LABEL_REPEATED if repeated else field.LABEL_OPTIONAL
            if kind.islower():
                field.type = getattr(field, f"TYPE_{kind.upper()}")
            else:
                package = file.package if kind in _FIELDS else "tensorflow"
                field.type, field.type_name = field.TYPE_MESSAGE, f".{package}.{kind}"
    pool = files[0].pool
    pool.AddSerializedFile(file.SerializeToString())
    added = pool.FindFileByName(file.name).message_types_by_name
    return {name: protos._class_of(added[name]) for name in _FIELDS}
