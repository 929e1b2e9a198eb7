import numpy as np
import pytest

from oracle import run, run_op, sample


def floats(values):
    return np.array(values, "float32")


VALUES = sample(4, 3, 5, low=-4, high=4)
LOWS, HIGHS = floats([-1, 0, 0.5]), floats([2, 0, 3])
WHOLE = dict(input=VALUES, input_min=floats(-1), input_max=floats(2.5))
BY_CHANNEL = dict(input=VALUES, input_min=LOWS, input_max=HIGHS + 1, axis=1)
BACKWARD = dict(gradients=sample(4, 3, 3), inputs=VALUES[..., :3])
HALVES = dict(input=floats([-1.5, -0.5, 0.5, 2.5]), input_min=floats(-128), input_max=floats(127))

CASES = [
    *[("FakeQuantWithMinMaxArgs", dict(inputs=VALUES, **attrs)) for attrs in [
        {}, dict(min=-0.1, max=3.0, num_bits=4, narrow_range=True), dict(min=1.0, max=2.0),
        dict(min=-3.0, max=-1.0), dict(min=1.0, max=1.0), dict(num_bits=17),
    ]],
    *[("FakeQuantWithMinMaxVars",
       dict(inputs=VALUES, min=floats(low), max=floats(high), num_bits=5))
      for low, high in [(-1, 2), (0, 0), ([0], [1])]],
    *[("FakeQuantWithMinMaxVarsPerChannel", dict(inputs=values, min=LOWS, max=HIGHS + 1))
      for values in [VALUES[..., :3], VALUES[0, :, 0], VALUES]],
    *[("QuantizeAndDequantizeV2", arguments) for arguments in [
        WHOLE, dict(WHOLE, range_given=True, num_bits=3), dict(WHOLE, signed_input=False),
        dict(WHOLE, narrow_range=True), BY_CHANNEL,
        dict(WHOLE, input=VALUES * 0), dict(WHOLE, num_bits=0),
        dict(WHOLE, input_min=floats(3), range_given=True),
        dict(HALVES, range_given=True), dict(HALVES, range_given=True, round_mode="HALF_UP"),
    ]],
    ("QuantizeAndDequantizeV3", dict(WHOLE, num_bits=np.array(4, "int32"))),
    ("QuantizeAndDequantizeV3", dict(BY_CHANNEL, num_bits=np.array(4, "int32"))),
    ("QuantizeAndDequantizeV4", {name: value.astype("float64") for name, value in WHOLE.items()}),
    ("FakeQuantWithMinMaxArgsGradient", dict(BACKWARD, min=-1.0, max=2.0)),
    *[("FakeQuantWithMinMaxVarsGradient", dict(BACKWARD, min=floats(-high), max=floats(high)))
      for high in [0, 2]],
    ("FakeQuantWithMinMaxVarsPerChannelGradient", dict(BACKWARD, min=LOWS, max=HIGHS)),
]  # fmt: skip


@pytest.mark.parametrize(("op", "arguments"), CASES)
def test_op(like_tensorflow, op, arguments):
    like_tensorflow(lambda tf: run_op(tf, op, **arguments))


SCHEMES = [
    *[dict(mode=mode) for mode in ["MIN_COMBINED", "MIN_FIRST", "SCALED"]],
    dict(mode="SCALED", narrow_range=True),
    dict(mode="SCALED", axis=1),
    dict(mode="MIN_COMBINED", axis=1),
]


@pytest.mark.parametrize("dtype", ["quint8", "qint8", "qint16", "quint16"])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_quantize_and_dequantize(like_tensorflow, scheme, dtype):
    low, high = (LOWS, HIGHS) if "axis" in scheme else (floats(-1.3), floats(2.9))

    def compute(tf):
        steps, *bounds = tf.raw_ops.QuantizeV2(
            input=VALUES, min_range=low, max_range=high, T=getattr(tf, dtype), **scheme
        )
        values = tf.raw_ops.Dequantize(
            input=steps, min_range=bounds[0], max_range=bounds[1], **scheme
        )
        steps, *rest = run(tf, [steps, *bounds, values])
        return steps.view(dtype[1:]), rest, [t.shape.as_list() for t in (*bounds, values)]

    like_tensorflow(compute)
