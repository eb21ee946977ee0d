"""A pointer network for the travelling salesman problem."""
