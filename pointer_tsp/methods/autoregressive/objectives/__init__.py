"""Training `models/autoregressive/` on the states along paths."""
