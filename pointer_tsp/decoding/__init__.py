"""The decoding state and its step, and every way of making tours from a model."""
