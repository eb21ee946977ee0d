"""Stored weights: the archive, the run folder, and finding what `--load_path` names."""
