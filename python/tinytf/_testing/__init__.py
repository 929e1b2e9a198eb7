"""`tf.test.TestCase`, for the tests of programs."""
