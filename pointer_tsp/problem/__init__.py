"""Instances, distances, tour checks and generators. Nothing here imports TensorFlow."""
