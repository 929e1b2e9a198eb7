"""Loading and saving."""

__all__: list[str] = []
