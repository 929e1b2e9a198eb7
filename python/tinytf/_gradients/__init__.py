"""Reverse-mode differentiation, for `tf.gradients` and `GradientTape`."""
