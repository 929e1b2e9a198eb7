"""Files, images and texts made ready for a model, outside it."""
