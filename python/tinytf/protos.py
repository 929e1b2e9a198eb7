"""TensorFlow's protobuf messages by name, such as `protos.GraphDef`.

The classes live in a private descriptor pool, so TensorFlow and TensorBoard can share the process.
protobuf is imported when the first one is used.
"""

import functools
from typing import Any

from tinytf import _native


@functools.cache
def _pool() -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool

    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(_native.schema_descriptors()).file:
        pool.AddSerializedFile(file.SerializeToString())
    return pool


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    from google.protobuf import message_factory

    try:
        descriptor = _pool().FindMessageTypeByName(f"tensorflow.{name}")
    except KeyError:
        raise AttributeError(f"tinytf has no message named {name!r}") from None
    globals()[name] = cls = message_factory.GetMessageClass(descriptor)
    return cls
