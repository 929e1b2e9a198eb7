"""Branches, loops and calls into Python."""
