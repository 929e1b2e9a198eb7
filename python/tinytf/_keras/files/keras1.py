"""Keras 1's layers, under today's names and arguments."""

from __future__ import annotations

from typing import Any

from tinytf import nest

Config = dict[str, Any]


def _table(text: str) -> dict[str, str]:
    return dict(word.split("=") for word in text.split())


_CLASSES = _table(
    """
    Convolution1D=Conv1D Convolution2D=Conv2D Convolution3D=Conv3D AtrousConvolution1D=Conv1D
    AtrousConvolution2D=Conv2D TimeDistributedDense=Dense
    SeparableConvolution2D=SeparableConv2D
    """
)
_MERGES = _table(
    "sum=Add mul=Multiply ave=Average max=Maximum concat=Concatenate dot=Dot cos=Cosine"
)
_KEYS = _table(
    """
    nb_filter=filters filter_length=kernel_size subsample=strides subsample_length=strides
    stride=strides border_mode=padding atrous_rate=dilation_rate pool_length=pool_size bias=use_bias
    inner_activation=recurrent_activation p=rate sigma=stddev length=size
    """
)
_KERNEL_SIZES = ("nb_row", "nb_col", "kernel_dim1", "kernel_dim2", "kernel_dim3")
_FOR_TRAINING = ("init", "_regularizer", "_constraint", "dropout_W", "dropout_U", "consume_less")
# Any of these shows that Keras 1 wrote a config.
_MARKS = {*_KEYS, "init", "dim_ordering", "mode", "input_dtype", "W_regularizer"}


def _merge(config: Config) -> tuple[str, Config]:
    common, mode = {"name": config["name"]}, config["mode"]
    if config.get("mode_type", "raw") != "raw" or mode not in _MERGES:
        return "Lambda", common | {"function": mode, "arguments": config.get("arguments")}
    if mode == "concat":
        common["axis"] = config["concat_axis"]
    if mode in ("dot", "cos"):
        axes = nest.flatten(config["dot_axes"])
        common |= {"axes": axes if len(axes) > 1 else axes[0], "normalize": mode == "cos"}
    return _MERGES[mode], common


def _padding(padding: Any, kind: str) -> Any:
    if isinstance(padding, dict):
        sides = ["top", "bottom"] * (kind == "ZeroPadding2D") + ["left", "right"]
        padding = [padding.get(f"{side}_pad", 0) for side in sides]
    is_four = kind == "ZeroPadding2D" and not isinstance(padding, int) and len(padding) == 4
    return [padding[:2], padding[2:]] if is_four else padding


def translated(kind: str, config: Config) -> tuple[str, Config]:
    """A standard layer's class and config. Those of a later Keras stay as they are."""
    if kind == "Merge":
        return _merge(config)
    if kind.startswith("ZeroPadding"):
        config = config | {"padding": _padding(config["padding"], kind)}
    if _MARKS.isdisjoint(config):
        return _CLASSES.get(kind, kind), config
    new = {_KEYS.get(key, key): it for key, it in config.items() if not key.endswith(_FOR_TRAINING)}
    if sizes := [new.pop(key) for key in _KERNEL_SIZES if key in new]:
        new["kernel_size"] = sizes
    if "dim_ordering" in new:
        is_first = new.pop("dim_ordering") == "th"
        new["data_format"] = "channels_first" if is_first else "channels_last"
    if kind == "Embedding":
        new.pop("dropout", None)
    elif "output_dim" in new:
        new["units"] = new.pop("output_dim")
    if kind != "Embedding":
        new.pop("input_dim", None), new.pop("input_length", None)
    if kind == "BatchNormalization" and (mode := new.pop("mode", 0)):
        kind = "BatchStatistics" if mode == 2 else f"BatchNormalization(mode={mode})"
    if kind == "Deconvolution2D":
        kind = "Deconvolution"
    return _CLASSES.get(kind, kind), new
