import json
import subprocess
import sys

import numpy as np
import pytest

from model_files import ROWS, WEIGHTS, export, freeze, frozen_linear, linear, vocabulary
from tinytf._cli import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export(tmp_path / "m", linear)
    np.save("x.npy", ROWS)


@pytest.fixture
def output(capsys):
    def of(line):
        assert main(line.split()) == 0
        return capsys.readouterr().out

    return of


def test_show(output):
    text = output("show m")
    assert "features  float32[?, 3]  x:0" in text and "parameters: 6" in text
    assert "1  MatMul" in text and "unsupported ops: none" in text
    summary = json.loads(output("show m --json --signature total"))
    assert summary["signatures"]["total"]["inputs"]["features"]["shape"] == [None, 3]
    assert (summary["parameters"], summary["ops"]["MatMul"]) == (6, 1)


def test_show_names_unsupported_ops_and_draws_any_name_as_text(output, tmp_path):
    (tmp_path / "g.pbtxt").write_text(
        'node { name: "a/b/x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }'
        r'node { name: "a/\"];\\\033<y>" op: "Mystery" input: "a/b/x" }'
    )
    assert "unsupported ops: Mystery" in output("show g.pbtxt")
    assert "\033" not in output("show g.pbtxt")
    drawing = output("show g.pbtxt --dot")
    assert r'[label="\"];\\\\x1b<y>\nMystery"];' in drawing and "n1 -> n0" in drawing
    assert drawing.count("subgraph cluster") == 2 and drawing.count("{") == drawing.count("}")


@pytest.mark.parametrize("options", ["--input features=x.npy", "--input x.npy --batch-size 2"])
def test_run(output, options):
    assert output(f"run m {options} --output out.npz") == ""
    assert np.load("out.npz")["y"].tolist() == (ROWS @ WEIGHTS).tolist()


def test_run_with_a_scalar_beside_batches(output):
    np.savez("both.npz", features=ROWS, scale=2.0)
    output("run m --input both.npz --batch-size 3 --output y.npy")
    assert np.load("y.npy").tolist() == (2 * ROWS @ WEIGHTS).tolist()


def test_run_prints_without_an_output_file(output, tmp_path):
    assert output("run m --signature total --input x.npy") == "sum: float32[]\n105.0\n"
    freeze(tmp_path / "f.pb", frozen_linear)
    assert "dense/hidden: float32[5, 2]" in output("run f.pb --input x=x.npy --fetch dense/hidden")


def test_strings_need_no_pickle(output, tmp_path):
    export(tmp_path / "v", vocabulary(tmp_path / "words.txt"))
    np.save("words.npy", ["bee", "é"])
    output("run v --input words.npy --output out.npz")
    assert (np.load("out.npz")["ids"].tolist(), np.load("out.npz")["text"]) == (
        [1, -1],
        b"ant\nbee\n",
    )


def test_progress_shows_on_a_terminal_only(capsys, monkeypatch):
    line = ["run", "m", "--input", "x.npy", "--batch-size", "2", "--output", "out.npz"]
    main(line)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    main(line)
    assert "2/5 rows\r" in capsys.readouterr().err


def test_profile(output, tmp_path):
    text = output("profile m --batch-size 64 --runs 2 --trace trace.json")
    assert "GFLOP/s" in text and "[64, 2]" in text and "random inputs: features [64, 3]" in text
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert max(event["args"]["flops"] for event in events) == 2 * 64 * 3 * 2
    assert "random" not in output("profile m --input x.npy")


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("show absent", "absent"),
        ("show x.npy", "x.npy"),
        ("show m --tags train", "--tags, one of ['serve']"),
        ("run m --signature totl", "'total'"),
        ("run m", "'features'"),
        ("run m --input feature=x.npy", "mean 'features'"),
        ("run m --input features=absent.npy", "absent.npy"),
        ("run m --input features=m/saved_model.pb", "numpy.save"),
        ("run m --input scale=x.npy features=x.npy", "'scale'"),
        ("run m --input x.npy x.npy", "twice"),
        ("run m --input x.npy --output absent/out.npz", "'absent/out.npz'"),
        ("run m --input x.npy --signature total --batch-size 2 --output out.npz", "--batch-size"),
        ("profile m --shape features=2,4", "--shape"),
    ],
)
def test_a_mistake_is_one_line_and_loses_nothing(capsys, tmp_path, line, hint):
    (tmp_path / "out.npz").write_text("earlier")
    assert main(line.split()) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert hint in message
    assert [path.read_text() for path in tmp_path.glob("out.*")] == ["earlier"]


def test_as_a_module():
    done = subprocess.run([sys.executable, "-m", "tinytf", "run"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_output_follows_a_link_and_keeps_the_mode(output, tmp_path):
    (tmp_path / "private.npz").touch(0o600)
    (tmp_path / "link.npz").symlink_to("private.npz")
    output("run m --input x.npy --output link.npz")
    assert (tmp_path / "link.npz").is_symlink() and len(np.load("private.npz")) == 1
    assert (tmp_path / "private.npz").stat().st_mode & 0o777 == 0o600


def test_any_damage_to_an_input_is_explained(capsys, tmp_path):
    np.savez_compressed("x.npz", features=ROWS)
    for name in "x.npy", "x.npz":
        whole = (tmp_path / name).read_bytes()
        for position in range(0, len(whole), 3):
            (tmp_path / name).write_bytes(whole[:position] + b"(" + whole[position + 1 :])
            status = main(["run", "m", "--input", name])
            assert capsys.readouterr().err.count("\n") == status
