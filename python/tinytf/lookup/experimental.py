"""Tables that runs can change."""

from tinytf._ops.tables import MutableHashTable

__all__ = ["MutableHashTable"]
