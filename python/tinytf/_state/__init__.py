"""Variables, their scopes and initializers, and tables."""

# Importing it lets `Variable` make that kind.
from tinytf._state import eager_variable  # noqa: F401
