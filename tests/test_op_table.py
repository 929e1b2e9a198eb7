"""The op table and the schema, as wholes."""

import os
import re
import runpy
import subprocess
import sys

import pytest
from google.protobuf import descriptor_pb2

import tinytf
from samples import ROOT
from tinytf import _native
from tinytf._core.operation import attr_value
from tinytf._core.signature import signature_of


def test_the_page_of_ops_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "write_ops_page.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"]()


def describe_arguments(arguments):
    return [
        (a.name, a.type, a.type_attr, a.number_attr, a.type_list_attr, a.is_ref) for a in arguments
    ]


def our_arguments(arguments):
    return [
        (
            a.name,
            a.dtype or 0,
            a.type_attr or "",
            a.count_attr or "",
            a.type_list_attr or "",
            a.is_ref,
        )
        for a in arguments
    ]


def plain(value):
    """An attribute's value, comparable between the two libraries."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if hasattr(value, "tensor_shape"):
        return tinytf.make_ndarray(value).tolist()
    if hasattr(value, "SerializeToString"):
        return value.SerializeToString()
    return getattr(value, "as_datatype_enum", value)


def their_default(attr):
    kind = attr.default_value.WhichOneof("value")
    if kind == "list":
        return [plain(item) for _, items in attr.default_value.list.ListFields() for item in items]
    return kind and plain(getattr(attr.default_value, kind))


def test_signatures_are_tensorflow_s(subtests):
    registry = pytest.importorskip("tensorflow.python.framework.op_def_registry")
    # The op of contrib is no longer in TensorFlow.
    for name in sorted({*dir(tinytf.raw_ops)} - {"ImageProjectiveTransform"}):
        with subtests.test(name):
            ours, theirs = signature_of(name), registry.get(name)
            assert our_arguments(ours.inputs) == describe_arguments(theirs.input_arg)
            assert our_arguments(ours.outputs) == describe_arguments(theirs.output_arg)
            defaults = {
                key: attr.default and plain(attr_value(attr.default))
                for key, attr in ours.attrs.items()
            }
            assert defaults == {attr.name: their_default(attr) for attr in theirs.attr}


def test_schema_fields_are_tensorflow_s():
    pytest.importorskip("tensorflow")
    from google.protobuf import descriptor_pool

    # TensorFlow does not load these messages by itself.
    pytest.importorskip("tensorflow.core.protobuf.tensor_bundle_pb2")

    def check(prefix, message):
        theirs = descriptor_pool.Default().FindMessageTypeByName(f"{prefix}.{message.name}")
        for field in message.field:
            other = theirs.fields_by_name[field.name]
            assert (field.number, field.type) == (other.number, other.type), other.full_name
        for nested in message.nested_type:
            check(theirs.full_name, nested)

    for file in descriptor_pb2.FileDescriptorSet.FromString(_native.schema_descriptors()).file:
        for message in file.message_type if file.package == "tensorflow" else ():
            # Keras has these two, in a package of its own.
            if message.name not in ("KerasObject", "SavedMetadata"):
                check(file.package, message)


def python_with(isa, *arguments):
    environment = {**os.environ, "TINYTF_ISA": isa}
    return subprocess.run(
        [sys.executable, *arguments], env=environment, cwd=ROOT, capture_output=True, text=True
    )


@pytest.mark.parametrize("isa", _native.instruction_sets()[1][1:])
def test_ops_and_passes_on_each_other_instruction_set(isa):
    assert (
        python_with(
            isa, "-c", "import tinytf._native as n; print(n.instruction_sets()[0])"
        ).stdout.strip()
        == isa
    )
    done = python_with(
        isa, "-m", "pytest", "-qx", "-p", "no:cacheprovider", "tests/ops", "tests/runtime"
    )
    assert done.returncode == 0, done.stdout[-3000:]


def test_an_unknown_instruction_set_is_refused():
    assert re.search(
        "TINYTF_ISA is 'mmx'.*scalar", python_with("mmx", "-c", "import tinytf._native").stderr
    )
