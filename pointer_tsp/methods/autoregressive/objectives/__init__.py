"""Training these networks on the states along paths."""
