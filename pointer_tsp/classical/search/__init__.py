"""Local search, which shortens a tour."""
