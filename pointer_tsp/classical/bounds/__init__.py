"""Lower bounds, and proofs of optimality."""
