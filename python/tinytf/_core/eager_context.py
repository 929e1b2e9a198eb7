"""Eager execution: a context that runs each operation, where a graph would keep it."""

from __future__ import annotations

import random
import weakref
from collections.abc import Iterable, Sequence
from typing import Any

from tinytf import _modes, _native
from tinytf._core.context import Attrs, Context, Scope
from tinytf._core.eager_tensor import EagerTensor
from tinytf._core.recording import ExecutedOperation
from tinytf._core.tensor import Tensor
from tinytf._values import device_spec


class EagerContext(Context):
    _is_eager = True

    def __init__(self) -> None:
        super().__init__()
        self._variables = weakref.WeakValueDictionary()
        self._seed: int | None = None
        self._op_seeds = random.Random()

    @property
    def seed(self) -> int | None:
        """Setting it restarts every sequence."""
        return self._seed

    @seed.setter
    def seed(self, value: int | None) -> None:
        self._seed, self._op_seeds = value, random.Random(value)
        _native.forget_eager_functions()

    def _draw_op_seed(self) -> int:
        return self._op_seeds.randint(0, 2**31 - 1)

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        return self._state.prefix + name

    def control_dependencies(self, control_inputs: Iterable[object] | None) -> Scope:
        """Operations run in program order anyway."""
        return self._scoped()

    def colocate_with(self, op: object, ignore_existing: bool = False) -> Scope:
        """There is one device."""
        return self._scoped()

    def _device(self) -> str:
        name = ""
        for device in self._state.devices:
            if callable(device):
                raise RuntimeError("With eager execution, tf.device takes a name, not a function")
            name = "" if device is None else device_spec.merge_names(name, device)
        return "" if _modes.allow_soft_placement else name

    def _constant(self, value: _native.Value | _native.Padded, name: str | None) -> Tensor:
        return EagerTensor(value.expand() if isinstance(value, _native.Padded) else value)

    def run(self, op_type: str, inputs: list[Tensor], attrs: Attrs) -> list[Tensor]:
        """The outputs of an op. The tapes that are on record it."""
        if not inputs and op_type.startswith("Placeholder"):
            raise RuntimeError("A placeholder needs a graph, but eager execution is enabled")
        state, threads = self._state, _modes.intra_op_parallelism_threads
        values = _native.execute_op(
            op_type, self._device() if state.devices else "", inputs, attrs, threads
        )
        outputs: list[Tensor] = [*map(EagerTensor, values)]
        if _modes.log_device_placement:
            print(f"Executing op {op_type} in device {device_spec.CPU}")
        if state.recordings and inputs:
            gradient = state.gradient_overrides.get(op_type)
            operation = ExecutedOperation(op_type, inputs, outputs, attrs, gradient)
            for recording in state.recordings:
                recording.add(operation)
        return outputs

    def _add_operation(
        self, op_type: str, inputs: Sequence[Tensor], attrs: Attrs, name: str
    ) -> Any:
        return ExecutedOperation(
            op_type, inputs, self.run(op_type, list(inputs), attrs), attrs, None
        )


EAGER = EagerContext()
EagerTensor.graph = EAGER  # type: ignore[assignment]
