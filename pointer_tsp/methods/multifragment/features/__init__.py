"""Training the multi-fragment network, which learns which edges are in the best tour."""
