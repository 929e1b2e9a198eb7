"""Nested structures in which a list is a leaf."""
