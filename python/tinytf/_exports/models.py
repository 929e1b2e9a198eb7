"""Running a stored model."""

from tinytf._models.model import Model, load

__all__ = ["Model", "load"]
