"""The switches between TensorFlow 1 and TensorFlow 2 behaviour."""


def disable_v2_behavior() -> None:
    """Select graphs, legacy variables and `Dimension` objects, which is how tinytf starts."""
