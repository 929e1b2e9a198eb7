"""Contexts, tensors and op calls."""
