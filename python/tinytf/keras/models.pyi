# Written by scripts/write_stubs.py.
from tinytf._keras.inputs import Input
from tinytf._keras.loading import clone_model, load_model, model_from_config, model_from_json
from tinytf._keras.model import Functional, Model, save_model
from tinytf._keras.sequential import Sequential
__all__ = ['Input', 'clone_model', 'load_model', 'model_from_config', 'model_from_json', 'Functional', 'Model', 'save_model', 'Sequential']
