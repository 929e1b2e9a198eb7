"""Values that need no graph: packed tensors, specs, feeds and device names."""
