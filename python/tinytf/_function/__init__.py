"""`tf.function`, and the saved objects whose methods are such functions."""
