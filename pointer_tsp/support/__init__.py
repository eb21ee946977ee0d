"""What any part may need: errors, deadlines, threads, files, seeds and starting TensorFlow."""
