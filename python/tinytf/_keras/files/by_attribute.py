"""`.keras` and `.weights.h5` files: each layer is stored under the attribute that holds it."""

from __future__ import annotations

import collections
import functools
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from tinytf._keras.files.opening import Hdf5, array_of
from tinytf._keras.files.stored import Changes, Stored, has_state, has_vocabulary
from tinytf._keras.layer import Layer
from tinytf._keras.layers.wrappers import SpectralNormalization

# A group, with an array or an asset's bytes at each leaf.
Tree = dict[str, Any]
# Keras 2.12 and 2.13 reached the layers of a model through this.
_OLD_NAMES = {"layer_checkpoint_dependencies": "layers"}


def _plain(name: str) -> str:
    """Keras 3 dropped the underscore of some attributes."""
    return _OLD_NAMES.get(name.lstrip("_"), name.lstrip("_"))


def _stem(name: str) -> str:
    return name.replace("_", "").lower()


def _numbered(tree: Tree, stem: str) -> list[Tree]:
    """The groups of a list's layers of one class, in order. Versions number them differently."""
    found = []
    for name, group in tree.items():
        base, number = re.fullmatch(r"(.*?)(?:_(\d+))?", name, re.S).groups()  # type: ignore[union-attr]
        # The name of a class may end in a number too.
        if stem in (_stem(base), _stem(name)) and isinstance(group, dict):
            found.append((int(number or 0) if _stem(base) == stem else 0, group))
    return [group for _, group in sorted(found, key=lambda pair: pair[0])]


def _layers_in(value: Any) -> list[Layer]:
    items = value.values() if isinstance(value, dict) else value
    return [item for item in items if isinstance(item, Layer)]


def _class_stem(layer: Layer) -> str:
    return _stem(layer._stored_class or type(layer).__name__)


def _lacks_vocabulary(layer: Layer) -> bool:
    """A layer that was given its vocabulary stores none."""
    inner = filter(has_vocabulary, layer._flatten_layers())
    return any(it.get_config().get("vocabulary") is None for it in inner)


class ByAttribute(Stored):
    def __init__(self, name: str) -> None:
        self.name = name
        self._tree: Tree = {}
        # The group of each layer that was found, by its class and name.
        self._found: dict[tuple[str, str], Tree] = {}

    def _insert(self, path: str, leaf: Any) -> None:
        # Keras on Windows joined some paths with backslashes.
        *parents, last = map(_plain, re.split(r"[/\\]", path))
        group = self._tree
        for parent in parents:
            group = group.setdefault(parent, {})
        group[last] = leaf

    def add_weights(self, file: Hdf5) -> None:
        self.count += file.count
        for path, dataset in file.datasets.items():
            if not path.startswith("optimizer"):
                self._insert(path, array_of(dataset))

    def add_assets(self, members: Mapping[str, bytes]) -> None:
        for path, content in members.items():
            if path.startswith("assets/"):
                self._insert(path.removeprefix("assets/"), content)

    def find(self, model: Any, changes: Changes, by_name: bool) -> None:
        if by_name:
            raise ValueError(f"by_name needs a file of the older .h5 format, unlike {self.name}")
        seen: set[int] = set()
        self._find_layer(model, self._tree, changes, seen)
        for layer in model._flatten_layers():
            if id(layer) not in seen and layer._own_weights():
                changes.mismatch(f"it has no weights for the layer '{layer.name}'")

    def _find_own(self, layer: Any, tree: Tree, changes: Changes) -> None:
        stored = tree.get("vars", {})
        if has_vocabulary(layer):
            content = tree.get("vocabulary.txt") or tree.get("lookup_layer", {}).get(
                "vocabulary.txt"
            )
            if content is not None:
                tokens: Any = content.decode().split("\n")
                if "IntegerLookup" in [kind.__name__ for kind in type(layer).__mro__]:
                    tokens = [int(token) for token in tokens if token]
                restore = functools.partial(layer.set_vocabulary, tokens, stored.get("idf_weights"))
                changes.actions.append(restore)
        elif hasattr(layer, "load_own_variables"):
            changes.actions.append(functools.partial(layer.load_own_variables, stored))
        else:
            variables = [variable for variable, _ in layer._own_weights()]
            keys = sorted(stored, key=lambda key: (len(key), key))
            arrays: list[np.ndarray] = [stored[key] for key in keys]
            if isinstance(layer, SpectralNormalization):
                # Keras 3 stores the wrapped layer's kernel here too.
                arrays = arrays[-1:]
            if variables or not layer._is_model:
                changes.add(layer, variables, arrays)

    def _find_layer(self, layer: Any, tree: Tree, changes: Changes, seen: set[int]) -> None:
        seen.add(id(layer))
        self._find_own(layer, tree, changes)
        if has_vocabulary(layer):
            return
        held = layer._attributes() | ({"layers": layer.layers} if layer._is_model else {})
        for name in sorted(held, key=str.lower):
            value, group = held[name], tree.get(_plain(name))
            if not isinstance(group, dict):
                continue
            if isinstance(value, Layer) and id(value) not in seen:
                self._find_layer(value, group, changes, seen)
            elif isinstance(value, (list, tuple, dict)):
                self._find_list(_layers_in(value), group, changes, seen)

    def _find_list(self, layers: list[Any], tree: Tree, changes: Changes, seen: set[int]) -> None:
        layers = [layer for layer in layers if has_state(layer) and id(layer) not in seen]
        by_class = collections.Counter(map(_class_stem, layers))
        groups = {stem: _numbered(tree, stem)[::-1] for stem in by_class}
        for layer in layers:
            stem = _class_stem(layer)
            waiting = by_class[stem]
            by_class[stem] = waiting - 1
            if id(layer) in seen:
                continue
            # Files do not always mark a layer that two models share, but store it only once.
            earlier = self._found.get((stem, layer.name))
            if earlier is not None and len(groups[stem]) < waiting:
                self._find_layer(layer, earlier, changes, seen)
            elif groups[stem] and (
                layer.weights or len(groups[stem]) >= waiting or _lacks_vocabulary(layer)
            ):
                self._found[stem, layer.name] = groups[stem][-1]
                self._find_layer(layer, groups[stem].pop(), changes, seen)
        if extra := [stem for stem, left in groups.items() if left]:
            changes.mismatch(f"it has more layers of the classes {extra} than the model")
