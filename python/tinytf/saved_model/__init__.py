"""SavedModels in a `Session`. To run one without a session, see `tinytf.load`."""

from tinytf._saving.saved_model_loader import load, maybe_saved_model_directory, maybe_saved_model_directory as contains_saved_model
from tinytf._saving.saved_model_builder import SavedModelBuilder as Builder, simple_save
from tinytf._saving.signature_defs import build_signature_def, classification_signature_def, is_valid_signature, predict_signature_def, regression_signature_def, build_tensor_info, get_tensor_from_tensor_info
from tinytf.saved_model import builder, constants, loader, signature_constants, signature_def_utils, tag_constants, utils
from tinytf.saved_model.constants import ASSETS_DIRECTORY, ASSETS_KEY, DEBUG_DIRECTORY, DEBUG_INFO_FILENAME_PB, LEGACY_INIT_OP_KEY, MAIN_OP_KEY, SAVED_MODEL_FILENAME_PB, SAVED_MODEL_FILENAME_PBTXT, SAVED_MODEL_SCHEMA_VERSION, VARIABLES_DIRECTORY, VARIABLES_FILENAME
from tinytf.saved_model.signature_constants import DEFAULT_SERVING_SIGNATURE_DEF_KEY, CLASSIFY_INPUTS, CLASSIFY_METHOD_NAME, CLASSIFY_OUTPUT_CLASSES, CLASSIFY_OUTPUT_SCORES, PREDICT_INPUTS, PREDICT_METHOD_NAME, PREDICT_OUTPUTS, REGRESS_INPUTS, REGRESS_METHOD_NAME, REGRESS_OUTPUTS
from tinytf.saved_model.tag_constants import SERVING, TRAINING, GPU, TPU

__all__ = ['ASSETS_DIRECTORY', 'ASSETS_KEY', 'Builder', 'CLASSIFY_INPUTS', 'CLASSIFY_METHOD_NAME', 'CLASSIFY_OUTPUT_CLASSES', 'CLASSIFY_OUTPUT_SCORES', 'DEBUG_DIRECTORY', 'DEBUG_INFO_FILENAME_PB', 'DEFAULT_SERVING_SIGNATURE_DEF_KEY', 'GPU', 'LEGACY_INIT_OP_KEY', 'MAIN_OP_KEY', 'PREDICT_INPUTS', 'PREDICT_METHOD_NAME', 'PREDICT_OUTPUTS', 'REGRESS_INPUTS', 'REGRESS_METHOD_NAME', 'REGRESS_OUTPUTS', 'SAVED_MODEL_FILENAME_PB', 'SAVED_MODEL_FILENAME_PBTXT', 'SAVED_MODEL_SCHEMA_VERSION', 'SERVING', 'TPU', 'TRAINING', 'VARIABLES_DIRECTORY', 'VARIABLES_FILENAME', 'build_signature_def', 'build_tensor_info', 'builder', 'classification_signature_def', 'constants', 'contains_saved_model', 'get_tensor_from_tensor_info', 'is_valid_signature', 'load', 'loader', 'maybe_saved_model_directory', 'predict_signature_def', 'regression_signature_def', 'signature_constants', 'signature_def_utils', 'simple_save', 'tag_constants', 'utils']
