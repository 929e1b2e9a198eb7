"""Keras, for inference."""
