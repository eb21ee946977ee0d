"""Decoding with the multi-fragment network."""
