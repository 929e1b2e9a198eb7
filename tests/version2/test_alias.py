"""`tinytf exec` and `alias_as_tensorflow`, each in a process of its own."""

import os
import subprocess
import sys

import pytest

REPORT = "import tensorflow as tf; print(tf.__version__, tf.executing_eagerly())"
CHILDREN = f"""
import multiprocessing, subprocess, sys

def report():
    {REPORT}

if __name__ == "__main__":
    for method in ("spawn", "forkserver"):
        child = multiprocessing.get_context(method).Process(target=report)
        child.start()
        child.join()
    subprocess.run([sys.executable, "-c", "import keras; {REPORT}"], check=True)
"""


@pytest.fixture
def python(tmp_path):
    def run(*words, status=0, **variables):
        command, env = [sys.executable, *words], os.environ | variables
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


@pytest.fixture
def script(python, tmp_path):
    def run(source, *options, **expected):
        (tmp_path / "app.py").write_text(source)
        return python("-m", "tinytf", "exec", *options, "app.py", **expected)

    return run


@pytest.mark.parametrize(("options", "line"), [([], "2.22.0 True"), (["--tf1"], "1.15.5 False")])
def test_the_version_reaches_every_kind_of_child(script, options, line):
    assert script(REPORT, *options).splitlines() == [line]
    assert script(CHILDREN, *options).splitlines() == [line] * 3


def test_a_child_without_tinytf_keeps_its_own_tensorflow(script, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "tensorflow.py").write_text("print('real')")
    child = "import sys; sys.path.append('site'); import tensorflow"
    source = f"import subprocess, sys; subprocess.run([sys.executable, '-S', '-c', {child!r}])"
    assert script(source, PYTHONPATH="") == "real\n"


def test_version_1_programs_run_through_compat(script):
    source = """
import tensorflow.compat.v1 as tf
tf.disable_eager_execution()
x = tf.placeholder(tf.float32, [None, 2])
print(tf.Session().run(x * 2, {x: [[1, 2]]}), x.shape[1] / 2, x == x, {x: 1}[x])
tf.disable_v2_behavior()
print(x.shape[1].value)
"""
    assert script(source) == "[[2. 4.]] 1.0 True 1\n2\n"


@pytest.mark.parametrize(
    "source",
    [
        "import tensorflow as tf; tf.Session",
        "import tensorflow as tf; tf.train.AdamOptimizer",
        "import tensorflow as tf; tf.image.resize_images",
        "import tensorflow.contrib.slim",
        "from tensorflow.gfile import Exists",
    ],
)
def test_a_name_of_version_1_points_to_the_option(script, source):
    assert "--tf1" in script(source, status=1).splitlines()[-1]


def test_keras_has_one_home(script):
    source = """
import keras, tf_keras, tinytf, tensorflow as tf
from keras.layers import Dense
from tensorflow.keras.models import load_model
import tf_keras.layers
print(keras is tf_keras is tf.keras is tinytf.keras, Dense is tf.keras.layers.Dense)
"""
    assert script(source) == "True True\n"


@pytest.mark.parametrize("options", [[], ["--tf1"]])
def test_what_is_left_out_can_be_named_but_not_used(script, options):
    source = """
import tensorflow as tf
from tensorflow.estimator import ModeKeys

class Mine(tf.estimator.Estimator):
    def serve(self) -> tf.estimator.export.ServingInputReceiver: ...

assert {ModeKeys.TRAIN: 1, ModeKeys.EVAL: 2}[tf.estimator.ModeKeys.TRAIN] == 1
Mine()
"""
    assert "Cannot use Mine: Estimator is left out" in script(source, *options, status=1)


def test_exec_takes_a_module_or_an_installed_command(python, tmp_path):
    (tmp_path / "tool.py").write_text(
        "import sys, tensorflow as tf\n"
        "def main(): print(tf.__version__, sys.argv[1:]); return 0\n"
        "if __name__ == '__main__': main()\n"
    )
    (info := tmp_path / "tool-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: tool\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[console_scripts]\nrun-tool = tool:main\n")
    exec_ = ("-m", "tinytf", "exec")
    assert python(*exec_, "-m", "tool", "--tf1", "-m") == "2.22.0 ['--tf1', '-m']\n"
    assert python(*exec_, "--tf1", "run-tool", "x") == "1.15.5 ['x']\n"
    assert "no such module" in python(*exec_, "-m", "absent", status=1)
    assert "no such script" in python(*exec_, "absent", status=1)


def test_one_process_has_one_version(python):
    source = "import tinytf; tinytf.alias_as_tensorflow(); tinytf.alias_as_tensorflow(%d)"
    assert python("-c", source % 2) == ""
    assert "version 2 already" in python("-c", source % 1, status=1)


def test_version_2_needs_no_alias(python):
    source = "import tinytf.compat.v2 as tf; tf.enable_v2_behavior(); print(tf.constant(1) == 1)"
    assert python("-c", source) == "tf.Tensor(True, shape=(), dtype=bool)\n"


def test_the_interpreter_is_litert_s(python, tmp_path):
    source = "import tinytf.compat.v2 as tf; print(tf.lite.Interpreter.__module__)"
    (package := tmp_path / "ai_edge_litert").mkdir()
    (package / "__init__.py").touch()
    assert "tinytf[lite]" in python("-c", source, status=1)
    (package / "interpreter.py").write_text("class Interpreter: ...")
    assert python("-c", source) == "ai_edge_litert.interpreter\n"
