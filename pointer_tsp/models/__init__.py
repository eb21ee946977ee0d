"""The networks. `pointer_tsp.model.Model` builds the one that a configuration names."""
