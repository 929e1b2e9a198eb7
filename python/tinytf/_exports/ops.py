"""Math, array and other op wrappers."""

__all__: list[str] = []
