"""Variables, variable scopes and initializers."""

__all__: list[str] = []
