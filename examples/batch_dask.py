"""Batch inference on Dask. For a real cluster, give `Client` its scheduler's address."""

from pathlib import Path

import numpy as np
import shapes
from distributed import Client, LocalCluster

import tinytf


def classify(images: np.ndarray, model: tinytf.Model) -> np.ndarray:
    return model(images)["probabilities"].argmax(1)


if __name__ == "__main__":
    model = tinytf.load(Path(__file__).with_name("shapes.pb"), threads=1)
    images, labels = shapes.draw(256, seed=0)
    cluster = LocalCluster(
        host="127.0.0.1",
        n_workers=2,
        threads_per_worker=1,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Its health routes stay on.
    )
    with cluster, Client(cluster) as client:
        # The weights travel once to each worker, not with every task.
        shared = client.scatter(model, broadcast=True)
        batches = client.gather(client.map(classify, np.split(images, 16), model=shared))
    print(f"{(np.concatenate(batches) == labels).sum()} of {len(labels)} shapes right")
