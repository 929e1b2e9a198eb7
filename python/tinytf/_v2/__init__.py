"""TensorFlow 2's forms of functions whose logic is in version 1's."""
