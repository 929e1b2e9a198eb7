"""Batch inference on a pool of processes. Takes a start method: `spawn` (default) or `fork`."""

import multiprocessing
import sys
from pathlib import Path

import numpy as np
import shapes

import tinytf


def classify(model: tinytf.Model, images: np.ndarray) -> np.ndarray:
    return model(images)["probabilities"].argmax(1)


if __name__ == "__main__":
    model = tinytf.load(Path(__file__).with_name("shapes.pb"), threads=1)
    images, labels = shapes.draw(256, seed=0)
    context = multiprocessing.get_context(sys.argv[1] if sys.argv[1:] else "spawn")
    with context.Pool(2) as pool:
        # Every task carries the model, but a worker loads it only once.
        batches = pool.starmap(classify, [(model, batch) for batch in np.split(images, 16)])
    print(f"{(np.concatenate(batches) == labels).sum()} of {len(labels)} shapes right")
