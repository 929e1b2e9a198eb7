"""What an editor shows of the public API."""

import ast
import importlib
import inspect
import pickle
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tinytf as tf
from samples import ROOT

MODULES = ["tinytf"] + [
    module.name
    for module in pkgutil.walk_packages(tf.__path__, "tinytf.")
    if "._" not in module.name
]


def public_members(name):
    if name == "tinytf.flags":
        pytest.importorskip("absl")
    if name.startswith("tinytf.lite"):
        pytest.importorskip("ai_edge_litert")
    module = importlib.import_module(name)
    listed = None if "_NAMES" in vars(module) else vars(module).get("__all__")
    names = listed or [name for name in dir(module) if name[0] != "_"]
    return module, {name: getattr(module, name) for name in names}


def is_ours(value):
    return (getattr(value, "__module__", None) or "").startswith("tinytf")


def undocumented(name, value):
    if not is_ours(value) or value.__module__ == "tinytf.protos":
        return
    if (inspect.isroutine(value) or inspect.isclass(value)) and not value.__doc__:
        yield name
    if inspect.isclass(value):
        for key, member in inspect.getmembers(value):
            function = member.fget if isinstance(member, property) else member
            is_public_method = key[0] != "_" and inspect.isroutine(function) and is_ours(function)
            # An override shares the docstring of what it overrides.
            if is_public_method and not any(
                getattr(base, key).__doc__ for base in value.__mro__ if hasattr(base, key)
            ):
                yield f"{function.__module__}:{function.__qualname__}"


@pytest.mark.parametrize("name", MODULES)
def test_public_names_have_docstrings(name):
    module, members = public_members(name)
    assert module.__doc__
    missing = {found for key, value in members.items() for found in undocumented(key, value)}
    assert not missing, " ".join(sorted(missing))


def names_in_source(path):
    """The names that a module binds, read without running it."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            yield from public_members(node.module)[1]
        elif isinstance(node, ast.alias):
            yield node.asname or node.name


@pytest.mark.parametrize("name", MODULES)
def test_lazy_names_are_declared_for_editors(name):
    module, members = public_members(name)
    source = Path(module.__file__)
    stub = source.with_suffix(".pyi")
    declared = set(names_in_source(stub if stub.exists() else source))
    missing = set(members) - declared
    assert not missing, " ".join(sorted(missing))


def test_generated_stubs_are_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts" / "write_stubs.py", tmp_path], check=True)
    written = [path.relative_to(tmp_path) for path in tmp_path.rglob("*.*")]
    stale = [path for path in written if (ROOT / path).read_text() != (tmp_path / path).read_text()]
    assert written and not stale, "run python scripts/write_stubs.py"


@pytest.mark.parametrize("name", MODULES)
def test_functions_pickle_under_a_public_name(name):
    for value in public_members(name)[1].values():
        if inspect.isfunction(value) and is_ours(value):
            assert pickle.loads(pickle.dumps(value)) is value
            assert value.__module__ in MODULES


@pytest.mark.parametrize(
    "first",
    [
        "from tinytf.raw_ops import Neg; x = Neg(x=1)",
        "from tinytf import constant; x = constant(1)",
        "from tinytf.eager import TensorHandle; from tinytf import enable_eager_execution as on;"
        "on(); x = TensorHandle(1)",
    ],
)
def test_tensors_have_operators_whatever_is_imported_first(first):
    subprocess.run([sys.executable, "-c", f"{first}; assert (x + 1).shape == []"], check=True)


def test_no_module_imports_the_root_but_those_that_stand_for_it():
    package = Path(tf.__file__).parent
    importers = [
        path.relative_to(package).as_posix()
        for path in sorted(package.rglob("*.py"))
        if re.search(r"^\s*import tinytf( as \w+)?$", path.read_text(encoding="utf-8"), re.M)
    ]
    assert importers == [
        "_alias/__init__.py",
        "_internal_paths/forwarding.py",
        "compat/__init__.py",
    ]


def test_the_native_stub_matches_the_module(tmp_path):
    pytest.importorskip("mypy")
    # PyO3 lists every name in `__all__`; stubtest checks each of them anyway.
    allowed = tmp_path / "allowed.txt"
    allowed.write_text("tinytf._native.__all__\n")
    command = [sys.executable, "-m", "mypy.stubtest", "tinytf._native", "--allowlist", allowed]
    subprocess.run([*command, "--mypy-config-file", "pyproject.toml"], cwd=ROOT, check=True)
