"""The networks, and the registry that names them. Importing this loads no TensorFlow."""
