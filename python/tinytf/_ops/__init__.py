"""The stateless op API, over `raw_ops`."""

# These give tensors their operators, and teach `convert_to_tensor` about shapes and lists.
from tinytf._ops import operators, packing  # noqa: F401
