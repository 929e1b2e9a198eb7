"""Graphs of published networks, with their trained weights and some real inputs."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from pydoc_data.topics import topics
from typing import NamedTuple

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

import tinytf as tf

TOKENS, TEXTS, CROPS = 64, 60, 50
PHOTOS = ("astronaut", "chelsea", "coffee", "rocket", "hubble_deep_field", "immunohistochemistry")

Weights = dict[str, np.ndarray]


class Network(NamedTuple):
    """`build` makes the scores of the placeholder `x`."""

    repository: str
    build: Callable[[Weights], tf.Tensor]
    inputs: Callable[[str], Iterator[np.ndarray]]

    def weights(self) -> Weights:
        return load_file(hf_hub_download(self.repository, "model.safetensors"))


def _crops(_: str) -> Iterator[np.ndarray]:
    """Large random squares of scikit-image's photographs."""
    from skimage import data, transform

    random = np.random.default_rng(0)
    for photo in (getattr(data, name)() for name in PHOTOS):
        for _crop in range(CROPS):
            side = int(min(photo.shape[:2]) * random.uniform(0.6, 1.0))
            top, left = (random.integers(size - side + 1) for size in photo.shape[:2])
            square = transform.resize(photo[top : top + side, left : left + side], (224, 224))
            yield ((square - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225])[None].astype("f")


def _texts(repository: str) -> Iterator[np.ndarray]:
    """The starts of paragraphs of Python's reference manual."""
    from tokenizers import BertWordPieceTokenizer, Tokenizer

    config = json.loads(Path(hf_hub_download(repository, "config.json")).read_text())
    if config["model_type"] == "gpt2":
        tokenizer = Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json"))
    else:
        vocabulary = hf_hub_download(repository, "vocab.txt")
        tokenizer = BertWordPieceTokenizer(vocabulary, lowercase="uncased" in repository)
    paragraphs = {" ".join(it.split()) for text in topics.values() for it in text.split("\n\n")}
    prose = sorted(it for it in paragraphs if re.fullmatch(r"[A-Z][\w ,.:;()\"'-]{120,}", it))
    count = TEXTS * (5 if config["model_type"] == "distilbert" else 1)
    for paragraph in prose[:count]:
        yield np.array(tokenizer.encode(paragraph).ids[:TOKENS], "int32")


def _resnet(weights: Weights) -> tf.Tensor:
    def conv(x: tf.Tensor, name: str, norm: str, stride: int = 1) -> tf.Tensor:
        kernel = weights[f"{name}.weight"].transpose(2, 3, 1, 0)
        margin = [len(kernel) // 2] * 2
        x = tf.nn.conv2d(x, kernel, stride, [[0, 0], margin, margin, [0, 0]])
        parts = ("running_mean", "running_var", "bias", "weight")
        return tf.nn.batch_normalization(x, *(weights[f"{norm}.{it}"] for it in parts), 1e-5)

    x = tf.nn.relu(conv(tf.placeholder(tf.float32, [1, 224, 224, 3], "x"), "conv1", "bn1", 2))
    x = tf.nn.max_pool(tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]), 3, 2, "VALID")
    for stage, blocks in enumerate((3, 4, 6, 3), 1):
        for block in range(blocks):
            own, stride = f"layer{stage}.{block}", 2 if block == 0 and stage > 1 else 1
            y = tf.nn.relu(conv(x, f"{own}.conv1", f"{own}.bn1"))
            y = tf.nn.relu(conv(y, f"{own}.conv2", f"{own}.bn2", stride))
            if block == 0:
                x = conv(x, f"{own}.downsample.0", f"{own}.downsample.1", stride)
            x = tf.nn.relu(conv(y, f"{own}.conv3", f"{own}.bn3") + x)
    return tf.matmul(tf.reduce_mean(x, [1, 2]), weights["fc.weight"].T) + weights["fc.bias"]


class _Transformer:
    def __init__(self, weights: Weights, epsilon: float, is_transposed: bool) -> None:
        self.weights, self.epsilon, self.is_transposed = weights, epsilon, is_transposed
        self.ids = tf.placeholder(tf.int32, [None], "x")

    def embed(self, words: str, places: str) -> tf.Tensor:
        positions = tf.gather(self.weights[f"{places}.weight"], tf.range(tf.size(self.ids)))
        return tf.gather(self.weights[f"{words}.weight"], self.ids) + positions

    def dense(self, x: tf.Tensor, name: str) -> tf.Tensor:
        kernel, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return tf.matmul(x, kernel, transpose_b=self.is_transposed) + bias

    def norm(self, x: tf.Tensor, name: str) -> tf.Tensor:
        mean, variance = tf.nn.moments(x, [1], keep_dims=True)
        shift, scale = self.weights[f"{name}.bias"], self.weights[f"{name}.weight"]
        return tf.nn.batch_normalization(x, mean, variance, shift, scale, self.epsilon)

    def attend(self, parts: list[tf.Tensor], mask: tf.Tensor | float = 0.0) -> tf.Tensor:
        queries, keys, values = (
            tf.transpose(tf.reshape(x, [-1, 12, 64]), [1, 0, 2]) for x in parts
        )
        shares = tf.nn.softmax(tf.matmul(queries, keys, transpose_b=True) / 8 + mask)
        return tf.reshape(tf.transpose(tf.matmul(shares, values), [1, 0, 2]), [-1, 768])

    def encode(self, x: tf.Tensor, layer: str, names: str) -> tf.Tensor:
        *heads, mixed, first, wide, narrow, second = (f"{layer}.{it}" for it in names.split())
        x = self.norm(
            x + self.dense(self.attend([self.dense(x, it) for it in heads]), mixed), first
        )
        y = self.dense(x, wide)
        return self.norm(x + self.dense(0.5 * y * (1 + tf.erf(y / math.sqrt(2))), narrow), second)


def _bert_tagger(weights: Weights) -> tf.Tensor:
    net, start = _Transformer(weights, 1e-12, True), "bert.embeddings"
    x = net.embed(f"{start}.word_embeddings", f"{start}.position_embeddings")
    x = net.norm(x + weights[f"{start}.token_type_embeddings.weight"][0], f"{start}.LayerNorm")
    names = """attention.self.query attention.self.key attention.self.value attention.output.dense
        attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm"""
    for layer in range(12):
        x = net.encode(x, f"bert.encoder.layer.{layer}", names)
    return net.dense(x, "classifier")


def _distilbert_classifier(weights: Weights) -> tf.Tensor:
    net, start = _Transformer(weights, 1e-12, True), "distilbert.embeddings"
    x = net.embed(f"{start}.word_embeddings", f"{start}.position_embeddings")
    x = net.norm(x, f"{start}.LayerNorm")
    names = """attention.q_lin attention.k_lin attention.v_lin attention.out_lin sa_layer_norm
        ffn.lin1 ffn.lin2 output_layer_norm"""
    for layer in range(6):
        x = net.encode(x, f"distilbert.transformer.layer.{layer}", names)
    return net.dense(tf.nn.relu(net.dense(x[:1], "pre_classifier")), "classifier")


def _gpt2(weights: Weights) -> tf.Tensor:
    net = _Transformer(weights, 1e-5, False)
    x, places = net.embed("wte", "wpe"), tf.range(tf.size(net.ids))
    mask = -1e9 * tf.cast(places[:, None] < places, tf.float32)
    for own in (f"h.{layer}" for layer in range(12)):
        parts = tf.split(net.dense(net.norm(x, f"{own}.ln_1"), f"{own}.attn.c_attn"), 3, 1)
        x += net.dense(net.attend(parts, mask), f"{own}.attn.c_proj")
        y = net.dense(net.norm(x, f"{own}.ln_2"), f"{own}.mlp.c_fc")
        y *= 0.5 * (1 + tf.tanh(math.sqrt(2 / math.pi) * (y + 0.044715 * tf.pow(y, 3))))
        x += net.dense(y, f"{own}.mlp.c_proj")
    return tf.matmul(net.norm(x, "ln_f"), weights["wte.weight"], transpose_b=True)


NETWORKS = {
    "resnet50": Network("timm/resnet50.a1_in1k", _resnet, _crops),
    "bert_tagger": Network("dslim/bert-base-NER", _bert_tagger, _texts),
    "distilbert_classifier": Network(
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english", _distilbert_classifier, _texts
    ),
    "gpt2": Network("openai-community/gpt2", _gpt2, _texts),
}
