"""No internal path of an installed TensorFlow leads to an object with another meaning."""

import importlib.util
import inspect
import os
import sys
import typing

import pytest

from tinytf._core.signature import signature_of
from tinytf._internal_paths import forwarding, generated, table

pytestmark = pytest.mark.skipif(
    importlib.util.find_spec("tensorflow") is None, reason="needs real TensorFlow"
)


@pytest.fixture(scope="module")
def real():
    os.environ.setdefault("TF_USE_LEGACY_KERAS", "1")
    return importlib.import_module("tensorflow.compat.v1")


def internal_callables():
    for name, module in list(sys.modules.items()):
        path = name.removeprefix("tensorflow.")
        if path.startswith("python.") and table.is_module(path) and "keras" not in path:
            for attribute, value in list(vars(module).items()):
                if callable(value) and not attribute.startswith("_") and attribute != "FLAGS":
                    yield path, attribute, value


def keywords(function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


# The internal and the public keyword for one argument. The internal one is refused.
RENAMED = {
    ("input", "string_tensor"),
    ("input", "value"),
    ("input", "x"),
    ("name", "device_name_or_function"),
    ("p", "x"),
    ("ref", "variable"),
}


def test_a_path_leads_to_the_same_object_or_to_one_that_takes_its_arguments(real):
    compared, wrong = 0, []
    for path, name, internal in internal_callables():
        target = None if ".gen_" in path else forwarding.target_of(path, name)
        if target is None or ":" in target or internal is typing.cast:
            continue
        public = real
        for part in filter(None, target.split(".")):
            public = getattr(public, part, None)
        if public is None:
            continue
        compared += 1
        # The internal form of a function may have more options, which are then refused.
        shared = [*zip(keywords(internal), keywords(public), strict=False)]
        is_alike = all(a == b or (a, b) in RENAMED for a, b in shared)
        is_alike &= inspect.isclass(public) or not inspect.isclass(internal)
        if internal is not public and not is_alike:
            wrong.append(f"{path}.{name}{keywords(internal)} is not {target}{keywords(public)}")
    assert compared > 1500
    assert not wrong, "\n".join(wrong)


def test_generated_functions_take_their_arguments_in_tensorflows_order(real):
    compared, wrong = 0, []
    for path, name, internal in internal_callables():
        ours = generated.op_named(name) if ".gen_" in path else None
        if ours is not None:
            compared += 1
            order = generated.positional_keywords(ours.__name__, signature_of(ours.__name__))
            if order != keywords(internal)[: len(order)]:
                wrong.append(f"{name}: {order} is not {keywords(internal)}")
    assert compared > 400
    assert not wrong, "\n".join(wrong)
