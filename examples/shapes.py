"""Noisy 20x20 drawings of four shapes: the data of the demo model."""

import numpy as np

NAMES = ("ring", "square", "cross", "triangle")
SIZE = 20


def draw(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Images of shape (count, 20, 20, 1), and the index of each one's shape."""
    random = np.random.RandomState(seed)
    labels = random.randint(len(NAMES), size=count)
    centres = random.uniform(8, 12, (2, count, 1, 1))
    radius = random.uniform(5, 7, (count, 1, 1))
    y, x = (np.mgrid[:SIZE, :SIZE][:, None] - centres) / radius
    box = np.maximum(abs(x), abs(y))
    distances = [
        abs(np.hypot(x, y) - 1),
        abs(box - 1),
        np.maximum(np.minimum(abs(x), abs(y)), box - 1),
        abs(np.maximum(y, 0.87 * abs(x) - 0.5 * y) - 0.55),
    ]
    ink = np.choose(labels[:, None, None], distances) * radius < 0.7
    images = ink + random.normal(0, 0.15, ink.shape)
    return images[..., None].astype("float32"), labels
