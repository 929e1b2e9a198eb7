"""The switches between TensorFlow 1 and TensorFlow 2 behaviour."""

# Whether indexing a `TensorShape` gives plain ints.
v2_tensorshape = False


def enable_v2_tensorshape() -> None:
    """Make indexing and iterating a `TensorShape` give ints and None."""
    global v2_tensorshape
    v2_tensorshape = True


def disable_v2_tensorshape() -> None:
    """Make indexing and iterating a `TensorShape` give `Dimension` objects."""
    global v2_tensorshape
    v2_tensorshape = False


def disable_v2_behavior() -> None:
    """Select graphs, legacy variables and `Dimension` objects, which is how tinytf starts."""
    from tinytf._framework.scopes import disable_eager_execution

    disable_eager_execution()
    disable_v2_tensorshape()


def disable_control_flow_v2() -> None:
    """Build `cond` and `while_loop` from `Switch` and `Merge`, as tinytf always does."""


def disable_tensor_equality() -> None:
    """Make `==` compare tensors by identity, as tinytf always does."""
