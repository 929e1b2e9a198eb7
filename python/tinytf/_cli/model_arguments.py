"""The arguments that pick a model and its signature."""

from __future__ import annotations

import argparse
import sys

from tinytf._models.model import Model, Settings, open_model
from tinytf._models.signature import Signature


def positive(text: str) -> int:
    """A whole number above 0, for `argparse`."""
    if not text.isdecimal() or not 0 < int(text) < 2**63:
        raise argparse.ArgumentTypeError(f"{text!r} is no whole number above 0")
    return int(text)


def _tags(text: str) -> list[str]:
    return text.split(",") if text else []


def add_model_arguments(parser: argparse.ArgumentParser, runs: bool) -> None:
    """With `runs`, also the arguments that limit a run."""
    add = parser.add_argument
    add(
        "model",
        metavar="MODEL",
        help="a SavedModel's folder, a frozen .pb or .pbtxt, or a Keras file",
    )
    add("--signature", metavar="NAME", help="default: serving_default, or the only one")
    add("--tags", metavar="A,B", type=_tags, help="picks the meta graph")
    add("--feed", metavar="TENSOR", action="append", help="an input, in place of the placeholders")
    add("--fetch", metavar="TENSOR", action="append", help="an output, in place of the final nodes")
    if not runs:
        parser.set_defaults(threads=0, memory_limit=None, allow=[], precision="float32")
        return
    add("--threads", metavar="N", type=positive, default=0, help="default: all cores")
    add("--memory-limit", metavar="BYTES", type=positive, help="for the tensors of one call")
    add(
        "--precision",
        choices=["float32", "bfloat16", "int8"],
        default="float32",
        help="of large products",
    )
    add("--allow", action="append", choices=["read", "write"], default=[], help="open the sandbox")


def model_from(arguments: argparse.Namespace, start: bool = True) -> Model:
    """The model that the arguments name."""
    settings = Settings(
        arguments.threads, arguments.memory_limit, tuple(arguments.allow), arguments.precision
    )
    names = arguments.tags, arguments.feed, arguments.fetch
    model = open_model(arguments.model, *names, settings, start)
    if model.precision != arguments.precision:
        reason = f"this CPU has no instructions for {arguments.precision}"
        print(f"tinytf: computing in {model.precision}, since {reason}", file=sys.stderr)
    return model


def signature_from(arguments: argparse.Namespace, model: Model) -> Signature:
    """The signature that the arguments name, or the default one."""
    return model._default if arguments.signature is None else model.signatures[arguments.signature]
