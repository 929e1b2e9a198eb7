import numpy as np
import pytest

from oracle import sample

SHAPE = (4, 5)
LABELS = [sample(*SHAPE, seed=seed) > 0 for seed in (0, 1)]
SCORES = [sample(*SHAPE, low=0, high=1, seed=seed) for seed in (2, 3)]
WEIGHTS = np.array([[1], [0], [2], [0.5]], np.float32)
COUNTS = ["true_positives", "false_positives", "true_negatives", "false_negatives"]
METHODS = ["trapezoidal", "careful_interpolation", "minoring", "majoring"]

# Each takes `tf.metrics`, labels as floats, and scores.
CALLS = [
    "m.mean(scores, weights)",
    "m.mean_tensor(scores, weights)",
    "m.percentage_below(scores, 0.3, weights)",
    "m.mean_iou(labels, tf.round(scores), 3, None if weights is None else scores)",
    "m.mean_per_class_accuracy(labels, tf.round(scores), 3, None if weights is None else scores)",
    "m.auc(labels, scores, weights, thresholds=[0.6, 0.2])",
    *(
        f"m.auc(labels, scores, weights, 9, curve='PR', summation_method={way!r})"
        for way in METHODS
    ),
    *(f"m.{name}(labels, scores, weights)" for name in ("mean_absolute_error", "auc")),
    *(f"m.{root}mean_squared_error(labels, scores, weights)" for root in ("", "root_")),
    "m.accuracy(labels, tf.round(scores), weights)",
    *(f"m.{name}(labels, scores > 0.5, weights)" for name in ("precision", "recall", *COUNTS)),
    *(
        f"m.{name}_at_thresholds(labels, scores, [0.2, 0.7], weights)"
        for name in ("precision", "recall", *COUNTS)
    ),
]


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("call", CALLS)
def test_accumulates_over_batches(like_tensorflow, call, weights):
    def compute(tf):
        labels, scores = tf.placeholder(tf.float32, SHAPE), tf.placeholder(tf.float32, SHAPE)
        value, update = eval(call, {"m": tf.metrics, "weights": weights, **locals()})
        with tf.Session() as session:
            session.run(tf.local_variables_initializer())
            steps = [
                session.run(update, {labels: truth, scores: guess})
                for truth, guess in zip(LABELS, SCORES, strict=True)
            ]
            return steps, session.run(value), sorted(v.name for v in tf.local_variables())

    like_tensorflow(compute)
