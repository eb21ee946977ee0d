"""Decoding one city at a time, in TensorFlow: the engine of `models/autoregressive/`."""
