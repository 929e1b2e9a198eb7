"""The parts of `tensorflow.contrib` that are written here. `_internal_paths` leads to them."""
