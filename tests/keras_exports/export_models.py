"""`python export_models.py FOLDER [NAME...]`: fresh SavedModels, with TensorFlow's answers."""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers

RANDOM = np.random.RandomState(0)
WORDS = np.array([["The cat, the hat"], ["a dog's day"], [""]], object)
TOKENS = np.array([["cat", "unseen"], ["dog", "cat"]], object)


def floats(*shape):
    return RANDOM.uniform(-1, 1, (2, *shape)).astype("float32")


def ids(*shape, below=10):
    return RANDOM.randint(below, size=(2, *shape)).astype("int64")


def chain(x, *steps):
    start = y = keras.Input(x.shape[1:], dtype="string" if x.dtype == object else x.dtype.name)
    for step in steps:
        y = step(y)
    model = keras.Model(start, y)
    # Fresh biases and statistics are 0 or 1, which would hide a dropped term.
    for weight in model.weights:
        if weight.dtype == "float32":
            weight.assign(weight + RANDOM.uniform(0, 0.2, weight.shape))
    return model, x


def application(name, size):
    model = getattr(keras.applications, name)(
        weights=None, input_shape=(size, size, 3), classes=10, classifier_activation=None
    )
    x = (floats(size, size, 3) + 1) * 127
    for layer in model._flatten_layers():
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
    model(RANDOM.uniform(0, 255, (6, size, size, 3)).astype("float32"), training=True)
    return model, x


def adapted(layer, data):
    layer.adapt(data)
    return layer


def merged(x):
    other = layers.Dense(x.shape[-1])(x)
    kinds = (
        layers.Add,
        layers.Subtract,
        layers.Multiply,
        layers.Average,
        layers.Maximum,
        layers.Minimum,
    )
    dot = layers.Dot(1, normalize=True)([x, other])
    return layers.Concatenate()([dot, *(kind()([x, other]) for kind in kinds)])


def activations(x):
    names = (
        "relu relu6 elu selu gelu silu softplus softsign tanh sigmoid hard_sigmoid hard_silu mish"
    )
    names += " exponential log_softmax softmax leaky_relu"
    return layers.Concatenate()(
        [layers.PReLU()(x), *(layers.Activation(name)(x) for name in names.split())]
    )


def recurrent(*steps):
    return chain(floats(6, 3), *steps)


MODELS = {
    "activations": lambda: chain(floats(5) * 4, activations),
    "merging": lambda: chain(floats(5), merged),
    "conv1d": lambda: chain(
        floats(24, 3),
        layers.Conv1D(4, 3, padding="causal", dilation_rate=2),
        layers.SeparableConv1D(5, 3, strides=2),
        layers.DepthwiseConv1D(2, depth_multiplier=2),
        layers.Conv1DTranspose(3, 3, strides=2),
        layers.MaxPooling1D(),
        layers.AveragePooling1D(3, padding="same"),
        layers.UpSampling1D(),
        layers.ZeroPadding1D(),
        layers.Cropping1D(),
        layers.GlobalMaxPooling1D(),
    ),
    "conv2d": lambda: chain(
        floats(17, 19, 3),
        layers.Conv2D(8, 3, padding="same", dilation_rate=2, activation="relu"),
        layers.SeparableConv2D(6, (3, 2), strides=2, padding="same"),
        layers.DepthwiseConv2D(3, dilation_rate=2, depth_multiplier=2, padding="same"),
        layers.Conv2DTranspose(4, 3, strides=2, padding="same"),
        layers.AveragePooling2D(3, 2, "same"),
        layers.UpSampling2D(interpolation="bilinear"),
        layers.MaxPooling2D(),
        layers.UpSampling2D(),
        layers.Cropping2D(1),
        layers.Permute((2, 1, 3)),
        layers.Flatten(),
    ),
    "grouped_conv": lambda: chain(floats(6, 6, 8), layers.Conv2D(4, 3, groups=2)),
    "conv3d": lambda: chain(
        floats(6, 7, 8, 2),
        layers.Conv3D(3, 3, padding="same"),
        layers.MaxPooling3D(2),
        layers.Conv3DTranspose(2, 2, strides=2),
        layers.AveragePooling3D(2),
        layers.UpSampling3D(),
        layers.GlobalAveragePooling3D(),
    ),
    "normalisations": lambda: chain(
        floats(5, 4, 8),
        layers.BatchNormalization(),
        layers.LayerNormalization(),
        layers.GroupNormalization(2),
        layers.LayerNormalization(axis=[1, 2]),
        layers.RMSNormalization(),
        layers.UnitNormalization(),
        layers.Dropout(0.5),
        layers.GaussianNoise(1.0),
    ),
    "simple_rnn": lambda: recurrent(layers.SimpleRNN(4, return_sequences=True, go_backwards=True)),
    "gru": lambda: recurrent(
        layers.GRU(4, return_sequences=True), layers.GRU(3, reset_after=False)
    ),
    "lstm": lambda: recurrent(
        layers.Bidirectional(layers.LSTM(4, return_sequences=True)), layers.LSTM(3, unroll=True)
    ),
    "stacked_cells": lambda: recurrent(
        layers.RNN([layers.LSTMCell(4), layers.GRUCell(3)]),
        layers.RepeatVector(2),
        layers.TimeDistributed(layers.Dense(2)),
    ),
    "masked_lstm": lambda: chain(
        ids(7, below=3), layers.Embedding(3, 4, mask_zero=True), layers.LSTM(5)
    ),
    "conv_lstm": lambda: chain(floats(3, 6, 6, 2), layers.ConvLSTM2D(3, 3)),
    "attention": lambda: recurrent(
        lambda x: layers.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True),
        lambda x: layers.GroupQueryAttention(4, 4, 2)(x, x),
        lambda x: layers.Attention(use_scale=True)([x, x]),
        lambda x: layers.AdditiveAttention()([x, x]),
        layers.EinsumDense("abc,cde->abde", (None, 2, 3), bias_axes="de"),
    ),
    "text_ids": lambda: chain(
        WORDS, adapted(layers.TextVectorization(output_sequence_length=5), WORDS[:1])
    ),
    "text_tf_idf": lambda: chain(
        WORDS, adapted(layers.TextVectorization(output_mode="tf_idf", ngrams=2), WORDS)
    ),
    "text_characters": lambda: chain(
        WORDS, adapted(layers.TextVectorization(split="character", output_mode="count"), WORDS)
    ),
    "string_lookup": lambda: chain(
        TOKENS,
        layers.StringLookup(vocabulary=["cat", "dog"], num_oov_indices=2, output_mode="multi_hot"),
    ),
    "integer_lookup": lambda: chain(
        ids(4), layers.IntegerLookup(vocabulary=[3, 5, 7]), layers.CategoryEncoding(4, "one_hot")
    ),
    "hashing": lambda: chain(TOKENS, layers.Hashing(50), layers.Hashing(20, salt=[3, 4])),
    "crossing": lambda: chain(ids(1), lambda x: layers.HashedCrossing(11)((x, x * 2))),
    "numeric": lambda: chain(
        floats(3),
        adapted(layers.Normalization(), floats(3)),
        layers.Discretization([-1.0, 0.0, 1.0]),
    ),
    "images": lambda: chain(
        floats(9, 12, 3),
        layers.Resizing(14, 10),
        layers.CenterCrop(8, 8),
        layers.Rescaling(0.5, 1),
        layers.RandomFlip(),
    ),
    "EfficientNetB0": lambda: application("EfficientNetB0", 96),
    "DenseNet121": lambda: application("DenseNet121", 64),
    "InceptionV3": lambda: application("InceptionV3", 139),
    "MobileNetV3Small": lambda: application("MobileNetV3Small", 96),
    "ConvNeXtTiny": lambda: application("ConvNeXtTiny", 64),
}


def export(name, folder):
    keras.utils.set_random_seed(0)
    model, x = MODELS[name]()
    model.export(str(folder / "model"), verbose=False)
    signature = tf.saved_model.load(str(folder / "model")).signatures["serving_default"]
    (answer,) = signature(tf.constant(x)).values()
    np.savez(folder / "data.npz", x=x.astype(bytes) if x.dtype == object else x, y=answer.numpy())


if __name__ == "__main__":
    for name in sys.argv[2:] or MODELS:
        export(name, Path(sys.argv[1], name))
