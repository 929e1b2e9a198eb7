"""What Keras code uses beside layers and models."""
