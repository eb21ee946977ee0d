"""What is stored: the archive, the run folder, the SavedModel, and cached labels."""
