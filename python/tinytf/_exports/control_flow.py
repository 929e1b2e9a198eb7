"""Branches, loops and tensor arrays."""

__all__: list[str] = []
