"""First tours, built without search."""
