"""Graphs, operations and tensors, and the way from Python values to them."""
