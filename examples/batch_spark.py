"""Batch inference on PySpark, which needs Java. For a real cluster, drop the local settings."""

import os
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import shapes
from pyspark.sql import SparkSession

import tinytf

if __name__ == "__main__":
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    spark = (
        SparkSession.builder.master("local[2]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .getOrCreate()
    )
    # The weights travel once to each executor, not with every task.
    model = spark.sparkContext.broadcast(
        tinytf.load(Path(__file__).with_name("shapes.pb"), threads=1)
    )

    def classify(partition: Iterable[np.ndarray]) -> Iterator[int]:
        rows = iter(partition)
        while batch := list(islice(rows, 32)):
            yield from model.value(np.stack(batch))["probabilities"].argmax(1).tolist()

    images, labels = shapes.draw(256, seed=0)
    guesses = spark.sparkContext.parallelize(list(images), 4).mapPartitions(classify).collect()
    spark.stop()
    print(f"{(np.array(guesses) == labels).sum()} of {len(labels)} shapes right")
