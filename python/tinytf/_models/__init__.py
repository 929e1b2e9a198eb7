"""`tinytf.load`, which needs neither protobuf nor the graph-building modules."""
