"""Small models that cover how Keras writes structure down. Any Keras builds them.

Each function takes `keras` and `tf`, and gives a model and its inputs.
"""

import numpy as np

STRUCTURES = {}


def structure(function):
    STRUCTURES[function.__name__] = function
    return function


def floats(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-2, 2, shape).astype("float32")


def is_keras3(keras):
    return hasattr(keras, "ops")


TOKENS = np.int32([[3, 1, 4, 0, 0], [2, 6, 5, 3, 5], [1, 0, 0, 0, 0]])


def custom_objects(keras, tf):
    """The classes and functions that the models' files name."""

    class Block(keras.layers.Layer):
        def __init__(self, units, **kwargs):
            super().__init__(**kwargs)
            self.units = units
            self.norm = keras.layers.BatchNormalization()
            self.stages = [keras.layers.Dense(units), keras.layers.Dense(units, "tanh")]
            self.by_name = {"last": keras.layers.Dense(units)}

        def build(self, input_shape):
            self.shift = self.add_weight(name="shift", shape=(self.units,), trainable=False)
            self.scale = self.add_weight(name="gain", shape=(self.units,))

        def call(self, x):
            x = self.norm(self.stages[0](x))
            return self.by_name["last"](self.stages[1](x)) * self.scale + self.shift

        def get_config(self):
            return {**super().get_config(), "units": self.units}

    class Net(keras.Model):
        def __init__(self, **kwargs):
            super().__init__(**kwargs)
            self.second = keras.layers.Dense(2)
            self.first = Block(4)

        def call(self, x):
            return self.second(self.first(x))

        def get_config(self):
            return {}

    def cubed(x):
        return x * x * x

    return {"Block": Block, "Net": Net, "cubed": cubed}


@structure
def sequential(keras, tf):
    L = keras.layers
    layers = [L.Conv2D(2, 3), L.BatchNormalization(), L.Activation("hard_sigmoid"), L.Flatten()]
    model = keras.Sequential([keras.Input((4, 4, 1)), *layers, L.Dropout(0.5), L.Dense(3)])
    return model, floats(3, 4, 4, 1)


@structure
def built_late(keras, tf):
    model = keras.Sequential([keras.layers.Dense(3, "relu"), keras.layers.Dense(2)])
    model(floats(3, 4))
    return model, floats(3, 4)


@structure
def shared_and_nested(keras, tf):
    L = keras.layers
    shared, x = L.Dense(3, "tanh"), keras.Input((3,))
    inner = keras.Model(x, L.BatchNormalization()(shared(L.Dense(3)(x))))
    chain = keras.Sequential([keras.Input((3,)), L.BatchNormalization(), L.Dense(3)])
    a, b = keras.Input((3,)), keras.Input((3,))
    twice = L.Dense(3)
    joined = L.Concatenate()([inner(twice(twice(a))), chain(inner(b)), shared(chain(b))])
    return keras.Model([a, b], [L.Dense(2)(joined), joined]), [floats(2, 3), floats(2, 3, seed=1)]


@structure
def frozen(keras, tf):
    L = keras.layers
    layers = [L.Dense(3), L.BatchNormalization(), L.Dense(3), L.BatchNormalization(), L.Dense(3)]
    base = keras.Sequential([keras.Input((3,)), *layers])
    for layer in layers[:2]:
        layer.trainable = False
    whole = keras.Sequential([keras.Input((3,)), L.BatchNormalization(), L.Dense(3)])
    whole.trainable = False
    return keras.Sequential([keras.Input((3,)), base, whole, L.Dense(2)]), floats(2, 3)


@structure
def named(keras, tf):
    L = keras.layers
    inputs = {"z": keras.Input((2,), name="z"), "a": keras.Input((3,), name="a")}
    outputs = {"y": L.Dense(2)(inputs["z"]), "b": L.Dense(1)(inputs["a"])}
    return keras.Model(inputs, outputs), {"z": floats(2, 2), "a": floats(2, 3)}


@structure
def masked(keras, tf):
    L = keras.layers
    x = keras.Input((5,), dtype="int32")
    embedded = L.Embedding(7, 3, mask_zero=True)(x)
    sequence, *state = L.LSTM(2, return_sequences=True, return_state=True)(embedded)
    decoded = L.LSTM(2, return_sequences=True)(embedded, initial_state=state)
    attended = L.MultiHeadAttention(2, 2)(decoded, sequence, use_causal_mask=True)
    both = L.Bidirectional(L.GRU(2))(L.TimeDistributed(L.Dense(2))(attended))
    stacked = L.RNN([L.GRUCell(2, reset_after=False), L.LSTMCell(2)])(embedded)
    return keras.Model(x, [both, stacked, L.GlobalAveragePooling1D()(embedded)]), TOKENS


@structure
def operators(keras, tf):
    x = keras.Input((2, 4))
    y = 1 - keras.layers.Dense(4)(x / 2.0) * np.float32([1, 2, 3, 4])
    y = y[:, ::-1, 1:] ** 2 + x[..., None, 0]
    if is_keras3(keras):
        ops = keras.ops
        y = ops.concatenate([ops.mean(y, axis=-1, keepdims=True), ops.clip(y, 0, 3)], axis=-1)
        y = ops.reshape(ops.transpose(ops.where(y > 1, y, ops.sigmoid(y)), (0, 2, 1)), (-1, 8))
        y = ops.split(ops.cast(y, "float32"), 2, axis=1)[1]
    else:
        y = tf.concat([tf.reduce_mean(y, axis=-1, keepdims=True), tf.clip_by_value(y, 0, 3)], -1)
        y = tf.transpose(tf.where(y > 1, y, tf.sigmoid(y)), (0, 2, 1))
        y = tf.split(tf.cast(tf.reshape(y, [tf.shape(x)[0], 8]), tf.float32), 2, axis=1)[1]
    return keras.Model(x, keras.layers.Dense(2)(y)), floats(3, 2, 4)


@structure
def custom(keras, tf):
    objects, x = custom_objects(keras, tf), keras.Input((3,))
    y = keras.layers.Dense(2, objects["cubed"])(objects["Block"](4)(x))
    return keras.Model(x, keras.layers.Lambda(objects["cubed"], name="cube")(y)), floats(2, 3) / 4


@structure
def subclassed(keras, tf):
    model = custom_objects(keras, tf)["Net"]()
    model(floats(2, 3))
    return model, floats(2, 3)


@structure
def preprocessing(keras, tf):
    L = keras.layers
    text, word = keras.Input((1,), dtype="string"), keras.Input((1,), dtype="string")
    number, code = keras.Input((2,)), keras.Input((1,), dtype="int64")
    vectors, words = L.TextVectorization(output_mode="tf_idf"), L.StringLookup()
    codes, scaling = L.IntegerLookup(output_mode="one_hot"), L.Normalization()
    vectors.adapt(["a cat sat", "a dog", "the café"])
    words.adapt(["red", "blue", "red"])
    codes.adapt([7, 11, 11])
    scaling.adapt(floats(9, 2))
    outputs = [vectors(text), words(word), codes(code), scaling(number)]
    strings = [np.array([[a], [b]], object) for a, b in [("A café cat!", "no dog"), ("blue", "x")]]
    inputs = [*strings, np.int64([[11], [3]]), floats(2, 2)]
    return keras.Model([text, word, code, number], outputs), inputs
