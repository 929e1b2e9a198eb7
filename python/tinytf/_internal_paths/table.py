"""Where the rule of `forwarding` needs help. Targets are paths as its `follow` takes them."""

from __future__ import annotations

import re


def _rows(text: str) -> dict[str, str]:
    """Words of the form `name=target`."""
    return dict(word.split("=") for word in text.split())


def _written_in(module: str, names: str) -> dict[str, str]:
    """Rows for names that have no public form, and that a module of tinytf has."""
    return {name: f".{module}:{name.rpartition('.')[2].lstrip('_')}" for name in names.split()}


# The paths that are modules. Any other path is a name in one.
is_module = re.compile(
    r"""python\.(
            ( checkpoint | client | compat | data\.(ops|util|experimental\.ops) | eager | framework
            | keras\.(engine|saving) | layers | lib\.io | module | platform | saved_model
            | ops(\.(distributions|linalg|losses|ragged|signal))? | summary(\.writer)? | trackable
            | training(\.tracking)? | util )(\.[a-z]\w*)?
            | data(\.experimental)? | lib | pywrap_tensorflow | tf2
            | keras(\.layers|\.utils(\.\w+_utils)?)?
            | keras\.layers\.( advanced_activations | convolutional(_recurrent)? | core | embeddings
                | merge | noise | normalization(_v2)? | pooling | recurrent(_v2)? | wrappers ) )
        | core\.(example|framework|lib(\.core)?|protobuf|util)(\.\w+_pb2)?
        | examples\.tutorials(\.mnist(\.input_data)?)?
        | contrib\.( data | distributions | legacy_seq2seq | opt | util | eager(\.python(\.tfe)?)?
            | learn(\.python(\.learn)?)?(\.datasets(\.mnist)?)?
            | (legacy_seq2seq|rnn)(\.python(\.ops(\.[a-z]\w*)?)?)?
            | training(\.python(\.training(\.hparam)?)?)?
            | (framework|layers|slim)(\.python(\.(framework|layers|ops|slim))?)? )""",
    re.VERBOSE,
).fullmatch

# Words of a path that are not the name of their public namespace.
NAMESPACE_OF_WORD = _rows("""
    candidate_sampling=nn ctc=nn embedding=nn rnn=nn rnn_cell=nn.rnn_cell training=train
    checkpoint=train string=strings check=debugging parsing=io tf_record=io graph=graph_util
    stateless_random=random special_math=math standard=math summary_iterator=train
""")

# Modules whose names are not where their path says, and the namespaces that have them.
HOMES = {
    r"core\..*": "protos",
    r"python\.client\.(device_lib|timeline)": "._internal_paths.client:",
    r"python\.data\.experimental.*": "data.experimental",
    r"python\.data\.util\.nest": ".data.nest:",
    r"python\.(framework\.test_util|platform\.googletest)": "test",
    r"python\.keras": "keras",
    r"python\.keras\.(engine|saving).*": "keras keras.models keras.layers",
    r"python\.keras\.layers.*": "keras.layers",
    r"python\.keras\.utils.*": "keras.utils",
    r"python\.lib\.io\.file_io": "._internal_paths.file_io:",
    r"python\.ops\.init_ops": "._state.initializers: ROOT",
    r"python\.ops\.init_ops_v2": "keras.initializers",
    r"python\.ops\.ragged\.ragged_(factory_ops|tensor|tensor_value)": "ragged ROOT",
    r"python\.pywrap_tensorflow": "train",
    r"python\.training\.evaluation": "._internal_paths.evaluation:",
    r"python\.util\.(all_util|deprecation|dispatch|tf_decorator|tf_export)": (
        "._internal_paths.utilities:"
    ),
    r"python\.util\.tf_contextlib": "contextlib:",
    r"python\.util\.tf_inspect": "._internal_paths.utilities: inspect:",
    # These have functions of their own under public names.
    r"python\.(data\.util|ops\.ragged)\..*|python\..*\.(\w*util|utils|\w+_v2|load_v1_in_v2)": "",
    r"python\..*\.(default_gradient|func_graph|nccl_ops|session_ops|tb_summary)": "",
    r"examples\..*|contrib\.learn\..*mnist": "._contrib.mnist:",
    r"contrib\.data": "data.experimental data",
    r"contrib\.distributions": "distributions",
    r"contrib\.eager.*": "._contrib.eager:",
    r"contrib\.framework.*": "tf_slim: tf_slim.ops.framework_ops: train ROOT",
    r"contrib\.layers.*": "tf_slim.layers: ._contrib.layers:",
    r"contrib\.legacy_seq2seq.*": "._contrib.legacy_seq2seq:",
    r"contrib\.opt": "._contrib.scipy_optimizer:",
    r"contrib\.rnn.*": "nn.rnn_cell",
    r"contrib\.slim.*": "tf_slim: ._contrib.layers:",
    r"contrib\.training.*": """._contrib.training: tf_slim.training.training:
        tf_slim.training.evaluation:""",
    r"contrib\.util": "ROOT",
    r"contrib.*": "",
}
# Those `util` modules whose names are public.
HOMES = {
    r"python\.framework\.graph_util": "graph_util",
    r"python\.framework\.tensor_util": "ROOT",
    r"python\.(training\.training_util|training\.tracking\.util)": "train",
    r"python\.ops\.losses\.util": "losses",
    r"python\.saved_model\.utils": "saved_model.utils",
} | HOMES

# Modules that are another one whole.
MODULES = _rows("""
    python.distribute=distribute python.estimator=estimator python.feature_column=feature_column
    python.profiler=profiler python.tpu=tpu python.util.nest=nest python.platform.flags=flags
    contrib.cluster_resolver=distribute.cluster_resolver contrib.distribute=distribute
    contrib.estimator=estimator contrib.tpu=tpu contrib.losses=tf_slim.losses:
    contrib.metrics=tf_slim.metrics: contrib.slim.nets=tf_slim.nets:
    contrib.slim.python.slim.nets=tf_slim.nets: contrib.slim.python.slim.data=tf_slim.data:
    contrib.framework.python.ops.variables=tf_slim.ops.variables:
""")

# By a module's last word and the name: those that mean version 2's, without saying so.
VERSION_2_NAMES = [
    "bincount_ops.bincount",
    "checkpoint.Checkpoint",
    "confusion_matrix.confusion_matrix",
    "load.load",
    "image_ops.ResizeMethod",
    "image_ops_impl.ResizeMethod",
    "parsing_ops.decode_raw",
    "save.save",
    "standard_ops.confusion_matrix",
    "standard_ops.decode_raw",
    "training.Checkpoint",
    "util.Checkpoint",
    "variables.Variable",
]

# Targets by the same keys; `*` is any module. An empty one refuses what the rule would find.
EXCEPTIONS = _rows("""
    array_ops.tensor_diag_part=diag_part autotrackable.AutoTrackable=Module
    tracking.AutoTrackable=Module base.Trackable=._core.tracking:Trackable
    confusion_matrix.confusion_matrix=compat.v2.math.confusion_matrix
    bincount_ops.bincount=compat.v2.math.bincount def_function.function=function
    dataset_ops.get_legacy_output_shapes=data.get_output_shapes
    dataset_ops.get_legacy_output_types=data.get_output_types
    image_ops.resize_images_v2=compat.v2.image.resize
    image_ops_impl.resize_images_v2=compat.v2.image.resize logging_ops.print_v2=print
    ops.EagerTensor=eager.TensorHandle
    resource_variable_ops.ResourceVariable=._state.variables:ResourceVariable
    variable_scope.variable=Variable tensor_util.MakeNdarray=make_ndarray
    tensor_util.constant_value=get_static_value tensor_util.is_tf_type=is_tensor
    util.constant_value=get_static_value test_util.TensorFlowTestCase=test.TestCase
    file_io.FileIO=gfile.GFile file_io.copy=gfile.Copy file_io.create_dir=gfile.MkDir
    file_io.delete_file=gfile.Remove file_io.delete_recursively=gfile.DeleteRecursively
    file_io.file_exists=gfile.Exists file_io.get_matching_files=gfile.Glob
    file_io.is_directory=gfile.IsDirectory file_io.list_directory=gfile.ListDirectory
    file_io.recursive_create_dir=gfile.MakeDirs file_io.rename=gfile.Rename file_io.stat=gfile.Stat
    file_io.walk=gfile.Walk
    convolutional.Convolution1D=layers.Conv1D convolutional.Convolution2D=layers.Conv2D
    convolutional.Convolution3D=layers.Conv3D
    convolutional.Convolution2DTranspose=layers.Conv2DTranspose
    convolutional.Convolution3DTranspose=layers.Conv3DTranspose
    convolutional.SeparableConvolution2D=layers.SeparableConv2D
    metrics_impl._safe_scalar_div=div_no_nan
    rnn.static_rnn=nn.static_rnn rnn.static_bidirectional_rnn=nn.static_bidirectional_rnn
    core_rnn.static_rnn=nn.static_rnn framework.deprecated=._internal_paths.utilities:deprecated
    eager.Checkpoint=train.Checkpoint eager.GradientTape=GradientTape eager.defun=function
    eager.Iterator=._contrib.eager:DatasetIterator eager.Variable=compat.v2.Variable
    eager.custom_gradient=custom_gradient eager.enable_eager_execution=enable_eager_execution
    eager.executing_eagerly=executing_eagerly eager.in_eager_mode=executing_eagerly
    init_ops_v2.Constant=compat.v2.constant_initializer
    init_ops_v2.constant=compat.v2.constant_initializer
    ops.convert_to_tensor=._internal_paths.graphs:internal_convert_to_tensor
    stateless_random_ops.split= standard_ops.split= state_ops.Variable= data_flow_ops.TensorArray=
    image_ops.random_crop= image_ops.non_max_suppression_padded_v2=
    image_ops_impl.non_max_suppression_padded_v2=
""")
# Modules pass these on from the generated ones. They take other arguments than their namesakes.
EXCEPTIONS |= _written_in(
    "_internal_paths.generated",
    """*.TensorArrayV2 *.VariableV2 *.bias_add_v1 *.non_max_suppression_v2
    *.parse_sequence_example_v2 *.segment_max_v2 *.segment_min_v2 *.segment_prod_v2 *.segment_sum_v2
    *.stack_v2 *.unique_v2 *.unique_with_counts_v2 *.tensor_scatter_update *.max_pool_with_argmax
    linalg_ops.einsum standard_ops.einsum math_ops.bincount string_ops.unicode_decode
    string_ops.unicode_decode_with_offsets string_ops.unicode_encode""",
)
EXCEPTIONS |= _written_in(
    "_function.freezing", "convert_to_constants.convert_variables_to_constants_v2"
)
EXCEPTIONS |= _written_in("_ops.control_flow", "control_flow_ops.with_dependencies")
EXCEPTIONS |= _written_in("train._moving_average", "moving_averages.assign_moving_average")
EXCEPTIONS |= _written_in(
    "_internal_paths.graphs",
    """array_ops.shape_internal confusion_matrix.remove_squeezable_dimensions
    control_flow_ops.merge control_flow_ops.switch control_flow_util.GraphOrParentsInXlaContext
    framework.smart_cond framework.smart_constant_value metrics_impl._aggregate_variable
    metrics_impl.metric_variable ops._get_graph_from_inputs ops.convert_n_to_tensor
    ops.internal_convert_to_tensor
    smart_cond.smart_cond smart_cond.smart_constant_value tf2.enabled
    utils.smart_cond tensor_shape.scalar
    weights_broadcast_ops.broadcast_weights""",
)
EXCEPTIONS["metrics_impl._remove_squeezable_dimensions"] = (
    "._internal_paths.graphs:squeeze_metric_inputs"
)

ADVICE = "internal paths lead only to what has a public name: see docs/tf1-programs.md"
# Paths that can be imported and named, but not called.
LEFT_OUT = {
    r".*\.PartitionedVariable": "partitioned variables are left out: drop the partitioner",
    r".*\.SyncReplicasOptimizer": "distribution is left out: use the optimizer that it wraps",
    r"contrib\.seq2seq": "contrib.seq2seq is left out: write the decoder with tf.while_loop",
    r"contrib\.(learn\..*|boosted_trees|factorization|tensor_forest)": (
        "Estimator is left out, and contrib.learn's models with it: train with tf.Session"
    ),
    r"contrib\.(cudnn_rnn|staging|tensorboard)|python\.(autograph|compiler|debug|tools)": (
        "this part of TensorFlow is left out: see docs/tf1-programs.md"
    ),
}

OLD_SPELLINGS = {
    "": _rows("""
        mul=multiply sub=subtract neg=negative pack=stack unpack=unstack select=where
        inv=reciprocal complex_abs=abs list_diff=setdiff1d listdiff=setdiff1d concat_v2=concat
        batch_cholesky=cholesky batch_matrix_diag=matrix_diag batch_matrix_inverse=matrix_inverse
        batch_matrix_determinant=matrix_determinant batch_matrix_transpose=matrix_transpose
        batch_matrix_diag_part=matrix_diag_part batch_matrix_solve=matrix_solve
        scalar_summary=summary.scalar histogram_summary=summary.histogram
        image_summary=summary.image merge_summary=summary.merge
        merge_all_summaries=summary.merge_all batch_matmul=._internal_paths.graphs:batch_matmul
    """),
    "train": _rows("SummaryWriter=summary.FileWriter"),
    "nn": _rows("""
        rnn=nn.static_rnn bidirectional_rnn=nn.static_bidirectional_rnn
        seq2seq=._contrib.legacy_seq2seq:
    """),
}
