"""Layers that apply other layers."""

from __future__ import annotations

from typing import Any

from tinytf import nest
from tinytf._core.tensor import Tensor
from tinytf._keras.input_spec import as_shapes, is_shape
from tinytf._keras.layer import Layer
from tinytf._keras.layers.standard import Shape, Standard
from tinytf._keras.symbolic import mask_of
from tinytf._keras.utils.dialects import by_dialect
from tinytf._ops import array_ops, math_ops


class Wrapper(Standard):
    """The base of layers that apply another."""

    layer: Any

    def _prepare(self) -> None:
        self._require(isinstance(self.layer, Layer), f"a layer to wrap, not {self.layer!r}")

    def build(self, input_shape: Any = None) -> None:
        if not self.layer.built and input_shape is not None:
            self.layer.build(input_shape)


def _without_time(shape: Any) -> Any:
    if is_shape(shape):
        return as_shapes([None, *shape[2:]])
    if isinstance(shape, dict):
        return {key: _without_time(part) for key, part in shape.items()}
    return [_without_time(part) for part in shape]


class TimeDistributed(Wrapper):
    """Applies a layer to each step of each sequence."""

    # Whether the results have the mask of the inner layer, or else that of the inputs.
    keeps_mask: bool = by_dialect(True, True, False, is_own=True)

    def build(self, input_shape: Any = None) -> None:
        super().build(_without_time(input_shape))

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        leading = array_ops.sizes_or_tensors(nest.flatten(inputs)[0])[:2]

        def fold(x: Tensor) -> Tensor:
            folded = array_ops.reshape(x, [-1, *array_ops.sizes_or_tensors(x)[2:]])
            if (own := mask_of(x)) is not None and len(own.shape) > 2:
                vars(folded)["_keras_mask"] = fold(own)
            return folded

        def unfold(y: Tensor) -> Tensor:
            return array_ops.reshape(y, leading + array_ops.sizes_or_tensors(y)[1:])

        def with_mask(y: Tensor) -> Tensor:
            result, inner, outer = unfold(y), mask_of(y), nest.flatten(mask)[0]
            if self.keeps_mask and inner is not None:
                vars(result)["_keras_mask"] = unfold(inner)
            elif self.keeps_mask and outer is not None:
                vars(result)["_keras_mask"] = math_ops.reduce_any(
                    outer, [*range(2, len(outer.shape))]
                )
            return result

        return nest.map_structure(with_mask, self.layer(nest.map_structure(fold, inputs)))


def _fresh(value: Any) -> Any:
    """A layer like `value` without weights, made by the same call of its constructor."""
    if isinstance(value, Layer):
        args, kwargs = nest.map_structure(_fresh, value._arguments)
        return type(value)(*args, **kwargs)
    return value


class Bidirectional(Wrapper):
    """Runs a recurrent layer forward and a second one backward, and merges their results."""

    merge_mode: str | None = "concat"
    backward_layer: Any = None
    # Whether masked steps of the returned sequences are zeros.
    zeroes_masked: bool = by_dialect(True, True, True, is_own=True)
    _positional, _unused = "layer merge_mode", "num_constants"
    _untracked = ("layer",)

    def _prepare(self) -> None:
        super()._prepare()
        self._require_one_of("merge_mode", "sum", "mul", "ave", "concat", None)
        self._require(hasattr(self.layer, "go_backwards"), "a recurrent layer")
        # Weights follow the order of the attributes.
        backward = vars(self).pop("backward_layer")
        self.forward_layer, self.backward_layer = _fresh(self.layer), backward or _fresh(self.layer)
        self._masks_only_lone_inputs = self.layer._masks_only_lone_inputs
        self._has_own_backward = backward is not None
        self.forward_layer.name = f"forward_{self.layer.name.removeprefix('forward_')}"
        if backward is None:
            self.backward_layer.go_backwards = not self.layer.go_backwards
            self.backward_layer.name = f"backward_{self.layer.name.removeprefix('forward_')}"
        elif not backward.name.startswith("backward_"):
            backward.name = f"backward_{backward.name}"
        is_opposite = self.backward_layer.go_backwards != self.layer.go_backwards
        self._require(is_opposite, "a backward_layer with the other value of go_backwards")
        for option in ("stateful", "return_sequences", "return_state"):
            setattr(self, option, getattr(self.layer, option))
            agrees = getattr(self.backward_layer, option) == getattr(self, option)
            self._require(agrees, f"a backward_layer with the same {option}")
        for layer in (self.forward_layer, self.backward_layer):
            layer.zero_output_for_mask = self.zeroes_masked and self.layer.return_sequences

    def _options(self) -> dict[str, Any]:
        return super()._options() | ({} if self._has_own_backward else {"backward_layer": None})

    def build(self, input_shape: Any = None) -> None:
        for layer in (self.forward_layer, self.backward_layer):
            if not layer.built:
                layer.build(input_shape)

    def reset_states(self) -> None:
        """Zero the states that stateful layers keep."""
        self.forward_layer.reset_states()
        self.backward_layer.reset_states()

    reset_state = reset_states

    def _merged(self, forward: Tensor, backward: Tensor) -> list[Tensor]:
        if self.layer.return_sequences:
            backward = array_ops.reverse(backward, [0 if self.layer.time_major else 1])
        if self.merge_mode is None:
            return [forward, backward]
        if self.merge_mode == "concat":
            return [array_ops.concat([forward, backward], -1)]
        if self.merge_mode == "mul":
            return [forward * backward]
        return [forward + backward if self.merge_mode == "sum" else (forward + backward) / 2]

    def call(
        self,
        inputs: Any,
        initial_state: Any = None,
        mask: Any = None,
        training: Any = None,
        constants: Any = None,
    ) -> Any:
        if isinstance(inputs, list):
            inputs, initial_state = inputs[0], inputs[1:] or initial_state
        states = [] if initial_state is None else nest.flatten(initial_state)
        half, shared = len(states) // 2, {"mask": nest.flatten(mask)[0], "constants": constants}
        shared = {name: value for name, value in shared.items() if value is not None}
        forward = self.forward_layer(inputs, initial_state=states[:half] or None, **shared)
        backward = self.backward_layer(inputs, initial_state=states[half:] or None, **shared)
        if self.layer.return_state:
            return [*self._merged(forward[0], backward[0]), *forward[1:], *backward[1:]]
        merged = self._merged(forward, backward)
        return merged if self.merge_mode is None else merged[0]

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        is_kept = self.layer.return_sequences and getattr(self.layer, "keeps_mask", True)
        kept = nest.flatten(mask)[0] if is_kept else None
        states = 2 * len(self.forward_layer.states) * self.layer.return_state
        masks = [kept] * (1 if self.merge_mode else 2) + [None] * states
        return masks if len(masks) > 1 else kept


class SpectralNormalization(Wrapper):
    """Calls a layer whose kernel training has normalized."""

    power_iterations: int = 1

    def build(self, input_shape: Shape | None = None) -> None:
        super().build(input_shape)
        kernel = self.layer.kernel if hasattr(self.layer, "kernel") else self.layer.embeddings
        shape = [1, kernel.shape.as_list()[-1]]
        self.vector_u = self.add_weight(
            name="vector_u", shape=shape, initializer="truncated_normal", trainable=False
        )

    def call(self, inputs: Tensor, training: Any = False) -> Tensor:
        if training:
            raise NotImplementedError(f"'{self.name}' runs only with training=False")
        return self.layer(inputs)


class Pipeline(Standard):
    """Applies layers one after another."""

    layers: Any

    def call(self, inputs: Any) -> Any:
        for layer in self.layers:
            inputs = layer(inputs)
        return inputs
