"""Checkpoints, meta graphs and SavedModels for graphs in a `Session`."""
