import shutil
import subprocess
import sys

import pytest

from samples import ROOT, python_samples

# tests/serving runs the samples of serving.md, which need a server.
PAGES = [
    path.relative_to(ROOT).as_posix()
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if path.name != "serving.md" and python_samples(path)
]


@pytest.mark.parametrize("page", PAGES)
def test_samples_run_in_order_as_one_script(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "page.py").write_text("\n".join(python_samples(page)), encoding="utf-8")
    done = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
