# Written by scripts/write_stubs.py.
from tinytf.keras import engine as base_layer, engine as functional, engine as input_layer, engine as input_spec, engine as network, engine as saving, engine as sequential, engine as topology, engine as training
from tinytf._keras.inputs import Input, InputLayer
from tinytf._keras.loading import clone_model, load_model, model_from_config, model_from_json
from tinytf._keras.model import Functional, Model, save_model, Model as Network
from tinytf._keras.sequential import Sequential
from tinytf._keras.input_spec import InputSpec
from tinytf._keras.layer import Layer
__all__ = ['base_layer', 'functional', 'input_layer', 'input_spec', 'network', 'saving', 'sequential', 'topology', 'training', 'Input', 'clone_model', 'load_model', 'model_from_config', 'model_from_json', 'Functional', 'Model', 'save_model', 'Sequential', 'InputSpec', 'InputLayer', 'Layer', 'Network']
