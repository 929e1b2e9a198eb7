"""Functions of a float64 matrix [3, 2] and vector [2], whose gradients are checked."""

import numpy as np

# For each function, the ops whose gradients it exercises and no single op's case can.
PROGRAMS = {}


def program(ops=""):
    def register(function):
        PROGRAMS[function] = ops.split()
        return function

    return register


def repeat(tf, count, step, first):
    return tf.while_loop(lambda i, _: i < count, lambda i, v: (i + 1, step(i, v)), (0, first))[1]


def runtime(tf, value):
    return tf.placeholder_with_default(value, [])


@program("Switch Merge")
def branches(tf, m, v):
    def choose(flag):
        return tf.cond(runtime(tf, flag), lambda: tf.sin(m) * v, lambda: m * m)

    return choose(True), choose(False)


@program()
def nested_branches(tf, m, v):
    options = [lambda: m + v, lambda: tf.gather(m, [0, 0, 2]) * v, lambda: tf.sign(m) * v]
    return [tf.switch_case(runtime(tf, index), options) for index in range(3)]


@program()
def merge_of_three(tf, m, v):
    first, rest = tf.raw_ops.Switch(data=m, pred=runtime(tf, True))
    second, third = tf.raw_ops.Switch(data=rest * v, pred=runtime(tf, False))
    return tf.raw_ops.Merge(inputs=[first * 2, tf.sin(second), third])[0]


@program()
def loop(tf, m, v):
    return repeat(tf, 4, lambda i, h: tf.tanh(h * v + tf.cast(i, "float64") / 9), m)


@program()
def loop_without_iterations(tf, m, v):
    return repeat(tf, runtime(tf, 0), lambda i, h: h * tf.gather(m, i) * v, v)


@program()
def loop_that_swaps_and_drops(tf, m, v):
    def body(i, a, b, _):
        return i + 1, b * v, a + b, tf.ones_like(m)

    return tf.while_loop(lambda i, *_: i < 3, body, (0, m, m * 2, m))[1]


@program()
def loop_that_grows(tf, m, v):
    def body(rows):
        return tf.concat([rows, tf.sin(rows[-1:]) * v], 0)

    return tf.while_loop(
        lambda rows: tf.shape(rows)[0] < 6, body, [m], [tf.TensorShape([None, None])]
    )


@program()
def loop_that_gathers(tf, m, v):
    return repeat(tf, 5, lambda i, h: tf.sin(h) * tf.gather(m, i % 3), v)


@program()
def nested_loops(tf, m, v):
    def outer(i, h):
        return repeat(tf, i + 1, lambda j, g: tf.sin(g * v + h) + tf.gather(m, j), h)

    return repeat(tf, 3, outer, m)


@program()
def branches_in_loop(tf, m, v):
    def step(i, h):
        def even():
            return tf.cond(i > 0, lambda: tf.sin(h * tf.gather(m, i // 2)), lambda: h)

        return tf.cond(tf.equal(i % 2, 0), even, lambda: tf.cos(h) * v)

    return repeat(tf, 5, step, m)


@program()
def loops_in_branches_in_loop(tf, m, v):
    def step(i, h):
        def inner():
            return repeat(
                tf, i, lambda j, g: tf.cond(j > 0, lambda: tf.sin(g) * v, lambda: g * h), h
            )

        return tf.cond(tf.not_equal(i, 2), inner, lambda: h + m)

    def choose(flag):
        return tf.cond(runtime(tf, flag), lambda: repeat(tf, 4, step, m), lambda: m * v)

    return choose(True), choose(False)


@program("Enter")
def gradient_in_loop(tf, m, v):
    def step(i, h):
        inner = tf.cond(i > 0, lambda: tf.sin(h * v), lambda: h * v * v)
        return h - 0.1 * tf.gradients(inner, h)[0] + tf.gradients(inner, v)[0]

    return repeat(tf, 3, step, m)


@program()
def gradient_of_branch(tf, m, v):
    return tf.gradients(branches(tf, m, v), [m, v])


@program("TensorListPushBack TensorListPopBack")
def gradient_of_loop(tf, m, v):
    return tf.gradients([loop(tf, m, v), branches_in_loop(tf, m, v)], [m, v])


@program("TensorArrayReadV3 TensorArrayWriteV3 TensorArrayScatterV3 TensorArrayGatherV3")
def mapped(tf, m, v):
    return tf.map_fn(lambda row: tf.sin(row * v), m)


@program()
def nested_maps(tf, m, v):
    return tf.map_fn(lambda row: tf.map_fn(lambda item: tf.sin(item * v), row), m)


@program()
def accumulated(tf, m, v):
    def step(total, row):
        return tf.sin(total) * row

    return (
        tf.scan(step, m, v),
        tf.scan(step, m, reverse=True),
        tf.foldl(step, m),
        tf.foldr(step, m, v),
    )


@program("TensorArraySplitV3 TensorArrayConcatV3")
def growing_array(tf, m, v):
    parts = tf.TensorArray("float64", 2, infer_shape=False).split(m, [1, 2])
    array = tf.TensorArray("float64", 0, dynamic_size=True, infer_shape=False)
    return array.write(0, parts.read(1)).write(1, tf.sin(v)[None]).concat()


@program()
def array_that_grows_after_split(tf, m, v):
    array = tf.TensorArray("float64", 2, dynamic_size=True, infer_shape=False).split(m, [1, 2])
    return tf.sin(array.write(2, m[:1] * v).concat())


@program()
def array_that_grows_after_concat(tf, m, v):
    array = tf.TensorArray("float64", 1, True, False, infer_shape=False).write(0, m)
    return array.write(1, array.concat() * v).concat()


@program("TensorListFromTensor TensorListGetItem TensorListSetItem TensorListStack")
def lists(tf, m, v):
    ops, typed = tf.raw_ops, dict(element_shape=[2], element_dtype="float64")
    rows = ops.TensorListFromTensor(tensor=m, element_shape=[2])
    item = ops.TensorListGetItem(input_handle=rows, index=2, **typed)
    rows = ops.TensorListSetItem(input_handle=rows, index=0, item=item * v)
    return ops.TensorListStack(input_handle=rows, **typed)


def variable_gradient(tf, m, v, use_resource, read):
    """A function of `m` whose gradient passes through a variable that was given its value."""
    variable = tf.Variable(np.zeros((3, 2)), use_resource=use_resource)

    @tf.custom_gradient
    def through_variable(m, v):
        with tf.control_dependencies([variable.assign(m)]):
            result = read(variable) * v

        def backward(grad, variables):
            for_variable, for_v = tf.gradients(result, [variable, v], grad)
            return [tf.convert_to_tensor(for_variable), for_v], [None]

        return result, backward

    return through_variable(m, v)


@program("ReadVariableOp ResourceGather ResourceGatherNd")
def resource_variable(tf, m, v):
    def read(w):
        picked = tf.raw_ops.ResourceGatherNd(resource=w.handle, indices=[[0, 1]], dtype=w.dtype)
        looped = repeat(tf, 2, lambda i, h: tf.sin(h) * tf.gather(w, i), w * 1)
        return tf.cond(runtime(tf, True), lambda: looped * w + picked, lambda: looped)

    return variable_gradient(tf, m, v, True, read)


@program("RefIdentity RefSwitch RefMerge RefEnter")
def legacy_variable(tf, m, v):
    def read(w):
        alias = tf.raw_ops.RefIdentity(input=w)
        chosen = tf.cond(runtime(tf, True), lambda: alias, lambda: alias)
        return repeat(
            tf, 1, lambda i, h: h + 0 * tf.gradients(tf.sin(alias), alias)[0], tf.sin(chosen)
        )

    return variable_gradient(tf, m, v, False, read)


@program("SoftmaxCrossEntropyWithLogits")
def cross_entropy(tf, m, v):
    labels = tf.nn.softmax(m * v)
    return tf.raw_ops.SoftmaxCrossEntropyWithLogits(features=m, labels=labels)[:]


@program("Cholesky")
def cholesky(tf, m, v):
    return tf.raw_ops.Cholesky(input=tf.matmul(m * v, m * v, transpose_b=True) + np.eye(3))


@program()
def gradient_of_batch_norm(tf, m, v):
    images, scale = tf.cast(tf.reshape(m, [1, 3, 1, 2]), "float32"), tf.cast(v, "float32")
    normalized = tf.raw_ops.FusedBatchNormV3(
        x=images, scale=scale, offset=scale, mean=[], variance=[], epsilon=0.1
    )[0]
    return tf.gradients(tf.sin(normalized) * [[[1.0]], [[2.0]], [[-1.0]]], [images, scale])


def add_function(graph_def, name, arguments, nodes, results):
    """`nodes` maps a name to its float64 op and inputs; `results` maps references to dtypes."""
    function = graph_def.library.function.add()
    function.signature.name = name
    for argument, dtype in arguments.items():
        function.signature.input_arg.add(name=argument, type=dtype)
    for node, (op, *inputs) in nodes.items():
        function.node_def.add(name=node, op=op, input=inputs).attr["T"].type = DOUBLE
    for index, (reference, dtype) in enumerate(results.items()):
        function.signature.output_arg.add(name=f"result{index}", type=dtype)
        function.ret[f"result{index}"] = reference


DOUBLE, BOOL = 2, 10


@program(
    "PartitionedCall StatefulPartitionedCall If StatelessIf Case StatelessCase While StatelessWhile"
)
def functions(tf, m, v):
    library, three = tf.GraphDef(), dict.fromkeys("mvt", DOUBLE)
    wave = {"product": ("Mul", "m", "v"), "wave": ("Sin", "product:z:0"), "t2": ("Square", "t")}
    add_function(library, "wave", three, wave, dict.fromkeys(["wave:y:0", "v", "t2:y:0"], DOUBLE))
    add_function(library, "same", three, {}, three)
    small = {"log": ("Log", "t"), "one": ("Sign", "t"), "less": ("Less", "log:y:0", "one:y:0")}
    add_function(library, "small", three, small, {"less:z:0": BOOL})
    tf.import_graph_def(library)
    ops, inputs = tf.raw_ops, [m, v, tf.constant(1.2, "float64")]
    typed = dict(input=inputs, Tout=["float64"] * 3)
    branches = dict(typed, then_branch="wave", else_branch="same")
    results = [
        ops.PartitionedCall(args=inputs, Tout=typed["Tout"], f="wave"),
        ops.StatefulPartitionedCall(args=inputs, Tout=typed["Tout"], f="same"),
        ops.If(cond=runtime(tf, 1), **branches),
        ops.StatelessIf(cond=runtime(tf, False), **branches),
        ops.Case(branch_index=runtime(tf, 5), branches=["same", "wave"], **typed),
        ops.StatelessCase(branch_index=runtime(tf, 0), branches=["same", "wave"], **typed),
        ops.While(input=inputs, cond="small", body="wave"),
        ops.StatelessWhile(input=inputs, cond="small", body="wave"),
    ]
    return [outputs[:2] for outputs in results]


@program("SelfAdjointEigV2")
def eigenvectors(tf, m, v):
    values, vectors = tf.linalg.eigh(tf.matmul(m, m, transpose_a=True) + tf.linalg.diag(v))
    return [values, tf.square(vectors)]
