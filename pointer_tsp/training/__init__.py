"""What the Trainer is made of: objectives, optimisers, callbacks and devices."""
