import numpy as np
import pytest

from oracle import run_op, sample

CASES = [
    ("Identity", dict(input=sample(2, 3))),
    ("IdentityN", dict(input=[sample(2), sample(40, dtype="int64")])),
    ("Snapshot", dict(input=sample(5, 9))),
    ("DeepCopy", dict(x=np.array([b"a", b""], object))),
    ("StopGradient", dict(input=sample())),
    ("PreventGradient", dict(input=sample(3, dtype="complex64"))),
    ("PlaceholderWithDefault", dict(input=sample(2), shape=[None])),
    ("EnsureShape", dict(input=sample(2, 3), shape=[None, 3])),
    ("EnsureShape", dict(input=sample(2, 3), shape=[4, 3])),
    ("ToBool", dict(input=np.array(0.0))),
    ("ToBool", dict(input=np.zeros(2))),
]


@pytest.mark.parametrize(("op", "arguments"), CASES)
def test_op(like_tensorflow, op, arguments):
    like_tensorflow(lambda tf: run_op(tf, op, **arguments))
