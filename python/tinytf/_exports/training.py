"""Gradients."""

__all__: list[str] = []
