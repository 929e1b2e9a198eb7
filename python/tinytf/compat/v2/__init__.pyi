# Written by scripts/write_stubs.py.
from tinytf import audio, autograph, bitwise, compat, config, dtypes, errors, keras, lite, nest, quantization, queue, raw_ops, signal, sysconfig, test, version
from tinytf.compat.v2 import autodiff, data, debugging, graph_util, image, io, linalg, lookup, math, nn, ragged, random, saved_model, sets, sparse, strings, summary, train
from tinytf.keras import initializers, losses, metrics, optimizers
from tinytf._core.composite import IndexedSlices, SparseTensor
from tinytf._core.conversion import register_tensor_conversion_function
from tinytf._core.graph import Graph
from tinytf._core.importer import import_graph_def
from tinytf._core.operation import Operation
from tinytf._core.scopes import control_dependencies, enable_v2_behavior, executing_eagerly, get_current_name_scope, init_scope, inside_function
from tinytf._core.static_value import get_static_value
from tinytf._core.tensor import Tensor
from tinytf._flow.conditionals import cond_v2 as cond, switch_case
from tinytf._flow.functional import foldl, foldr, map_fn, scan
from tinytf._flow.tensor_array import TensorArray
from tinytf._function.python_calls import numpy_function, py_function
from tinytf._function.traced import function
from tinytf._gradients.custom import custom_gradient
from tinytf._gradients.registry import RegisterGradient, NoGradient as no_gradient
from tinytf._gradients.symbolic import AggregationMethod, UnconnectedGradients
from tinytf._gradients.tape import GradientTape
from tinytf._layers.module import Module
from tinytf._native import VERSION as __version__
from tinytf._ops.clipping import clip_by_global_norm, clip_by_norm, clip_by_value
from tinytf._ops.control_flow import Assert, group, no_op
from tinytf._ops.creation import eye, fill, linspace, meshgrid, one_hot, ones, range, sequence_mask, zeros
from tinytf._ops.decompositions import eig, eigvals
from tinytf._ops.elementwise import abs, acos, acosh, add, add_n, asin, asinh, atan, atan2, atanh, bitcast, cast, complex, cos, cosh, divide, equal, exp, floor, greater, greater_equal, less, less_equal, logical_and, logical_not, logical_or, maximum, minimum, multiply, negative, not_equal, pow, realdiv, round, saturate_cast, scalar_mul, sigmoid, sign, sin, sinh, sqrt, square, subtract, tan, tanh, truediv, truncatediv, truncatemod
from tinytf._ops.joining import concat, dynamic_partition, dynamic_stitch, parallel_stack, repeat, required_space_to_batch_paddings, reverse, roll, space_to_batch_nd, split, stack, tile, unstack
from tinytf._ops.ordering import argsort, searchsorted, sort, unique, unique_with_counts
from tinytf._ops.printing import print
from tinytf._ops.products import einsum, matmul, tensordot
from tinytf._ops.reductions import cumsum
from tinytf._ops.segments import histogram_fixed_width, histogram_fixed_width_bins
from tinytf._ops.sets import edit_distance
from tinytf._ops.shapes import broadcast_dynamic_shape, broadcast_static_shape, broadcast_to, ensure_shape, identity, identity_n, is_symbolic_tensor, is_tensor, rank, reshape, shape_n, stop_gradient
from tinytf._ops.slicing import newaxis, scatter_nd, slice, strided_slice, tensor_scatter_nd_add, tensor_scatter_nd_max, tensor_scatter_nd_min, tensor_scatter_nd_sub, tensor_scatter_nd_update, unravel_index, where_v2 as where
from tinytf._ops.string_ops import as_string
from tinytf._ragged.spec import RaggedTensorSpec
from tinytf._ragged.tensor import RaggedTensor
from tinytf._state.initializers import ConstantV2 as constant_initializer, OnesV2 as ones_initializer, RandomNormalV2 as random_normal_initializer, RandomUniformV2 as random_uniform_initializer, ZerosV2 as zeros_initializer
from tinytf._state.variables import VariableAggregation, VariableSynchronization
from tinytf._v2.arrays import argmax, argmin, batch_to_space, boolean_mask, constant, convert_to_tensor, device, expand_dims, gather, gather_nd, gradients, hessians, name_scope, norm, ones_like, pad, reduce_all, reduce_any, reduce_logsumexp, reduce_max, reduce_mean, reduce_min, reduce_prod, reduce_sum, reverse_sequence, shape, size, space_to_batch, squeeze, transpose, tuple, zeros_like
from tinytf._v2.checks import assert_equal, assert_greater, assert_less, assert_rank
from tinytf._v2.flow import Variable, case, while_loop
from tinytf._values.device_spec import DeviceSpec
from tinytf._values.specs import SparseTensorSpec, TensorSpec, TypeSpec
from tinytf._values.tensor_util import make_ndarray, make_tensor_proto
from tinytf.dtypes import DType, as_dtype, bfloat16, bool, complex128, complex64, double, float16, float32, float64, half, int16, int32, int64, int8, qint16, qint32, qint8, quint16, quint8, resource, string, uint16, uint32, uint64, uint8, variant
from tinytf.logging import get_logger
from tinytf.tensor_shape import TensorShape
from typing import Any as _Any
distribute: _Any
estimator: _Any
feature_column: _Any
profiler: _Any
tpu: _Any
__all__ = ['audio', 'autodiff', 'autograph', 'bitwise', 'compat', 'config', 'data', 'debugging', 'dtypes', 'errors', 'graph_util', 'image', 'initializers', 'io', 'keras', 'linalg', 'lite', 'lookup', 'losses', 'math', 'metrics', 'nest', 'nn', 'optimizers', 'quantization', 'queue', 'ragged', 'random', 'raw_ops', 'saved_model', 'sets', 'signal', 'sparse', 'strings', 'summary', 'sysconfig', 'test', 'train', 'version', 'distribute', 'estimator', 'feature_column', 'profiler', 'tpu', 'IndexedSlices', 'SparseTensor', 'register_tensor_conversion_function', 'Graph', 'import_graph_def', 'Operation', 'control_dependencies', 'enable_v2_behavior', 'executing_eagerly', 'get_current_name_scope', 'init_scope', 'inside_function', 'get_static_value', 'Tensor', 'cond', 'switch_case', 'foldl', 'foldr', 'map_fn', 'scan', 'TensorArray', 'numpy_function', 'py_function', 'function', 'custom_gradient', 'RegisterGradient', 'no_gradient', 'AggregationMethod', 'UnconnectedGradients', 'GradientTape', 'Module', '__version__', 'clip_by_global_norm', 'clip_by_norm', 'clip_by_value', 'Assert', 'group', 'no_op', 'eye', 'fill', 'linspace', 'meshgrid', 'one_hot', 'ones', 'range', 'sequence_mask', 'zeros', 'eig', 'eigvals', 'abs', 'acos', 'acosh', 'add', 'add_n', 'asin', 'asinh', 'atan', 'atan2', 'atanh', 'bitcast', 'cast', 'complex', 'cos', 'cosh', 'divide', 'equal', 'exp', 'floor', 'greater', 'greater_equal', 'less', 'less_equal', 'logical_and', 'logical_not', 'logical_or', 'maximum', 'minimum', 'multiply', 'negative', 'not_equal', 'pow', 'realdiv', 'round', 'saturate_cast', 'scalar_mul', 'sigmoid', 'sign', 'sin', 'sinh', 'sqrt', 'square', 'subtract', 'tan', 'tanh', 'truediv', 'truncatediv', 'truncatemod', 'concat', 'dynamic_partition', 'dynamic_stitch', 'parallel_stack', 'repeat', 'required_space_to_batch_paddings', 'reverse', 'roll', 'space_to_batch_nd', 'split', 'stack', 'tile', 'unstack', 'argsort', 'searchsorted', 'sort', 'unique', 'unique_with_counts', 'print', 'einsum', 'matmul', 'tensordot', 'cumsum', 'histogram_fixed_width', 'histogram_fixed_width_bins', 'edit_distance', 'broadcast_dynamic_shape', 'broadcast_static_shape', 'broadcast_to', 'ensure_shape', 'identity', 'identity_n', 'is_symbolic_tensor', 'is_tensor', 'rank', 'reshape', 'shape_n', 'stop_gradient', 'newaxis', 'scatter_nd', 'slice', 'strided_slice', 'tensor_scatter_nd_add', 'tensor_scatter_nd_max', 'tensor_scatter_nd_min', 'tensor_scatter_nd_sub', 'tensor_scatter_nd_update', 'unravel_index', 'where', 'as_string', 'RaggedTensorSpec', 'RaggedTensor', 'constant_initializer', 'ones_initializer', 'random_normal_initializer', 'random_uniform_initializer', 'zeros_initializer', 'VariableAggregation', 'VariableSynchronization', 'argmax', 'argmin', 'batch_to_space', 'boolean_mask', 'constant', 'convert_to_tensor', 'device', 'expand_dims', 'gather', 'gather_nd', 'gradients', 'hessians', 'name_scope', 'norm', 'ones_like', 'pad', 'reduce_all', 'reduce_any', 'reduce_logsumexp', 'reduce_max', 'reduce_mean', 'reduce_min', 'reduce_prod', 'reduce_sum', 'reverse_sequence', 'shape', 'size', 'space_to_batch', 'squeeze', 'transpose', 'tuple', 'zeros_like', 'assert_equal', 'assert_greater', 'assert_less', 'assert_rank', 'Variable', 'case', 'while_loop', 'DeviceSpec', 'SparseTensorSpec', 'TensorSpec', 'TypeSpec', 'make_ndarray', 'make_tensor_proto', 'DType', 'as_dtype', 'bfloat16', 'bool', 'complex128', 'complex64', 'double', 'float16', 'float32', 'float64', 'half', 'int16', 'int32', 'int64', 'int8', 'qint16', 'qint32', 'qint8', 'quint16', 'quint8', 'resource', 'string', 'uint16', 'uint32', 'uint64', 'uint8', 'variant', 'get_logger', 'TensorShape']
