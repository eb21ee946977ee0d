"""Constructions, local search, the lower bound and the exact solver. No TensorFlow."""
