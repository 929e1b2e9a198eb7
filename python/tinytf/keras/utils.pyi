# Written by scripts/write_stubs.py.
from tinytf.keras import utils as conv_utils, utils as data_utils, utils as generic_utils, utils as image_utils, utils as layer_utils, utils as legacy, utils as np_utils, utils as vis_utils
from tinytf._keras.configs import deserialize_keras_object
from tinytf._keras.objects import custom_object_scope as CustomObjectScope, custom_object_scope, get_custom_objects, get_registered_name, get_registered_object, register_keras_serializable, serialize_keras_object
from tinytf._keras.backend_state import clear_session, accepted as disable_interactive_logging, accepted as enable_interactive_logging, set_random_seed
from tinytf._keras.batches import Sequence as PyDataset, Sequence
from tinytf._keras.network import get_source_inputs
from tinytf._keras.symbolic import is_keras_tensor
from tinytf._keras.ops.backend import standardize_dtype
from tinytf._keras.preprocessing.downloads import get_file
from tinytf._keras.preprocessing.pictures import array_to_img, img_to_array, load_img, save_img
from tinytf._keras.preprocessing.samples import normalize, pad_sequences, to_categorical
from typing import Any as _Any
Progbar: _Any
image_dataset_from_directory: _Any
model_to_dot: _Any
multi_gpu_model: _Any
plot_model: _Any
text_dataset_from_directory: _Any
timeseries_dataset_from_array: _Any
__all__ = ['conv_utils', 'data_utils', 'generic_utils', 'image_utils', 'layer_utils', 'legacy', 'np_utils', 'vis_utils', 'Progbar', 'image_dataset_from_directory', 'model_to_dot', 'multi_gpu_model', 'plot_model', 'text_dataset_from_directory', 'timeseries_dataset_from_array', 'deserialize_keras_object', 'CustomObjectScope', 'custom_object_scope', 'get_custom_objects', 'get_registered_name', 'get_registered_object', 'register_keras_serializable', 'serialize_keras_object', 'clear_session', 'disable_interactive_logging', 'enable_interactive_logging', 'set_random_seed', 'PyDataset', 'Sequence', 'get_source_inputs', 'is_keras_tensor', 'standardize_dtype', 'get_file', 'array_to_img', 'img_to_array', 'load_img', 'save_img', 'normalize', 'pad_sequences', 'to_categorical']
