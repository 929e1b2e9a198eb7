"""Print a model's signatures, parameters and ops."""

from __future__ import annotations

import argparse
import json
from typing import Any

from tinytf._cli.drawing import dot_source
from tinytf._cli.model_arguments import add_model_arguments, model_from, signature_from
from tinytf._cli.reporting import print_table, printable, reporting_mistakes
from tinytf._models.signature import Port, Signature


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser, runs=False)
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print JSON")
    formats.add_argument("--dot", action="store_true", help="print a drawing for Graphviz")


def _ports_json(ports: list[Port]) -> dict[str, Any]:
    return {p.key: {"name": p.tensor, "dtype": p.dtype.name, "shape": p.sizes} for p in ports}


def _print_signature(signature: Signature) -> None:
    print(f"signature {printable(signature.name)}")
    roles = (("input", signature._inputs), ("output", signature._outputs))
    print_table(
        [(role, p.key, p.describe(), p.tensor) for role, ports in roles for p in ports], "<<<<"
    )
    print()


@reporting_mistakes()
def main(arguments: argparse.Namespace) -> None:
    model = model_from(arguments, start=False)
    if arguments.dot:
        print(dot_source(model._native.outline(signature_from(arguments, model).name)))
        return
    signatures = list(model.signatures.values())
    if arguments.signature is not None:
        signatures = [signature_from(arguments, model)]
    counts, parameters, unsupported = model._native.inventory()
    counts = dict(sorted(counts.items(), key=lambda item: -item[1]))
    if arguments.json:
        described = {
            s.name: {"inputs": _ports_json(s._inputs), "outputs": _ports_json(s._outputs)}
            for s in signatures
        }
        summary = {"parameters": parameters, "ops": counts, "unsupported_ops": unsupported}
        functions = {name: function.describe() for name, function in model.functions.items()}
        print(json.dumps({"signatures": described, "functions": functions, **summary}, indent=2))
        return
    for signature in signatures:
        _print_signature(signature)
    # Keras saves a function for each layer, which a model with signatures has no use for.
    shown = [it for name, it in model.functions.items() if "." not in name or not signatures]
    if shown and arguments.signature is None:
        print(
            *(f"function {printable(line)}" for it in shown for line in it.describe()), "", sep="\n"
        )
    elif not signatures:
        print("no signatures: choose tensors with --feed and --fetch\n")
    print(f"parameters: {parameters:,}\n\nops: {sum(counts.values()):,}")
    print_table([(count, op) for op, count in counts.items()], "><")
    print(f"\nunsupported ops: {printable(', '.join(unsupported)) or 'none'}")
