"""Each line of `*cases.txt` gives what TensorFlow 2 gives, or with `!` raises the same error."""

import re
import zlib
from pathlib import Path

import numpy as np
import pytest

from oracle import sample

LINES = [
    line
    for path in sorted(Path(__file__).parent.glob("*cases.txt"))
    for line in path.read_text(encoding="utf-8").splitlines()
]


def evaluate(tf, case):
    names = {"tf": tf, "np": np, "c": tf.constant, "r": sample}
    names |= {"x": sample(2, 3), "cube": sample(2, 3, 4), "images": sample(2, 6, 5, 3)}
    names |= {"keras": tf.keras, "ops": tf.keras.ops, "utils": tf.keras.utils}
    *statements, expression = case.removeprefix("!").split("; ")
    exec("\n".join(statements), names)
    return eval(expression, names)


def label(case):
    words = "_".join(re.findall(r"\w+", case.replace("tf.", ""), re.ASCII))
    return f"{words[:48]}-{zlib.crc32(case.encode()):08x}"


@pytest.mark.parametrize("case", [line for line in LINES if line and line[0] != "#"], ids=label)
def test_case(like_tensorflow2, recording, request, case):
    like_tensorflow2(lambda tf: evaluate(tf, case))
    answer = recording.answers[request.node.name.removeprefix("test_")]
    assert str(answer).startswith("raises") == case.startswith("!")
