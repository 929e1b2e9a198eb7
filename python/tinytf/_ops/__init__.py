"""The op API, over `raw_ops`."""

# Importing it teaches `convert_to_tensor` about shapes and lists of tensors.
from tinytf._ops import packing  # noqa: F401
