"""TensorFlow Serving's messages, where its own package, which needs TensorFlow, is absent."""

from types import SimpleNamespace

from google.protobuf import any_pb2, descriptor_pb2, message_factory

from tinytf import protos

MESSAGES = {
    "Version": "1 value int64",
    "ModelSpec": "1 name string, 2 version Version oneof, 3 signature_name string, "
    "4 version_label string oneof",
    "PredictRequest": "1 model_spec ModelSpec, 2 inputs TensorProto map, "
    "3 output_filter string list",
    "PredictResponse": "1 outputs TensorProto map, 2 model_spec ModelSpec",
    "GetModelMetadataRequest": "1 model_spec ModelSpec, 2 metadata_field string list",
    "GetModelMetadataResponse": "1 model_spec ModelSpec, 2 metadata google.protobuf.Any map",
    "SignatureDefMap": "1 signature_def SignatureDef map",
}


def add_field(message, number, name, kind, form=None):
    if form == "map":
        entry = message.nested_type.add(name=f"{name.title().replace('_', '')}Entry")
        entry.options.map_entry = True
        add_field(entry, 1, "key", "string")
        add_field(entry, 2, "value", kind)
        kind = entry.name
    field = message.field.add(name=name, number=int(number))
    field.label = field.LABEL_REPEATED if form in ("map", "list") else field.LABEL_OPTIONAL
    if kind.islower():
        field.type = getattr(field, f"TYPE_{kind.upper()}")
    else:
        field.type, field.type_name = field.TYPE_MESSAGE, kind
    if form == "oneof":
        field.oneof_index = 0


def classes():
    used = [protos.TensorProto.DESCRIPTOR.file, protos.SignatureDef.DESCRIPTOR.file]
    pool = used[0].pool
    try:
        pool.FindFileByName(any_pb2.DESCRIPTOR.name)
    except KeyError:
        pool.AddSerializedFile(any_pb2.DESCRIPTOR.serialized_pb)
    names = [file.name for file in [*used, any_pb2.DESCRIPTOR]]
    file = descriptor_pb2.FileDescriptorProto(
        name="server.proto", package="tensorflow.serving", syntax="proto3", dependency=names
    )
    for name, fields in MESSAGES.items():
        message = file.message_type.add(name=name)
        if "oneof" in fields:
            message.oneof_decl.add(name="version_choice")
        for field in fields.split(", "):
            add_field(message, *field.split())
    added = pool.AddSerializedFile(file.SerializeToString()).message_types_by_name
    return SimpleNamespace(**{name: message_factory.GetMessageClass(added[name]) for name in added})
