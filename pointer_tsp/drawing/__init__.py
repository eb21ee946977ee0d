"""Pictures of tours. Nothing here imports TensorFlow."""
