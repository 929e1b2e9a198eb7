"""TensorFlow's graph runtime in a wheel of a few megabytes: `import tinytf as tf`."""

import importlib as _importlib
import importlib.util as _importlib_util
import typing as _typing

if _typing.TYPE_CHECKING:
    from tinytf import (
        app as app,
        audio as audio,
        bitwise as bitwise,
        compat as compat,
        config as config,
        data as data,
        debugging as debugging,
        distributions as distributions,
        dtypes as dtypes,
        eager as eager,
        errors as errors,
        flags as flags,
        gfile as gfile,
        graph_util as graph_util,
        image as image,
        initializers as initializers,
        io as io,
        layers as layers,
        linalg as linalg,
        logging as logging,
        lookup as lookup,
        losses as losses,
        manip as manip,
        math as math,
        metrics as metrics,
        nest as nest,
        nn as nn,
        protos as protos,
        python_io as python_io,
        quantization as quantization,
        random as random,
        raw_ops as raw_ops,
        saved_model as saved_model,
        serving as serving,
        signal as signal,
        sparse as sparse,
        spectral as spectral,
        strings as strings,
        summary as summary,
        tensor_shape as tensor_shape,
        test as test,
        train as train,
        version as version,
    )
    from tinytf._exports.checks import *
    from tinytf._exports.control_flow import *
    from tinytf._exports.core import *
    from tinytf._exports.logs import *
    from tinytf._exports.math import *
    from tinytf._exports.models import *
    from tinytf._exports.ops import *
    from tinytf._exports.parsing import *
    from tinytf._exports.training import *
    from tinytf._exports.values import *
    from tinytf._exports.variables import *
    from tinytf.protos import (
        AttrValue as AttrValue,
        ConfigProto as ConfigProto,
        Event as Event,
        GPUOptions as GPUOptions,
        GraphDef as GraphDef,
        GraphOptions as GraphOptions,
        HistogramProto as HistogramProto,
        MetaGraphDef as MetaGraphDef,
        NameAttrList as NameAttrList,
        NodeDef as NodeDef,
        OptimizerOptions as OptimizerOptions,
        RunMetadata as RunMetadata,
        RunOptions as RunOptions,
        Summary as Summary,
        SummaryMetadata as SummaryMetadata,
        TensorInfo as TensorInfo,
    )

# Cheapest and most used first: a look-up imports areas until one has the name.
_AREAS = (
    *("values", "core", "math", "ops", "variables", "control_flow", "checks", "parsing"),
    *("training", "models", "logs"),
)
# Running a stored model must not import the areas that build graphs.
_MODEL_NAMES = ("Model", "load")
_MESSAGES = (
    *("AttrValue", "ConfigProto", "Event", "GPUOptions", "GraphDef", "GraphOptions"),
    *("HistogramProto", "MetaGraphDef", "NameAttrList", "NodeDef", "OptimizerOptions"),
    *("RunMetadata", "RunOptions", "Summary", "SummaryMetadata", "TensorInfo"),
)


def _area(name: str) -> _typing.Any:
    return _importlib.import_module(f"tinytf._exports.{name}")


def __getattr__(name: str) -> _typing.Any:
    if name.isidentifier() and _importlib_util.find_spec(f"tinytf.{name}") is not None:
        return _importlib.import_module(f"tinytf.{name}")
    if name in _MESSAGES:
        return getattr(_importlib.import_module("tinytf.protos"), name)
    for area in map(_area, ["models"] if name in _MODEL_NAMES else _AREAS):
        if name in area.__all__:
            globals()[name] = value = getattr(area, name)
            return value
    raise _importlib.import_module("tinytf._left_out").missing_attribute(__name__, name)


def __dir__() -> list[str]:
    import pkgutil

    modules = [module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]
    return sorted(
        {*modules, *_MESSAGES, *(name for area in _AREAS for name in _area(area).__all__)}
    )
