import subprocess
import sys

import tinytf as tf
from samples import ROOT


def test_the_example_trains_saves_and_runs_its_export(tmp_path):
    command = [sys.executable, ROOT / "examples" / "train_and_export.py", tmp_path / "my run"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(done.stdout.split()[-1]) > 0.95
    assert tf.train.load_checkpoint(tmp_path / "my run").get_tensor("global_step") == 300
