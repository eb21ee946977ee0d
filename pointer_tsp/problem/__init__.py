"""Kinds of problem, instances, distances, tours and generators. None imports TensorFlow."""
