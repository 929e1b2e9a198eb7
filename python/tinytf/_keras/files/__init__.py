"""Reading the files of every Keras."""
