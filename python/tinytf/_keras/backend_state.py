"""The functions of `keras.backend` that concern models and sessions."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tinytf import nest
from tinytf._core import raw_ops, scopes
from tinytf._core.defaults import stacks
from tinytf._core.tensor import Tensor
from tinytf._keras import layer, policy, symbolic, weights
from tinytf._keras.inputs import Input
from tinytf._keras.model import Model
from tinytf._ops import random_ops

_LEARNING = "tinytf's Keras only infers: to run a layer as in training, call it with training=True"


def clear_session(free_memory: bool = True) -> None:
    """Number new layers from the start, and in TensorFlow 1 begin a new default graph."""
    layer.name_counts.clear()
    weights.set_session(None)
    policy.set_global_policy(None)
    if not stacks.contexts:
        scopes.reset_default_graph()


def get_uid(prefix: str = "") -> int:
    """1 for a new prefix, then 2 and so on."""
    layer.name_counts[prefix] += 1
    return layer.name_counts[prefix]


def reset_uids() -> None:
    """Number new layers from the start."""
    layer.name_counts.clear()


def learning_phase() -> int:
    """0, which stands for inference."""
    return 0


def set_learning_phase(value: int) -> None:
    """Accept 0, and refuse training."""
    if value:
        raise NotImplementedError(_LEARNING)


def placeholder(
    shape: Sequence[int | None] | None = None,
    ndim: int | None = None,
    dtype: Any = None,
    sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """A symbolic tensor, whose `shape` has the batch's axis too."""
    if shape is None and ndim is None:
        with symbolic.symbolic_graph().as_default():
            return raw_ops.Placeholder(dtype=dtype or policy.floatx(), shape=None, name=name)
    shape = [None] * (ndim or 0) if shape is None else shape
    return Input(batch_shape=shape, dtype=dtype, sparse=sparse, name=name)


def function(
    inputs: Any, outputs: Any, updates: Any = None, name: str | None = None
) -> Callable[[Any], Any]:
    """Computes symbolic `outputs` from arrays for `inputs`, which may list `learning_phase()`."""
    if updates:
        raise NotImplementedError(f"Updates are refused. {_LEARNING}")
    fed = [symbolic.is_symbolic(leaf) for leaf in nest.flatten(inputs)]
    tensors = list(filter(symbolic.is_symbolic, nest.flatten(inputs)))
    if tensors[0].graph is symbolic.SYMBOLIC:
        run = Model(tensors, nest.flatten(outputs), name=name).predict_on_batch
    else:
        with tensors[0].graph.as_default():
            session = weights.get_session()

        def run(x: Any) -> Any:
            return session.run(nest.flatten(outputs), dict(zip(tensors, x, strict=True)))

    def call(values: Any) -> Any:
        is_lone = len(fed) == 1 and not (isinstance(values, (list, tuple)) and len(values) == 1)
        # The learning phase may be left out.
        pairs = list(zip([values] if is_lone else values, fed, strict=False))
        if any(value for value, is_fed in pairs if not is_fed):
            raise NotImplementedError(_LEARNING)
        results = run([value for value, is_fed in pairs if is_fed])
        return nest.pack_sequence_as(outputs, nest.flatten(results))

    return call


def accepted() -> None:
    """Do nothing: tinytf prints no progress, filters no tracebacks, and never runs stored code."""


def set_random_seed(seed: int) -> None:
    """Seed Python, numpy and tinytf."""
    random.seed(seed)
    np.random.seed(seed)
    random_ops.set_seed(seed)
