"""The settings of the whole process."""

from __future__ import annotations

# Whether operations run at once, outside any `with graph.as_default()`.
eager = False
# Whether indexing a `TensorShape` gives plain ints.
v2_tensorshape = False
resource_variables = False
# Whether `==` compares the elements of tensors, as long as `eager` is on too.
tensor_equality = False
run_functions_eagerly = False
# The major version of Keras whose defaults new layers take.
keras_dialect = 3

# For eager execution, and for sessions that get no `ConfigProto`, whose fields these are.
allow_soft_placement = False
log_device_placement = False
intra_op_parallelism_threads = 0
inter_op_parallelism_threads = 0


def enable_v2_tensorshape() -> None:
    """Make indexing and iterating a `TensorShape` give ints and None."""
    global v2_tensorshape
    v2_tensorshape = True


def disable_v2_tensorshape() -> None:
    """Make indexing and iterating a `TensorShape` give `Dimension` objects."""
    global v2_tensorshape
    v2_tensorshape = False


def enable_resource_variables() -> None:
    """Make new variables resource variables, unless they ask otherwise."""
    global resource_variables
    resource_variables = True


def disable_resource_variables() -> None:
    """Make new variables legacy variables, unless they ask otherwise."""
    global resource_variables
    resource_variables = False


def resource_variables_enabled() -> bool:
    """Whether new variables are resource variables by default."""
    return resource_variables


def disable_eager_execution() -> None:
    """Build graphs from now on, which is how tinytf starts."""
    global eager
    eager = False


def select_version(version: int) -> None:
    """Take the defaults of TensorFlow 1 or 2."""
    global allow_soft_placement, eager, resource_variables, tensor_equality, v2_tensorshape
    eager = resource_variables = tensor_equality = v2_tensorshape = version == 2
    allow_soft_placement |= version == 2


def disable_v2_behavior() -> None:
    """Select graphs, legacy variables and `Dimension` objects, which is how tinytf starts."""
    select_version(1)


def enable_tensor_equality() -> None:
    """With eager execution, make `==` compare the elements of tensors."""
    global tensor_equality
    tensor_equality = True


def disable_tensor_equality() -> None:
    """Make `==` compare tensors by identity."""
    global tensor_equality
    tensor_equality = False


def disable_control_flow_v2() -> None:
    """Accepted: tinytf has one form of `cond` and `while_loop`, which serves both versions."""


def enable_control_flow_v2() -> None:
    """Accepted: tinytf has one form of `cond` and `while_loop`, which serves both versions."""
