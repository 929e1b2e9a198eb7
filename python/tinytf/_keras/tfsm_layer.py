"""A SavedModel's function as a layer."""

from __future__ import annotations

from typing import Any

from tinytf._function.loading import load
from tinytf._keras.layer import Layer
from tinytf._models.paths import model_path


class TFSMLayer(Layer):
    """Calls an attribute or a signature of the saved object. A signature gives a dict."""

    def __init__(
        self,
        filepath: Any,
        call_endpoint: str = "serve",
        call_training_endpoint: str | None = None,
        trainable: bool = True,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(trainable, name, dtype)
        self.filepath = model_path(filepath)
        self.call_endpoint, self.call_training_endpoint = call_endpoint, call_training_endpoint
        self._loaded = load(self.filepath)
        self._infer = self._endpoint(call_endpoint)
        self._train = self._endpoint(call_training_endpoint or call_endpoint)
        self._variables = list(
            getattr(self._infer, "variables", None) or getattr(self._loaded, "variables", ())
        )
        self.built = True

    _untracked = ("_loaded",)

    def _endpoint(self, name: str) -> Any:
        signatures = self._loaded.signatures
        found = getattr(self._loaded, name, None) or signatures.get(name)
        if not callable(found):
            raise ValueError(
                f"{self.filepath} has no endpoint '{name}': pass one of {list(signatures)} as "
                "call_endpoint"
            )
        return found

    def call(self, inputs: Any, training: Any = False, **kwargs: Any) -> Any:
        return (self._train if training else self._infer)(inputs, **kwargs)
