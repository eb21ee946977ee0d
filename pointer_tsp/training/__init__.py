"""What the Trainer is made of: objectives, optimisers, callbacks, the run folder, devices."""
