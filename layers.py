"""The models' building blocks. The code is in pointer_tsp/layers.py."""

from pointer_tsp.layers import AttentionBlock, FeedForward, Linear, LSTMCell, Pointer

__all__ = ["AttentionBlock", "FeedForward", "LSTMCell", "Linear", "Pointer"]
