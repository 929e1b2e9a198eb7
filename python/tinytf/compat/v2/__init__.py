"""TensorFlow 2: `import tinytf.compat.v2 as tf`, then `tf.enable_v2_behavior()`."""

from tinytf._names import export as _export

_NAMES = """
modules: audio=audio autodiff autograph=autograph bitwise=bitwise compat=compat config=config data
    debugging dtypes=dtypes errors=errors graph_util image initializers=keras.initializers io
    keras=keras linalg lite=lite lookup losses=keras.losses math metrics=keras.metrics nest=nest nn
    optimizers=keras.optimizers quantization=quantization queue=queue ragged random raw_ops=raw_ops
    saved_model sets signal=signal sparse strings summary sysconfig=sysconfig test=test train
    version=version
left_out: distribute estimator feature_column profiler tpu
_core.composite: IndexedSlices SparseTensor
_core.conversion: register_tensor_conversion_function
_core.graph: Graph
_core.importer: import_graph_def
_core.operation: Operation
_core.scopes: control_dependencies enable_v2_behavior executing_eagerly get_current_name_scope
    init_scope inside_function
_core.static_value: get_static_value
_core.tensor: Tensor
_flow.conditionals: cond=cond_v2 switch_case
_flow.functional: foldl foldr map_fn scan
_flow.tensor_array: TensorArray
_function.python_calls: numpy_function py_function
_function.traced: function
_gradients.custom: custom_gradient
_gradients.registry: RegisterGradient no_gradient=NoGradient
_gradients.symbolic: AggregationMethod UnconnectedGradients
_gradients.tape: GradientTape
_layers.module: Module
_native: __version__=VERSION
_ops.clipping: clip_by_global_norm clip_by_norm clip_by_value
_ops.control_flow: Assert group no_op
_ops.creation: eye fill linspace meshgrid one_hot ones range sequence_mask zeros
_ops.decompositions: eig eigvals
_ops.elementwise: abs acos acosh add add_n asin asinh atan atan2 atanh bitcast cast complex cos cosh
    divide equal exp floor greater greater_equal less less_equal logical_and logical_not logical_or
    maximum minimum multiply negative not_equal pow realdiv round saturate_cast scalar_mul sigmoid
    sign sin sinh sqrt square subtract tan tanh truediv truncatediv truncatemod
_ops.joining: concat dynamic_partition dynamic_stitch parallel_stack repeat
    required_space_to_batch_paddings reverse roll space_to_batch_nd split stack tile unstack
_ops.ordering: argsort searchsorted sort unique unique_with_counts
_ops.printing: print
_ops.products: einsum matmul tensordot
_ops.reductions: cumsum
_ops.segments: histogram_fixed_width histogram_fixed_width_bins
_ops.sets: edit_distance
_ops.shapes: broadcast_dynamic_shape broadcast_static_shape broadcast_to ensure_shape identity
    identity_n is_symbolic_tensor is_tensor rank reshape shape_n stop_gradient
_ops.slicing: newaxis scatter_nd slice strided_slice tensor_scatter_nd_add tensor_scatter_nd_max
    tensor_scatter_nd_min tensor_scatter_nd_sub tensor_scatter_nd_update unravel_index
    where=where_v2
_ops.string_ops: as_string
_ragged.spec: RaggedTensorSpec
_ragged.tensor: RaggedTensor
_state.initializers: constant_initializer=ConstantV2 ones_initializer=OnesV2
    random_normal_initializer=RandomNormalV2 random_uniform_initializer=RandomUniformV2
    zeros_initializer=ZerosV2
_state.variables: VariableAggregation VariableSynchronization
_v2.arrays: argmax argmin batch_to_space boolean_mask constant convert_to_tensor device expand_dims
    gather gather_nd gradients hessians name_scope norm ones_like pad reduce_all reduce_any
    reduce_logsumexp reduce_max reduce_mean reduce_min reduce_prod reduce_sum reverse_sequence shape
    size space_to_batch squeeze transpose tuple zeros_like
_v2.checks: assert_equal assert_greater assert_less assert_rank
_v2.flow: Variable case while_loop
_values.device_spec: DeviceSpec
_values.specs: SparseTensorSpec TensorSpec TypeSpec
_values.tensor_util: make_ndarray make_tensor_proto
dtypes: DType as_dtype bfloat16 bool complex128 complex64 double float16 float32 float64 half int16
    int32 int64 int8 qint16 qint32 qint8 quint16 quint8 resource string uint16 uint32 uint64 uint8
    variant
logging: get_logger
tensor_shape: TensorShape
"""
_export(globals(), _NAMES)
