"""The base of layers: owns variables, and gives them their names."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tinytf import dtypes, nest
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.scopes import (
    add_to_collection,
    context_of,
    current_context,
    executing_eagerly,
    get_default_graph,
    init_scope,
    name_scope,
)
from tinytf._core.tracking import Trackable, resume_restores
from tinytf._nn import activations
from tinytf._ops import array_ops, math_ops
from tinytf._state import initializers
from tinytf._state.variable_scope import VariableScope, get_variable, variable_scope
from tinytf._state.variables import VariableAggregation, VariableSynchronization
from tinytf.tensor_shape import TensorShape

_INITIALIZERS: dict[str, Any] = {
    "zeros": initializers.Zeros,
    "ones": initializers.Ones,
    "glorot_uniform": initializers.GlorotUniform,
    "glorot_normal": initializers.GlorotNormal,
    "he_normal": initializers.he_normal,
    "he_uniform": initializers.he_uniform,
    "lecun_normal": initializers.lecun_normal,
    "lecun_uniform": initializers.lecun_uniform,
    "orthogonal": initializers.Orthogonal,
}
_ACTIVATIONS: dict[str, Any] = {
    "linear": array_ops.identity,
    "elu": activations.elu,
    "relu": activations.relu,
    "selu": activations.selu,
    "softmax": activations.softmax,
    "swish": activations.swish,
    "sigmoid": math_ops.sigmoid,
    "softplus": math_ops.softplus,
    "softsign": math_ops.softsign,
    "tanh": math_ops.tanh,
}


def _named(table: dict[str, Any], name: str, what: str) -> Any:
    if name not in table:
        raise ValueError(f"{name!r} is no {what}: pass a function, or one of {', '.join(table)}")
    return table[name]


def activation_of(activation: Any) -> Any:
    """The function that a name stands for; a function or None as it is."""
    is_name = isinstance(activation, str)
    return _named(_ACTIVATIONS, activation, "activation") if is_name else activation


def size_at(shape: TensorShape, axis: int, layer: Layer) -> int:
    """A size that the shapes of the layer's variables depend on."""
    size = shape.as_list()[axis] if shape.rank else None
    if size is None:
        raise ValueError(
            f"Axis {axis} of the input of {layer.name} must have a known size, but the shape is "
            f"{shape}: use set_shape"
        )
    return size


def snake_case(name: str) -> str:
    """Such as `batch_normalization` for `BatchNormalization`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", name).lower().lstrip("_")


def _numbered(base_name: str) -> str:
    """`base_name` with the count of the graph's unnamed layers of that kind."""
    # Not a string, so that a meta graph leaves the collection out.
    earlier = current_context().get_collection_ref(("__layer_names", base_name))
    earlier.append(base_name)
    return f"{base_name}_{len(earlier)}"


class WeightHolder(Trackable):
    """What modules, and the layers of `tf.layers` and of Keras, have in common."""

    @property
    def variables(self) -> Sequence[Any]:
        """All the variables, also those of what it holds."""
        raise NotImplementedError

    def count_params(self) -> int:
        """The number of elements in all the variables."""
        return sum(variable.shape.num_elements() for variable in self.variables)


class Layer(WeightHolder):
    """A function with variables. Subclasses make them in `build`, and compute in `call`."""

    def __init__(
        self,
        trainable: bool = True,
        name: Any = None,
        dtype: Any = None,
        *,
        activity_regularizer: Any = None,
        _scope: Any = None,
        _reuse: Any = None,
    ) -> None:
        name = name.name if isinstance(name, VariableScope) else name
        self._base_name: str = name or snake_case(type(self).__name__)
        self.name: str = name or _numbered(self._base_name)
        self.trainable = trainable
        self.dtype = None if dtype is None else dtypes.as_dtype(dtype).name
        self.activity_regularizer = activity_regularizer
        self.built = False
        self._reuse = _reuse
        self._scope: Any = None
        self._own: dict[str, list[Any]] = {
            "trainable": [],
            "fixed": [],
            "losses": [],
            "updates": [],
            # Eagerly: functions that give the variables' losses, from their current values.
            "regularizers": [],
        }
        self._weights_by_name: dict[str, Any] = {}
        if _scope:
            with variable_scope(_scope) as self._scope:
                pass

    def _all(self, kind: str) -> list[Any]:
        """The items of this layer, and of the layers that its attributes hold."""
        found, layers = {}, [self]
        for layer in layers:
            found.update({id(item): item for item in vars(layer).get("_own", {}).get(kind, ())})
            for value in vars(layer).values():
                items = value if isinstance(value, (list, tuple)) else [value]
                layers += [item for item in items if isinstance(item, Layer) and item not in layers]
        return list(found.values())

    def _checkpoint_children(self) -> dict[str, Any]:
        """What `train.Checkpoint` saves: the layer's variables, and what its attributes hold."""
        held = {
            name: item
            for name, item in vars(self).items()
            if name not in ("_own", "_weights_by_name")
        }
        return self._weights_by_name | held

    @property
    def trainable_variables(self) -> list[Any]:
        """The variables that optimizers change."""
        return self._all("trainable") if self.trainable else []

    @property
    def non_trainable_variables(self) -> list[Any]:
        """The other variables."""
        return ([] if self.trainable else self._all("trainable")) + self._all("fixed")

    @property
    def variables(self) -> list[Any]:
        """All the variables, the trainable ones first."""
        return self.trainable_variables + self.non_trainable_variables

    weights = variables
    trainable_weights = trainable_variables
    non_trainable_weights = non_trainable_variables

    @property
    def losses(self) -> list[Any]:
        """The regularization losses."""
        current = [regularizer() for regularizer in self._all("regularizers")]
        return [loss for loss in current if loss is not None] + self._all("losses")

    @property
    def updates(self) -> list[Any]:
        """The operations to run with each training step."""
        return self._all("updates")

    @property
    def scope_name(self) -> str:
        """The name of the variable scope, which the first call fixes."""
        if self._scope is None:
            raise ValueError(f"The layer {self.name} has no variable scope until it is called")
        return self._scope.name

    def _claim_scope(self, scope: Any) -> None:
        if self._scope is None:
            shared = self._base_name if self._reuse else None
            with variable_scope(shared if scope is None else scope, self._base_name) as self._scope:
                pass

    def _in_scope(self) -> Any:
        reuse = self.built or self._reuse
        return variable_scope(self._scope, reuse=reuse, auxiliary_name_scope=False)

    def add_weight(
        self,
        name: str,
        shape: Any,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Callable[..., Any] | None = None,
        trainable: bool | None = None,
        constraint: Any = None,
        use_resource: bool | None = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
        partitioner: object = None,
        **options: Any,
    ) -> Any:
        """A variable of this layer: new, or shared if its scope reuses."""
        if isinstance(initializer, str):
            initializer = _named(_INITIALIZERS, initializer, "initializer")()
        trainable = trainable is None or trainable
        self._claim_scope(None)
        graph = get_default_graph()
        version = graph.version
        with self._in_scope():
            variable = get_variable(
                name,
                shape,
                dtype or self.dtype or dtypes.float32,
                initializer,
                trainable=trainable and self.trainable,
                partitioner=partitioner,
                use_resource=use_resource,
                constraint=constraint,
                synchronization=synchronization,
                aggregation=aggregation,
                **options,
            )
        # A custom getter may freeze the variable, or give a tensor in its place.
        is_frozen = self.trainable and not getattr(variable, "trainable", True)
        self._own["trainable" if trainable and not is_frozen else "fixed"].append(variable)
        self._weights_by_name[name] = variable
        resume_restores()
        is_new = graph.version > version
        if regularizer is not None and executing_eagerly():
            self._own["regularizers"].append(lambda: regularizer(variable))
        elif regularizer is not None and is_new:
            with name_scope(f"{self._scope.name}/{name}/Regularizer/"), init_scope():
                self.add_loss(regularizer(variable))
        return variable

    add_variable = add_weight

    def _collect(self, kind: str, key: str, items: Any) -> None:
        for item in nest.flatten(items):
            item = item() if callable(item) else item
            if item is not None:
                item = getattr(item, "op", item) if kind == "updates" else item
                self._own[kind].append(item)
                if not executing_eagerly():
                    add_to_collection(key, item)

    def add_loss(self, losses: Any, inputs: Any = None) -> None:
        """Add to `losses` and to the REGULARIZATION_LOSSES collection."""
        self._collect("losses", GraphKeys.REGULARIZATION_LOSSES, losses)

    def add_update(self, updates: Any, inputs: Any = None) -> None:
        """Add to `updates` and to the UPDATE_OPS collection, if the layer is trainable."""
        if self.trainable and executing_eagerly():
            for update in filter(callable, nest.flatten(updates)):
                update()
        elif self.trainable:
            self._collect("updates", GraphKeys.UPDATE_OPS, updates)

    def build(self, input_shape: Any) -> None:
        """Make the variables. The first call does this."""
        self.built = True

    def call(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """Compute the outputs."""
        return inputs

    def __call__(self, inputs: Any, *args: Any, scope: Any = None, **kwargs: Any) -> Any:
        leaves = nest.flatten(inputs)
        with context_of(leaves).as_default():
            self._claim_scope(scope)
            with self._in_scope(), name_scope(self._scope.original_name_scope):
                plain = (np.ndarray, int, float)
                leaves = [convert_to_tensor(x) if isinstance(x, plain) else x for x in leaves]
                inputs = nest.pack_sequence_as(inputs, leaves)
                if executing_eagerly():
                    self._own["losses"].clear()
                if not self.built:
                    self.dtype = self.dtype or leaves[0].dtype.base_dtype.name
                    self.build(nest.map_structure(lambda tensor: tensor.shape, inputs))
                    self.built = True
                outputs = self.call(inputs, *args, **kwargs)
                if self.activity_regularizer is not None:
                    for output in nest.flatten(outputs):
                        with name_scope("ActivityRegularizer"):
                            batch = math_ops.cast(array_ops.shape(output)[0], output.dtype)
                            self.add_loss(self.activity_regularizer(output) / batch)
                return outputs

    def apply(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """The same as calling the layer."""
        return self(inputs, *args, **kwargs)

    def get_weights(self) -> list[Any]:
        """The values of `weights`. In a graph, they are those of the default session."""
        return [weight.numpy() if executing_eagerly() else weight.eval() for weight in self.weights]

    def set_weights(self, weights: Sequence[Any]) -> None:
        """Replace what `get_weights` gives. Nothing changes unless every shape fits."""
        wanted = [tuple(variable.shape.as_list()) for variable in self.weights]
        if (given := [np.shape(value) for value in weights]) != wanted:
            raise ValueError(f"The weights of {self.name} have the shapes {wanted}, not {given}")
        for variable, value in zip(self.weights, weights, strict=True):
            (variable.assign if executing_eagerly() else variable.load)(value)
