"""More than one greedy tour, by the network alone, on either backend."""
