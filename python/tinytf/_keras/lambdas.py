"""A Python function as a layer."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from tinytf._core.tensor import Tensor
from tinytf._keras.input_spec import is_shape
from tinytf._keras.layer import Layer


def _accepts(function: Callable[..., Any], name: str) -> bool:
    return inspect.isroutine(function) and name in inspect.signature(function).parameters


class Lambda(Layer):
    """Calls `function(inputs, **arguments)`. `mask` gives the output's mask, or is that mask."""

    def __init__(
        self,
        function: Callable[..., Any],
        output_shape: Any = None,
        mask: Any = None,
        arguments: Mapping[str, Any] | None = None,
        **common: Any,
    ) -> None:
        super().__init__(**common)
        if not callable(function):
            raise ValueError(
                f"The Lambda '{self.name}' needs a function. tinytf runs no stored code: "
                f"pass custom_objects={{'{self.name}': function}}"
            )
        self.function, self.mask, self.arguments = function, mask, dict(arguments or {})
        self._output_shape = output_shape if is_shape(output_shape) else None
        self._wanted = [name for name in ("mask", "training") if _accepts(function, name)]
        self.supports_masking = mask is not None

    def call(self, inputs: Any, mask: Any = None, training: Any = None) -> Any:
        implied = {"mask": mask, "training": training}
        outputs = self.function(
            inputs, **{key: implied[key] for key in self._wanted} | self.arguments
        )
        if self._output_shape is not None and isinstance(outputs, Tensor):
            # Programs state wrong shapes, which Keras never checks, so it only fills gaps.
            declared = [None, *self._output_shape]
            if outputs.shape.is_compatible_with(declared):
                outputs.set_shape(declared)
        return outputs

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return self.mask(inputs, mask) if callable(self.mask) else self.mask

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"output_shape": self._output_shape}
