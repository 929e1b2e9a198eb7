"""TensorFlow's internal modules and `contrib` under the alias, and the spellings before 1.0."""

from tinytf._internal_paths.forwarding import Forwarding, add_old_spellings

__all__ = ["add_old_spellings", "contrib", "core", "examples", "python"]

contrib, core, examples, python = map(Forwarding, ("contrib", "core", "examples", "python"))
