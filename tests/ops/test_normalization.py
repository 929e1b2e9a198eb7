import numpy as np
import pytest

from oracle import run_op, sample

MASKED = np.float32([[900, 899, -np.inf], [-1e9, 0, -1e9]])


def batch_norm(x, channels, **attributes):
    names = ["scale", "offset", "mean", "variance"]
    vectors = {name: sample(channels, low=0.5, seed=name) for name in names}
    return dict(x=x, epsilon=0.01, **vectors) | attributes


def batch_norm_gradient(shape, channels, **attributes):
    x = sample(*shape)
    others = (0, 2, 3) if attributes.get("data_format") == "NCHW" else (0, 1, 2)
    saved = dict(reserve_space_1=x.mean(others), reserve_space_2=x.var(others))
    return dict(
        y_backprop=sample(*shape, seed=1), x=x, scale=sample(channels), **saved, **attributes
    )


CASES = [
    *[
        (op, dict(logits=logits))
        for op in ["Softmax", "LogSoftmax"]
        for logits in [
            MASKED,
            sample(3, 90, 37, high=9),
            sample(5000),
            sample(2, 3, dtype="float64"),
            sample(2, 3, dtype="float16"),
            sample(2, 0),
        ]
    ],
    ("LogSoftmax", dict(logits=sample())),
    *[
        ("SoftmaxCrossEntropyWithLogits", dict(features=features, labels=labels))
        for features, labels in [
            (sample(3, 5), sample(3, 5, low=0, high=0.4)),
            (sample(1, 3, dtype="float64"), sample(2, 3, dtype="float64")),
            (sample(3), sample(3)),
        ]
    ],
    *[
        (
            "SparseSoftmaxCrossEntropyWithLogits",
            dict(features=sample(3, 4), labels=np.int32(labels)),
        )
        for labels in ([3, 0, 1], [0, -1, 0], [0])
    ],
    ("LRN", dict(input=sample(1, 2, 3, 4))),
    ("LRN", dict(input=sample(2, 9, 9, 33), depth_radius=2, bias=2.0, alpha=0.3, beta=0.75)),
    (
        "LRNGrad",
        dict(
            input_grads=sample(1, 2, 1, 6),
            input_image=sample(1, 2, 1, 6, seed=1),
            output_image=sample(1, 2, 1, 6, seed=2),
            depth_radius=1,
            beta=0.75,
        ),
    ),
]
BATCH_NORMS = [
    ("FusedBatchNormGrad", batch_norm_gradient((2, 3, 2, 20), 20)),
    ("FusedBatchNormGradV2", batch_norm_gradient((2, 3, 2, 4), 3, data_format="NCHW")),
    (
        "FusedBatchNormGradV3",
        batch_norm_gradient((2, 3, 2, 4), 4, is_training=False, reserve_space_3=sample()),
    ),
    ("FusedBatchNorm", batch_norm(sample(2, 3, 3, 20), 20, is_training=False)),
    ("FusedBatchNorm", batch_norm(sample(2, 3, 3, 4), 4, mean=sample(0), variance=sample(0))),
    ("FusedBatchNorm", batch_norm(sample(2, 3, 3, 4), 3)),
    ("FusedBatchNormV2", batch_norm(sample(2, 3, 3, 2, dtype="float16"), 2, is_training=False)),
    ("FusedBatchNormV3", batch_norm(sample(2, 3, 5, 4), 3, data_format="NCHW")),
    ("FusedBatchNormV3", batch_norm(sample(2, 2, 1, 3), 3, exponential_avg_factor=0.25)),
    ("FusedBatchNormV3", batch_norm(sample(2, 2, 2, 3, 4), 4, data_format="NDHWC")),
]


@pytest.mark.parametrize(("op", "arguments"), CASES)
def test_op(like_tensorflow, op, arguments):
    like_tensorflow(lambda tf: run_op(tf, op, **arguments))


@pytest.mark.parametrize(("op", "arguments"), BATCH_NORMS)
def test_batch_norm(like_tensorflow, op, arguments):
    def compute(tf):
        outcome = run_op(tf, op, **arguments)
        # The values of the reserve spaces mean nothing to users.
        return outcome["shapes"], outcome["results"][:3]

    like_tensorflow(compute)
