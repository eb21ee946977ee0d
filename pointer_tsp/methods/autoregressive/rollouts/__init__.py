"""Decoding one city at a time, in TensorFlow."""
